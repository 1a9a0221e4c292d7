"""Comparisons, the minimum and maximum, and the class of a number."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value

from coosca.core.floating.fields import FLAGS_LAYOUT
from coosca.core.floating.unit import FloatUnit
from coosca.core.stages import MemoryAccess
from coosca.isa import floating as f


class FloatComparer(FloatUnit):
    """Compares and classifies in `Execute`, and has the result in `MemoryAccess`."""

    one_per_core = True
    instructions = f.COMPARISONS

    def compute(self, m: Module, frs1: Value, frs2: Value) -> Value:
        a, b = (self.precision.unpack(m, each) for each in (frs1, frs2))
        size_a, size_b = (Cat(each.significand, each.exponent).as_signed() for each in (a, b))
        unordered, zeros = a.nan | b.nan, a.zero & b.zero
        # In this order -0 comes before +0, as FMIN and FMAX want. To the others they are equal.
        same = (a.sign == b.sign) & (size_a == size_b)
        before = Mux(a.sign == b.sign, (size_a < size_b) ^ a.sign, a.sign) & ~same
        equal, less = ~unordered & (same | zeros), ~unordered & before & ~zeros

        result, flags = Signal(len(frs1)), Signal(FLAGS_LAYOUT)
        m.d.comb += flags.invalid.eq(a.signalling | b.signalling)
        with m.If(self.is_(*f.FCLASS)):
            m.d.comb += [result.eq(_class_of(a)), flags.invalid.eq(0)]
        with m.Elif(self.is_(*f.FEQ)):
            m.d.comb += result.eq(equal)
        with m.Elif(self.is_(*f.FLT, *f.FLE)):
            m.d.comb += [result.eq(less | equal & self.is_(*f.FLE)), flags.invalid.eq(unordered)]
        with m.Elif(a.nan & b.nan):
            m.d.comb += result.eq(self._nan(len(result)))
        with m.Else():
            takes_first = b.nan | ~a.nan & (before ^ self.is_(*f.FMAX))
            m.d.comb += result.eq(Mux(takes_first, frs1, frs2))
        self.raise_flags(m, flags.as_value())
        return self.go_to(m, MemoryAccess, result)[0]

    def _nan(self, width: int) -> Value:
        return self.precision.choose(lambda f: f.boxed(Const(f.canonical_nan, f.width), width))


def _class_of(number: Any) -> Value:
    """One bit of ten: from negative infinity up to positive infinity, and then the NaNs."""
    finite, hidden_bit = ~number.nan & ~number.infinite, number.significand[-1]
    subnormal, normal = finite & ~hidden_bit & ~number.zero, finite & hidden_bit
    sizes = Cat(number.zero, subnormal, normal, number.infinite)
    negative, positive = Mux(number.sign, sizes[::-1], 0), Mux(number.sign, 0, sizes)
    return Cat(negative, positive, number.signalling, number.nan & ~number.signalling)
