"""The two shifts of floating point: right to line numbers up, and left to normalise a result.

Both lose bits at the bottom. Rounding only needs to know whether any of those was set, so they are
ORed into the lowest bit that is kept. That is the *sticky* bit.
"""

from amaranth import Cat, Const, Module, Mux, Signal, Value


def narrowed(value: Value, width: int) -> Value:
    """The top `width` bits of `value`, with a sticky bit."""
    lost = len(value) - width
    return Cat(value[: lost + 1].any(), value[lost + 1 :]) if lost > 0 else value


def saturated(distance: Value, most: int) -> Value:
    """A distance that is not negative, in just the bits that it takes to count to `most`."""
    bits = most.bit_length()
    return Mux(distance[bits:].any(), (1 << bits) - 1, distance[:bits])


def aligned(m: Module, value: Value, distance: Value, width: int) -> Value:
    """`value` at the top of `width` bits, and then `distance` places down, with a sticky bit."""
    placed, shifted = Cat(Const(0, width - len(value)), value), Signal(width)
    # This does not wait for the shift: a mask tells which bits will still be there after it.
    kept = Signal(width)
    m.d.comb += [shifted.eq(placed >> distance), kept.eq(Const(-1, width) << distance)]
    return Cat(shifted[0] | (value & ~kept[-len(value) :]).any(), shifted[1:])


def normalised(m: Module, value: Value, limit: Value, width: int) -> tuple[Value, Value]:
    """Shifts `value` left until its top bit is set, but by `limit` places at most.

    Gives its top `width` bits, with a sticky bit, and the distance. The distance is found as a
    number in base 4, a digit at a time from the top, since an FPGA picks one of four quickly.
    """
    places = range(0, (len(value) - 1).bit_length(), 2)
    digits: list[Value] = []
    # The limit only holds a digit back while all the digits before were as large as its own.
    limited: Value = ~limit[places[-1] + 2 :].any()
    for place in reversed(places):
        step, most = 1 << place, limit[place : place + 2]
        digit, shifted = Signal(2, name=f"by_{step}"), Signal(len(value), name=f"after_{step}")
        m.d.comb += shifted.eq(value)
        for times in (n for n in (1, 2, 3) if n * step < len(value)):
            with m.If(~value[-times * step :].any() & (~limited | (most >= times))):
                m.d.comb += [digit.eq(times), shifted.eq(value.shift_left(times * step))]
        # The later digits shift by less than `step` in all, so lower bits can only be sticky.
        value, limited = narrowed(shifted, width + step - 1), limited & (digit == most)
        digits.insert(0, digit)
    return value, Cat(digits)
