"""The list of bricks that gives a core floating point."""

from coosca.core.brick import Brick
from coosca.core.decode.forwarding import Forwarding
from coosca.core.decode.register_file import RegisterFile
from coosca.core.decode.scoreboard import Scoreboard
from coosca.core.floating.comparer import FloatComparer
from coosca.core.floating.divider import FloatDivider
from coosca.core.floating.load_store import FloatLoadStore
from coosca.core.floating.mover import FloatMover
from coosca.core.floating.multiply_add import FloatMultiplyAdd
from coosca.core.floating.status import FloatStatus
from coosca.core.floating.to_integer import FloatToInteger


def floating_point(*, double: bool = True) -> list[Brick]:
    """The bricks of the F and D extensions, or of F alone with `double=False`.

    Add them to a design with `soc.with_bricks(*floating_point())`.
    """
    status = FloatStatus(double=double)
    return [
        status,
        RegisterFile(bank=status.bank),
        Forwarding(bank=status.bank),
        Scoreboard(),
        FloatLoadStore(double=double),
        FloatMover(double=double),
        FloatComparer(double=double),
        FloatToInteger(double=double),
        FloatMultiplyAdd(double=double),
        FloatDivider(double=double),
    ]
