"""Your core with RAM, a UART and a timer: `coosca run hello --design design.py`."""

from pathlib import Path

from coosca.system import SoC
from coosca.teach.cpu.computer import computer
from coosca.teach.cpu.kinds import WITH_TRAPS


def design() -> SoC:
    return computer(WITH_TRAPS, Path(__file__).parent)
