"""The two shifts of floating point: right to line numbers up, and left to normalise a result.

Both lose bits at the bottom. Rounding only needs to know whether any of those was set, so they are
ORed into the lowest bit that is kept. That is the *sticky* bit.
"""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.utils import ceil_log2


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


def normalised(m: Module, value: Value, stop: Value, width: int) -> tuple[Value, Value]:
    """Shifts `value` left until its top bit is set, or until the bit that `stop` marks is on top.

    Gives its top `width` bits, with a sticky bit, and the distance. The long shifts come first, as
    the high bits of the distance are known first.
    """
    marked, distance = Signal(len(value)), Signal(range(len(value)))
    m.d.comb += [marked.eq(value | stop), distance.eq(_leading_zeros(marked))]
    for place in reversed(range(len(distance))):
        step = 1 << place
        shifted = Signal(len(value), name=f"after_{step}")
        m.d.comb += shifted.eq(Mux(distance[place], value.shift_left(step), value))
        # The later shifts come to less than `step` in all, so lower bits can only be sticky.
        value = narrowed(shifted, width + step - 1)
    return value, distance


def _leading_zeros(value: Value) -> Value:
    """Of a value that is not zero. Both parts are counted at once, so the delay is a tree's."""
    if len(value) <= 2:
        return ~value[-1]
    half = 1 << ceil_log2(len(value)) - 1
    upper, lower = value[-half:], value[:-half]
    empty = ~upper.any()
    return Cat(Mux(empty, _leading_zeros(lower), _leading_zeros(upper)), empty)
