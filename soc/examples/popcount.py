"""A one-cycle instruction: `coosca run popcount --design popcount`."""

from amaranth import Module, Value
from five_stage import design as five_stage

from coosca.core import Unit
from coosca.isa import CUSTOM_0, IType
from coosca.system import SoC


class PopCount(Unit):
    """Counts the bits that are set."""

    instructions = [IType("popcount", opcode=CUSTOM_0, funct3=0, syntax="rd, rs1")]

    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        return sum(rs1)

    def model(self, rs1: int, rs2: int) -> int:
        return rs1.bit_count()


def design() -> SoC:
    return five_stage().with_bricks(PopCount())
