"""The standard core, with your bricks in place of coosca's. See handout.md."""

from pathlib import Path

from cache import LINE, WAYS, MyReplacement
from hazards import MyHazards
from predictor import MyPredictor
from standard import design as standard
from walker import MyWalker

from coosca.core import DataCache, InstructionCache, MemoryAccess
from coosca.system import SoC
from coosca.teach.lab_bricks import lab_brick

# These three may be in Amaranth or in Verilog.
MyAlu, MyMultiplier, MyDivider = (
    lab_brick(name, Path(__file__).parent) for name in ("alu", "multiplier", "divider")
)


def design() -> SoC:
    # With paging, a way of a cache holds one page at most.
    shape = {"size": 4096 * WAYS, "ways": WAYS, "line": LINE}
    return standard().with_bricks(
        MyAlu(late=MemoryAccess),
        MyMultiplier(),
        MyDivider(),
        MyHazards(),
        MyPredictor(),
        InstructionCache(**shape, replacement=MyReplacement()),
        DataCache(**shape, replacement=MyReplacement()),
        MyWalker(),
    )
