"""A core with an instruction of your own. Try it: `coosca verify random --design FILE.py`.

In C, include <coosca.h> and call `my_part(a, b)`. In assembly, write `my_part a0, a1, a2`.
"""

from typing import Literal

import five_stage
import standard
import tiny
from amaranth import Module, Mux, Value

from coosca.core import Unit
from coosca.isa import CUSTOM_0, RType
from coosca.system import SoC


class MyPart(Unit):
    """To start with, the absolute difference of two unsigned numbers."""

    instructions = [RType("my_part", opcode=CUSTOM_0, funct3=0, funct7=0)]

    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        """The hardware, in Amaranth."""
        return Mux(rs1 > rs2, rs1 - rs2, rs2 - rs1)

    def model(self, rs1: int, rs2: int) -> int:
        """The same in plain Python. Every run checks the hardware against it."""
        return abs(rs1 - rs2)


def design(base: Literal["five_stage", "standard", "tiny"] = "five_stage") -> SoC:
    bases = {"five_stage": five_stage, "standard": standard, "tiny": tiny}
    return bases[base].design().with_bricks(MyPart())
