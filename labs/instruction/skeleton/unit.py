"""Your instructions. See handout.md."""

from amaranth import Module, Value
from five_stage import design as five_stage

from coosca.core import Unit
from coosca.isa import CUSTOM_0, RType
from coosca.system import SoC


class MyUnit(Unit):
    instructions = [RType("difference", opcode=CUSTOM_0, funct3=0, funct7=0)]

    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        return rs1 ^ rs2  # TODO

    def model(self, rs1: int, rs2: int) -> int:
        return rs1 ^ rs2  # TODO: the same in Python, for `coosca run` to check the hardware by.


def design() -> SoC:
    """`coosca run main.c distance.c --design unit.py`"""
    return five_stage().with_bricks(MyUnit())
