"""Your ALU. See handout.md."""

from amaranth import Module, Signal, Value
from standard import design as standard

from coosca.core import MemoryAccess, Unit
from coosca.isa import base
from coosca.system import SoC


class MyAlu(Unit):
    instructions = base.ARITHMETIC

    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        result = Signal(64)
        with m.If(self.is_(base.ADD)):
            m.d.comb += result.eq(rs1 + rs2)
        # TODO: the other seventeen instructions.
        return result


def design() -> SoC:
    """The standard core with your ALU: `coosca run hello --design alu.py`."""
    return standard().with_bricks(MyAlu(late=MemoryAccess))
