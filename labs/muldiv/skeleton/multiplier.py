"""Your multiplier. See handout.md."""

from amaranth import Module, Signal, Value
from standard import design as standard

from coosca.core import Multiplier
from coosca.system import SoC


class MyMultiplier(Multiplier):
    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        start, product = self.start(m), Signal(128)
        # TODO: load the operands on `start`, and add a partial product in each later cycle.
        self.wait_until(m, ~start)
        return product[:64]


def design() -> SoC:
    """The standard core with your multiplier: `coosca run hello --design multiplier.py`."""
    return standard().with_bricks(MyMultiplier())
