"""Logic for the paths that start at a block RAM.

A block RAM answers a third of the way through the cycle. Yosys takes it to be as early as a
flip-flop, so it saves LUTs by putting long chains of them behind it. It leaves an adder's carry
chain as it is, and that is the fastest wire of an FPGA.
"""

from collections.abc import Iterable

from amaranth import Cat, Value


def all_by_carry(bits: Iterable[Value]) -> Value:
    """Whether all are high, since only then does adding one carry out of them."""
    return (Cat(bits) + 1)[-1]


def equal_pairs(a: Value, b: Value) -> list[Value]:
    """Bits that are all high if `a == b`. Each compares as much as one LUT can."""
    return [a[n : n + 2] == b[n : n + 2] for n in range(0, len(a), 2)]
