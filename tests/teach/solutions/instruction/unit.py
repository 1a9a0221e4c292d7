from amaranth import Mux

from coosca.core import Unit
from coosca.isa import CUSTOM_0, RType


class MyUnit(Unit):
    instructions = [RType("difference", opcode=CUSTOM_0, funct3=0, funct7=0)]

    def compute(self, m, rs1, rs2):
        pairs = [(rs1.word_select(n, 8), rs2.word_select(n, 8)) for n in range(8)]
        return sum(Mux(a > b, a - b, b - a)[:8] for a, b in pairs)
