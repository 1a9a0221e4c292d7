"""Your divider. See handout.md."""

from amaranth import Const, Module, Signal, Value
from standard import design as standard

from coosca.core import Divider
from coosca.system import SoC


class MyDivider(Divider):
    def divide(
        self, m: Module, start: Value, dividend: Value, divisor: Value
    ) -> tuple[Value, Value, Value]:
        quotient, remainder = Signal(64), Signal(64)
        # TODO: load the dividend on `start`, and find a bit of the quotient in each later cycle.
        return quotient, remainder, Const(1)


def design() -> SoC:
    """The standard core with your divider: `coosca run hello --design divider.py`."""
    return standard().with_bricks(MyDivider())
