"""Your core with RAM, a UART and a timer: `coosca run hello --design design.py`."""

from pathlib import Path

from coosca.system import SoC
from coosca.teach.cpu.computer import computer
from coosca.teach.cpu.kinds import SINGLE_CYCLE


def design() -> SoC:
    return computer(SINGLE_CYCLE, Path(__file__).parent)
