"""Shifts."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.utils import exact_log2

from coosca.core.unit import Unit
from coosca.isa import base

_WORD_SHIFTS = [each for each in base.SHIFTS if each.xlen == 64]


class Shifter(Unit):
    """The shifts. One rotator serves both directions, and a mask then replaces the bits that
    wrapped round.
    """

    instructions = base.SHIFTS

    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        left = self.is_(base.SLL, base.SLLI, base.SLLW, base.SLLIW)
        arithmetic = self.is_(base.SRA, base.SRAI, base.SRAW, base.SRAIW)
        word = self.is_(*_WORD_SHIFTS)
        uses_rs2 = self.is_(*(each for each in self.instructions if each.reads_rs2))

        amount = Signal(exact_log2(self.xlen))
        value, keep = Signal(self.xlen), Signal(self.xlen)
        m.d.comb += amount.eq(Mux(uses_rs2, rs2[:6], self.immediate[:6]) & Mux(word, 31, 63))
        # A word is doubled, so that rotating all 64 bits rotates each copy of it.
        m.d.comb += value.eq(Mux(word, rs1[:32].replicate(2), rs1))

        rightwards = Signal.like(amount)
        m.d.comb += rightwards.eq(Mux(left, -amount, amount))
        rotated = value
        for bit in range(len(amount)):
            rotated = _named(m, Mux(rightwards[bit], rotated.rotate_right(1 << bit), rotated))

        # A left shift keeps the bits from an edge upwards, and a right shift those below one.
        from_top = Cat(amount[:5], amount[5:] | word)
        edge = Mux(left, amount, ~from_top[: len(amount)])
        upwards = Cat(left, Const(-1, self.xlen - 1)) << edge
        m.d.comb += keep.eq(Mux(left, upwards, ~upwards))
        fill = Mux(arithmetic & value[-1], ~keep, 0)
        return self.word_form(_named(m, rotated & keep | fill), *_WORD_SHIFTS)


def _named(m: Module, value: Value) -> Signal:
    """A signal for one step, so that waves show it and the expression stays shallow."""
    shifted = Signal(len(value))
    m.d.comb += shifted.eq(value)
    return shifted
