"""Addition, comparison and logic."""

from amaranth import Cat, Module, Mux, Signal, Value

from coosca.core.fields import PC
from coosca.core.unit import Unit
from coosca.isa import base

_WORD_FORMS = (base.ADDW, base.ADDIW, base.SUBW)


class Alu(Unit):
    """Adds, subtracts and compares with one adder, and does AND, OR and XOR."""

    instructions = base.ARITHMETIC

    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        uses_rs2 = self.is_(*(each for each in self.instructions if each.reads_rs2))
        compares = self.is_(base.SLT, base.SLTI, base.SLTU, base.SLTIU)
        subtracts = self.is_(base.SUB, base.SUBW, base.SLT, base.SLTI, base.SLTU, base.SLTIU)
        a, b, total, result = (Signal(self.xlen, name=name) for name in ("a", "b", "sum", "result"))
        operand = Mux(uses_rs2, rs2, self.immediate)
        m.d.comb += [
            a.eq(rs1),
            # One adder does both, as a - b is a + ~b + 1. The extra low bits make the carry in.
            b.eq(Mux(subtracts, ~operand, operand)),
            total.eq((Cat(subtracts, a) + Cat(subtracts, b))[1:]),
        ]
        if not self.is_late_copy:
            with m.If(self.is_(base.LUI, base.AUIPC)):
                m.d.comb += a.eq(Mux(self.is_(base.AUIPC), self.stage[PC], 0))
        # When the signs differ the difference may overflow, but then the signs alone decide.
        signs_differ = a[-1] == b[-1]
        less = Mux(signs_differ, a[-1] ^ self.is_(base.SLTU, base.SLTIU), total[-1])

        # Parts that are ORed take less logic than a choice, and OR itself is AND with XOR.
        ands = self.is_(base.AND, base.ANDI, base.OR, base.ORI)
        xors = self.is_(base.XOR, base.XORI, base.OR, base.ORI)
        sums = self.is_(base.ADD, base.ADDI, base.SUB, base.LUI, base.AUIPC, *_WORD_FORMS)
        m.d.comb += result.eq(
            Mux(sums, self.word_form(total, *_WORD_FORMS), 0)
            | Mux(ands, a & b, 0)
            | Mux(xors, a ^ b, 0)
            | Mux(compares, less, 0)
        )
        return result
