"""The standard core with your two units: `coosca run hello --design design.py`."""

from pathlib import Path

from standard import design as standard

from coosca.system import SoC
from coosca.teach.lab_bricks import lab_brick


def design() -> SoC:
    here = Path(__file__).parent
    return standard().with_bricks(lab_brick("multiplier", here)(), lab_brick("divider", here)())
