"""Conversions from floating point to integers."""

from amaranth import Cat, Module, Mux, Signal, Value, signed

from coosca.core.floating.fields import FLAGS_LAYOUT, ROUNDING
from coosca.core.floating.rounding import rounds_away
from coosca.core.floating.shifting import aligned, saturated
from coosca.core.floating.unit import FloatUnit
from coosca.core.stages import MemoryAccess, Writeback
from coosca.isa import floating as f

_WORDS, _SIGNED = [*f.TO_W, *f.TO_WU], [*f.TO_W, *f.TO_L]


class FloatToInteger(FloatUnit):
    """Converts to an integer. It shifts in `Execute`, rounds in `MemoryAccess`, and in `Writeback`
    replaces a result that is out of range by the nearest one that is not.
    """

    one_per_core = True
    instructions = f.TO_INTEGER

    def compute(self, m: Module, frs1: Value) -> Value:
        number = self.precision.unpack(m, frs1)
        distance, width = self.xlen - 1 - number.exponent, self.xlen + 2
        # Two bits follow the point: a half, and the sticky bit.
        fixed = aligned(m, number.significand, saturated(distance, width), width)
        hopeless = (distance < 0) | number.nan

        fixed, negative, hopeless = self.go_to(
            m, MemoryAccess, fixed, number.sign & ~number.nan, hopeless
        )
        rest, half, whole = fixed[0], fixed[1], fixed[2:]
        up = rounds_away(self.stage[ROUNDING], negative, odd=whole[0], half=half, rest=rest)
        # One adder rounds and negates, since -(whole + up) is ~whole + 1 - up.
        integer, flags = Signal(signed(width)), Signal(FLAGS_LAYOUT)
        m.d.comb += integer.eq((whole ^ negative.replicate(width)) + (up ^ negative))
        fits = Mux(self.is_(*_WORDS), self._fits(integer, 32), self._fits(integer, self.xlen))
        m.d.comb += flags.invalid.eq(hopeless | ~fits)
        m.d.comb += flags.inexact.eq((half | rest) & fits & ~hopeless)
        self.raise_flags(m, flags.as_value())

        integer, negative, invalid = self.go_to(
            m, Writeback, integer[: self.xlen], negative, flags.invalid
        )
        word, long = (Mux(invalid, self._limit(n, negative), integer[:n]) for n in (32, self.xlen))
        # Even an unsigned word is sign-extended, as all 32-bit values are in RV64's registers.
        return Mux(self.is_(*_WORDS), word.as_signed(), long.as_signed())

    def _fits(self, integer: Value, bits: int) -> Value:
        top = integer[bits - 1 :]
        return Mux(self.is_(*_SIGNED), top.all() | ~top.any(), ~top[1:].any())

    def _limit(self, bits: int, negative: Value) -> Value:
        """The least integer of this many bits, or the greatest."""
        return Cat((~negative).replicate(bits - 1), ~negative ^ self.is_(*_SIGNED))
