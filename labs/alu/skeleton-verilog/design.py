"""The standard core with your ALU: `coosca run hello --design design.py`."""

from pathlib import Path

from standard import design as standard

from coosca.core import MemoryAccess
from coosca.system import SoC
from coosca.teach.lab_bricks import lab_brick


def design() -> SoC:
    return standard().with_bricks(lab_brick("alu", Path(__file__).parent)(late=MemoryAccess))
