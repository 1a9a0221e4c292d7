"""The fused multiply-add, which also adds, multiplies, and converts to floating point.

The product is kept whole, and the addend is moved to where it belongs beside it. With p bits of
precision, the exact sum has these bits:

    | the addend, before it is shifted | 0 0 |       the product       | 0 0 sticky |
                     p                    2               2 p                 3

An addend that belongs further left stays where it is. The product is then less than a quarter of
the addend's last place, and rounds it in the same way however small it really is.
"""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data

from coosca.core.decode.scoreboard import Scoreboard
from coosca.core.floating.fields import ROUNDING
from coosca.core.floating.formats import Precision
from coosca.core.floating.rounding import EXTRA_BITS, rounded, unrounded
from coosca.core.floating.shifting import aligned, normalised, saturated
from coosca.core.floating.unit import FloatUnit
from coosca.core.stages import MemoryAccess, Writeback
from coosca.isa import floating as f

_DIGIT = 18  # what an FPGA's multiplier block takes
_GAP = 2
_SPECIALS = data.StructLayout({"nan": 1, "infinite": 1, "invalid": 1})
_SUMS, _CONVERSIONS = [*f.FADD, *f.FSUB], [f.FCVT_S_D, f.FCVT_D_S]


class FloatMultiplyAdd(FloatUnit):
    """Computes `a * b + c` with one rounding, and starts an instruction in every cycle.

    It multiplies in `Execute`, adds in `MemoryAccess`, normalises in `Writeback`, and rounds in a
    stage of its own after that. Additions, multiplications and conversions to floating point are
    special cases of the same sum.
    """

    one_per_core = True
    instructions = [*f.FUSED, *_SUMS, *f.FMUL, *_CONVERSIONS, *f.FROM_INTEGER]
    needs = (Scoreboard,)

    @property
    def precision(self) -> Precision:
        """That of the result."""
        return Precision(self.formats, self.is_(*(i for i in f.DOUBLE if i != f.FCVT_S_D)))

    def compute(self, m: Module, rs1: Value, frs1: Value, frs2: Value, frs3: Value) -> Value:
        a, b, c = self._terms(m, frs1, frs2, frs3)
        addend = self._addend(m, c, rs1)
        specials, sign, subtracts = self._signs_and_specials(m, a, b, c, addend.sign)
        exponent, distance = self._places(a, b, addend)
        rows = _partial_products(a.significand, b.significand)

        specials, sign, subtracts, exponent, distance, addend, *rows = self.go_to(
            m, MemoryAccess, specials, sign, subtracts, exponent, distance, addend.bits, *rows
        )
        total, addend_wins = self._add(
            m, rows, aligned(m, addend, distance, self._width), subtracts
        )
        sign ^= addend_wins & ~specials.infinite
        scale, stop = self._room_to_normalise(m, exponent)

        exact = self._normalise(
            m, *self.go_to(m, Writeback, specials, sign, subtracts, scale, stop, total)
        )

        exact, mode, is_double = self.extra_stage(
            m, exact, self.stage[ROUNDING], self.precision.is_double
        )
        result, flags = rounded(m, exact, mode, Precision(self.formats, is_double))
        self.raise_flags(m, flags)
        return result

    @property
    def _width(self) -> int:
        return 3 * self.widest.precision + _GAP + EXTRA_BITS

    def _terms(self, m: Module, frs1: Value, frs2: Value, frs3: Value) -> tuple[Any, Any, Any]:
        """A sum is `frs1 * 1 + frs2`, a product `frs1 * frs2 + 0`, and a change of format
        `frs1 * 1 + 0`. An integer is added to `0 * 1`."""
        source = Precision(self.formats, self.is_(*(i for i in f.DOUBLE if i != f.FCVT_D_S)))
        layout = self.widest.number
        a, b, c = Signal(layout), Signal(layout), Signal(layout)
        second = source.unpack(m, frs2)
        m.d.comb += [a.eq(source.unpack(m, frs1)), b.eq(second), c.eq(source.unpack(m, frs3))]
        with m.If(~self.is_(*f.FUSED, *f.FMUL)):
            m.d.comb += b.eq(layout.const({"significand": 1 << self.widest.fraction_bits}))
        with m.If(self.is_(*f.FROM_INTEGER)):
            m.d.comb += a.eq(layout.const({"zero": 1}))

        with m.If(self.is_(*_SUMS)):
            m.d.comb += c.eq(second)
        with m.Elif(~self.is_(*f.FUSED)):
            # A zero of the product's own sign changes nothing, not even a product of zero.
            m.d.comb += [c.eq(layout.const({"zero": 1})), c.sign.eq(a.sign ^ b.sign)]
            m.d.comb += c.exponent.eq(self.precision.choose(lambda each: each.least_exponent))
        return a, b, c

    def _addend(self, m: Module, c: Any, rs1: Value) -> Any:
        """`c` or the integer, whose magnitude may have more bits than a significand."""
        width = max(self.widest.precision, self.xlen)
        addend = Signal(
            data.StructLayout({"bits": width, "exponent": c.exponent.shape(), "sign": 1})
        )
        with m.If(self.is_(*f.FROM_INTEGER)):
            word, signed = self.is_(*f.FROM_W, *f.FROM_WU), self.is_(*f.FROM_W, *f.FROM_L)
            integer = Mux(word, rs1[:32].shift_left(self.xlen - 32), rs1)
            m.d.comb += [
                addend.sign.eq(signed & integer[-1]),
                addend.bits[-self.xlen :].eq(Mux(signed & integer[-1], -integer, integer)),
                addend.exponent.eq(Mux(word, 31, self.xlen - 1)),
            ]
        with m.Else():
            m.d.comb += [
                addend.sign.eq(c.sign ^ self.is_(*f.FSUB, *f.FMSUB, *f.FNMADD)),
                addend.bits[-self.widest.precision :].eq(c.significand),
                addend.exponent.eq(c.exponent),
            ]
        return addend

    def _signs_and_specials(
        self, m: Module, a: Any, b: Any, c: Any, addend_sign: Value
    ) -> tuple[Any, Value, Value]:
        """What infinities and NaNs make of the result, its sign unless a finite addend outweighs
        the product, and whether the two have opposite signs."""
        product_sign = a.sign ^ b.sign ^ self.is_(*f.FNMSUB, *f.FNMADD)
        subtracts = product_sign ^ addend_sign
        infinite_product = (a.infinite | b.infinite) & ~a.nan & ~b.nan
        # Infinity times zero is invalid even if the addend is a quiet NaN.
        undefined = infinite_product & (a.zero | b.zero | c.infinite & subtracts)
        specials = Signal(_SPECIALS)
        m.d.comb += [
            specials.nan.eq(undefined | a.nan | b.nan | c.nan),
            specials.infinite.eq(infinite_product | c.infinite),
            specials.invalid.eq(undefined | a.signalling | b.signalling | c.signalling),
        ]
        return specials, Mux(c.infinite, addend_sign, product_sign), subtracts

    def _places(self, a: Any, b: Any, addend: Any) -> tuple[Value, Value]:
        """The exponent of the sum's top bit, and how far below that bit the addend starts."""
        # The product of two significands has two bits before its point.
        top = a.exponent + b.exponent + (self.widest.precision + _GAP + 1)
        distance = top - addend.exponent
        stays = (distance < 0) | a.zero | b.zero
        return Mux(stays, addend.exponent, top), Mux(stays, 0, saturated(distance, self._width))

    def _add(
        self, m: Module, rows: list[Value], addend: Value, subtracts: Value
    ) -> tuple[Value, Value]:
        """The magnitude of the exact sum, and whether that has the addend's sign instead."""
        product, total = Signal(2 * self.widest.precision), Signal(self._width)
        m.d.comb += product.eq(_sum_of(rows))
        placed = product.shift_left(EXTRA_BITS)
        # Both differences are worked out side by side, as negating one afterwards is slow.
        forwards = placed + (addend ^ subtracts.replicate(len(addend))) + subtracts
        backwards = addend - placed
        addend_wins = subtracts & ~backwards[-1]
        m.d.comb += total.eq(Mux(addend_wins, backwards, forwards))
        return total, addend_wins

    def _room_to_normalise(self, m: Module, exponent: Value) -> tuple[Value, Value]:
        """How far the sum's top bit is above the least exponent, and a mark on the bit that has
        that exponent. The mark is made a stage early, as normalising has no time for it."""
        scale, stop = Signal(self.widest.exponent_bits + 1), Signal(self._width)
        m.d.comb += scale.eq(exponent - self.precision.choose(lambda each: each.least_exponent))
        m.d.comb += stop.eq(Const(1 << self._width - 1) >> scale)
        return scale, stop

    def _normalise(
        self,
        m: Module,
        specials: Any,
        sign: Value,
        subtracts: Value,
        scale: Value,
        stop: Value,
        total: Value,
    ) -> Any:
        """A result that would need less than the least exponent stops there, and is subnormal."""
        exact = Signal(unrounded(self.widest))
        significand, distance = normalised(m, total, stop, len(exact.significand))
        m.d.comb += [exact[name].eq(specials[name]) for name in _SPECIALS.members]
        m.d.comb += [exact.significand.eq(significand), exact.sign.eq(sign)]
        with m.If(total.any()):
            m.d.comb += exact.scale.eq(scale - distance)
        with m.Elif(subtracts & ~specials.infinite):
            # Terms that cancel give +0, except when rounding down (IEEE 754, 6.3).
            m.d.comb += exact.sign.eq(self.stage[ROUNDING] == f.Rounding.RDN)
        return exact


def _partial_products(a: Value, b: Value) -> list[Value]:
    """Long multiplication, as `PipelinedMultiplier` does it. Each row weighs a digit more."""
    x, y = ([value[n : n + _DIGIT] for n in range(0, len(value), _DIGIT)] for value in (a, b))

    def diagonal(first: list[Value], second: list[Value]) -> Value:
        return Cat(one * other for one, other in zip(first, second, strict=False))

    return [diagonal(x, y), *(diagonal(x[n:], y) + diagonal(x, y[n:]) for n in range(1, len(x)))]


def _sum_of(rows: list[Value]) -> Value:
    first, *rest = rows
    return Cat(first[:_DIGIT], first[_DIGIT:] + _sum_of(rest)) if rest else first
