"""A design file with faults to choose from, for the checks to find."""

from amaranth import Mux
from tiny import design as tiny

from coosca import core as c
from coosca.isa import CUSTOM_0, RType, base
from coosca.system import SoC


class LogicalShifter(c.Shifter):
    """SRA by a register loses the sign."""

    def compute(self, m, rs1, rs2):
        return Mux(self.is_(base.SRA), rs1 >> rs2[:5], super().compute(m, rs1, rs2))


class Average(c.Unit):
    """The sum overflows, which the model's does not."""

    instructions = [RType("average", opcode=CUSTOM_0, funct3=0, funct7=0)]

    def compute(self, m, rs1, rs2):
        return (rs1 + rs2)[1 : self.xlen]

    def model(self, rs1, rs2):
        return (rs1 + rs2) // 2


def design(custom: bool = False) -> SoC:
    soc = tiny()
    return soc.with_devices(core=soc.core.with_bricks(Average() if custom else LogicalShifter()))
