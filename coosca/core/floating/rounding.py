"""Rounds an exact result to a format, and tells which exceptions that raises."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data

from coosca.core.floating.fields import FLAGS_LAYOUT
from coosca.core.floating.formats import Format, Precision
from coosca.core.floating.shifting import narrowed
from coosca.isa.floating import Rounding

EXTRA_BITS = 3
"""Below a significand: the bits worth a half and a quarter of its last place, and a sticky bit."""


def unrounded(widest: Format) -> data.StructLayout:
    """What an operation hands over for rounding.

    `scale` is how far the exponent is above the least one. The significand's top bit is set,
    unless `scale` is 0. `nan` and `infinite` override both. The last two members are exceptions.
    """
    return data.StructLayout(
        {
            "significand": widest.precision + EXTRA_BITS,
            "scale": widest.exponent_bits + 1,
            "sign": 1,
            **dict.fromkeys(("nan", "infinite", "invalid", "divide_by_zero"), 1),
        }
    )


def rounds_away(mode: Value, sign: Value, *, odd: Value, half: Value, rest: Value) -> Value:
    """Whether a magnitude goes up to the next step, when what is cut off is `half` a step and a
    `rest` below that. `odd` is the last bit that is kept."""
    outwards = mode == Mux(sign, Rounding.RDN, Rounding.RUP)
    return (
        (mode == Rounding.RNE) & half & (rest | odd)
        | (mode == Rounding.RMM) & half
        | outwards & (half | rest)
    )


def rounded(m: Module, exact: Any, mode: Value, precision: Precision) -> tuple[Value, Value]:
    """The bits for the register, and the flags."""
    width = precision.formats[-1].width
    both = Signal(width + FLAGS_LAYOUT.size, name="rounded")
    m.d.comb += both.eq(precision.choose(lambda each: _round(m, exact, mode, each, width)))
    return both[:width], both[width:]


def _round(m: Module, exact: Any, mode: Value, target: Format, width: int) -> Value:
    bits = narrowed(exact.significand, target.precision + EXTRA_BITS)
    sticky, quarter, half, kept = bits[0], bits[1], bits[2], bits[EXTRA_BITS:]
    up = rounds_away(mode, exact.sign, odd=kept[0], half=half, rest=quarter | sticky)

    # The hidden bit adds the 1 by which a normal number's biased exponent exceeds its scale. If
    # rounding carries out of the fraction, that lands in the exponent too, just as it should.
    magnitude = Signal(target.width - 1)
    m.d.comb += magnitude.eq(Cat(kept[:-1], exact.scale + kept[-1]) + up)
    # Such a carry may even make the bits of infinity. Only the flag has to wait for that.
    reaches_infinity = magnitude[target.fraction_bits :].all()
    too_large = exact.scale >= 2 * target.bias

    # RISC-V detects tininess after rounding. A subnormal result is not tiny if it would reach the
    # least normal number even with the one more bit that an unbounded exponent would give it.
    finer_up = rounds_away(mode, exact.sign, odd=half, half=quarter, rest=sticky)
    tiny = ~kept[-1] & ~(kept[:-1].all() & half & finer_up)
    inexact = half | quarter | sticky

    result, flags = Signal(target.width), Signal(FLAGS_LAYOUT)
    m.d.comb += [flags.invalid.eq(exact.invalid), flags.divide_by_zero.eq(exact.divide_by_zero)]
    m.d.comb += result[-1].eq(exact.sign)
    with m.If(exact.nan):
        m.d.comb += result.eq(target.canonical_nan)
    with m.Elif(exact.infinite):
        m.d.comb += result[:-1].eq(target.infinity)
    with m.Elif(too_large):
        inwards = (mode == Rounding.RTZ) | (mode == Mux(exact.sign, Rounding.RUP, Rounding.RDN))
        m.d.comb += result[:-1].eq(Mux(inwards, target.infinity - 1, target.infinity))
        m.d.comb += [flags.overflow.eq(1), flags.inexact.eq(1)]
    with m.Else():
        m.d.comb += result[:-1].eq(magnitude)
        m.d.comb += [flags.inexact.eq(inexact), flags.underflow.eq(tiny & inexact)]
        m.d.comb += flags.overflow.eq(reaches_infinity)
    return Cat(target.boxed(result, width), flags)
