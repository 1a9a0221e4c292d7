"""A design with one of each thing that the harness treats specially, and some faults."""

from amaranth import Mux, Signal
from five_stage import design as five_stage

from coosca.core import Commit, Unit
from coosca.isa import CUSTOM_0, RType
from coosca.system import Device, Register


class Adder(Unit):
    """Wrong when rs1 is 13, and never finishes when it is 99."""

    instructions = [RType("plus", opcode=CUSTOM_0, funct3=0, funct7=0)]

    def compute(self, m, rs1, rs2):
        self.wait_until(m, rs1 != 99)
        return rs1 + rs2 + (rs1 == 13)

    def model(self, rs1, rs2):
        return rs1 + rs2 + 0 // (rs1 - 55)


class Tally(Unit):
    instructions = [RType("tally", opcode=CUSTOM_0, funct3=1, funct7=0)]
    at = Commit

    def declare(self):
        self.step = self.csr(0x800, "step", width=8, init=1)

    def compute(self, m, rs1, rs2):
        total = Signal(16)
        with m.If(self.finishing):
            m.d.sync += total.eq(total + self.step)
        return total

    def reset_model(self):
        super().reset_model()
        self.total = 0

    def model(self, rs1, rs2):
        self.total += self.model_csrs[0x800]
        return self.total - self.model_csrs[0x800]


class Stamper(Device):
    """Writes 1, 2, 3 ... up to `last` over the word at `target`, by DMA."""

    base, uses_dma = 0x1002_0000, True
    target, last = Register(0), Register(4)

    def build(self, m):
        stamp, dma = Signal(32, init=1), self.dma
        m.d.comb += [dma.valid.eq(stamp <= self.last.value), dma.address.eq(self.target.value)]
        m.d.comb += [dma.write.eq(1), dma.size.eq(2), dma.mask.eq(0xF), dma.write_data.eq(stamp)]
        m.d.sync += stamp.eq(Mux(dma.valid & dma.ready, stamp + 1, stamp))


def design(stamper: bool = True):
    soc = five_stage().with_bricks(Adder(), Tally())
    return soc.with_devices(Stamper()) if stamper else soc
