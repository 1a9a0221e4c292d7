"""The bit-manipulation extensions Zba, Zbb and Zbs. Each is a brick that a design may add."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.utils import exact_log2

from coosca.core.unit import Unit
from coosca.isa import Instruction
from coosca.isa import bitmanip as b
from coosca.pipeline import any_of


class _ResultTable(Unit):
    """A unit that is a table from instructions to results."""

    def choose(self, results: list[tuple[list[Instruction], Value]]) -> Value:
        return any_of(
            Mux(self.is_(*instructions), result, 0)
            for instructions, result in results
            if set(instructions) & set(self.instructions_here)
        )

    def bit_number(self, rs2: Value) -> Value:
        uses_rs2 = self.is_(*(each for each in self.instructions if each.reads_rs2))
        return Mux(uses_rs2, rs2, self.immediate)[: exact_log2(self.xlen)]


class Zba(_ResultTable):
    """Address generation: shift and add."""

    instructions = b.ZBA

    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        index = Mux(self.is_(b.SH1ADD, b.SH2ADD, b.SH3ADD), rs1, rs1[:32])
        scaled = self.choose(
            [
                ([b.ADD_UW], index),
                ([b.SH1ADD, b.SH1ADD_UW], index.shift_left(1)),
                ([b.SH2ADD, b.SH2ADD_UW], index.shift_left(2)),
                ([b.SH3ADD, b.SH3ADD_UW], index.shift_left(3)),
            ]
        )
        return Mux(self.is_(b.SLLI_UW), rs1[:32] << self.bit_number(rs2), scaled + rs2)


class Zbb(_ResultTable):
    """Basic bit manipulation."""

    instructions = b.ZBB

    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        signed_less = rs1.as_signed() < rs2.as_signed()
        less = Mux(self.is_(b.MIN, b.MAX), signed_less, rs1 < rs2)
        chosen = Mux(less ^ self.is_(b.MAX, b.MAXU), rs1, rs2)
        octets = [rs1.word_select(n, 8) for n in range(self.xlen // 8)]
        counts = [b.CLZ, b.CTZ, b.CPOP, b.CLZW, b.CTZW, b.CPOPW]
        return self.choose(
            [
                ([b.ANDN], rs1 & ~rs2),
                ([b.ORN], rs1 | ~rs2),
                ([b.XNOR], rs1 ^ ~rs2),
                ([b.MIN, b.MINU, b.MAX, b.MAXU], chosen),
                ([b.ROL, b.ROR, b.RORI, b.ROLW, b.RORW, b.RORIW], self._rotate(rs1, rs2)),
                (counts, self._count(m, rs1)),
                ([b.SEXT_B], rs1[:8].as_signed()),
                ([b.SEXT_H], rs1[:16].as_signed()),
                (b.ZEXT_H, rs1[:16]),
                ([b.ORC_B], Cat(octet.any().replicate(8) for octet in octets)),
                (b.REV8, Cat(reversed(octets))),
            ]
        )

    def _rotate(self, rs1: Value, rs2: Value) -> Value:
        word_forms = (b.ROLW, b.RORW, b.RORIW)
        value = Mux(self.is_(*word_forms), rs1[:32].replicate(self.xlen // 32), rs1)
        amount = self.bit_number(rs2)
        rightwards = Mux(self.is_(b.ROL, b.ROLW), -amount, amount)[: len(amount)]
        return self.word_form((value.replicate(2) >> rightwards)[: self.xlen], *word_forms)

    def _count(self, m: Module, rs1: Value) -> Value:
        """All three count ones: the trailing zeros of x are the ones of ~x & (x - 1)."""
        word = self.is_(b.CLZW, b.CTZW, b.CPOPW)
        backwards = Mux(word, rs1[:32][::-1], rs1[::-1])
        value, ones = Signal(self.xlen), Signal(self.xlen)
        m.d.comb += value.eq(Mux(self.is_(b.CLZ, b.CLZW), backwards, rs1))
        counted = Mux(self.is_(b.CPOP, b.CPOPW), value, ~value & value - 1)
        m.d.comb += ones.eq(Mux(word, counted[:32], counted))
        sums: list[Value] = list(ones)
        while len(sums) > 1:
            sums = [low + high for low, high in zip(sums[::2], sums[1::2], strict=True)]
        return sums[0]


class Zbs(_ResultTable):
    """Single-bit instructions."""

    instructions = b.ZBS

    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        bit = Signal(self.xlen)
        m.d.comb += bit.eq(Const(1) << self.bit_number(rs2))
        return self.choose(
            [
                ([b.BCLR, b.BCLRI], rs1 & ~bit),
                ([b.BEXT, b.BEXTI], (rs1 & bit).any()),
                ([b.BINV, b.BINVI], rs1 ^ bit),
                ([b.BSET, b.BSETI], rs1 | bit),
            ]
        )
