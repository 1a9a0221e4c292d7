from amaranth import Mux, Signal

from coosca.core import Unit
from coosca.core.fields import PC
from coosca.isa import base


class MyAlu(Unit):
    instructions = base.ARITHMETIC

    def compute(self, m, rs1, rs2):
        left, right, answer = Signal(64), Signal(64), Signal(64)
        m.d.comb += [left.eq(rs1), right.eq(self.immediate)]
        with m.If(self.is_(base.AUIPC)):
            m.d.comb += left.eq(self.stage[PC])
        with m.If(self.is_(*[kind for kind in base.ARITHMETIC if kind.reads_rs2])):
            m.d.comb += right.eq(rs2)
        total = Signal(64)
        m.d.comb += total.eq(Mux(self.is_(base.SUB, base.SUBW), left - right, left + right))
        table = [
            ((base.ADD, base.ADDI, base.SUB, base.AUIPC), total),
            ((base.ADDW, base.ADDIW, base.SUBW), total[:32].as_signed()),
            ((base.AND, base.ANDI), left & right),
            ((base.OR, base.ORI), left | right),
            ((base.XOR, base.XORI), left ^ right),
            ((base.SLT, base.SLTI), left.as_signed() < right.as_signed()),
            ((base.SLTU, base.SLTIU), left < right),
            ((base.LUI,), right),
        ]
        for kinds, value in table:
            with m.If(self.is_(*kinds)):
                m.d.comb += answer.eq(value)
        return answer
