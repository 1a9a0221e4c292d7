"""The multipliers."""

from typing import Any

from amaranth import Module, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from coosca.neural.hardware.loops import delayed

ROWS = 8


def _bytes(count: int) -> data.ArrayLayout:
    return data.ArrayLayout(signed(8), count)


def _offset(byte: Value) -> Value:
    return byte.as_unsigned() ^ 0x80


def _sum(m: Module, terms: list[Value]) -> Value:
    """A tree of adders, with a cycle for each level."""
    while len(terms) > 1:
        terms = [delayed(m, a + b) for a, b in zip(terms[::2], terms[1::2], strict=True)]
    return terms[0]


class MacArray(wiring.Component):
    """Each cycle, multiplies `ROWS` inputs by a block of weights that stays in place.

    Meanwhile the next block is pushed in, a row at a time. `swap` brings it into use, starting
    with this cycle's inputs.
    """

    LATENCY = 5

    def __init__(self, columns: int, *, packed: bool = False) -> None:
        self.columns, self.packed = columns, packed
        super().__init__(
            {
                "inputs": In(_bytes(ROWS)),
                "weights": In(_bytes(columns)),
                "push": In(1),
                "swap": In(1),
                "totals": Out(data.ArrayLayout(signed(19), columns)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        waiting, in_use = (
            [Signal(_bytes(self.columns), name=f"{name}_{n}", reset_less=True) for n in range(ROWS)]
            for name in ("waiting", "in_use")
        )
        with m.If(self.push):
            m.d.sync += [
                a.eq(b) for a, b in zip(waiting, [*waiting[1:], self.weights], strict=True)
            ]
        with m.If(self.swap):
            m.d.sync += [a.eq(b) for a, b in zip(in_use, waiting, strict=True)]

        inputs = delayed(m, self.inputs)
        totals = (self._packed_totals if self.packed else self._totals)(m, inputs, in_use)
        m.d.comb += [port.eq(total) for port, total in zip(self.totals, totals, strict=True)]
        return m

    def _totals(self, m: Module, inputs: Any, weights: list[Any]) -> list[Value]:
        """Multiplies bytes that are offset by 128, and takes the offset's share out of each sum.

        A signed byte would have to be wired to all 18 pins of an FPGA's multiplier, and an array
        of those is too crowded to route. An unsigned one needs 8.
        """
        values = [_offset(value) for value in inputs]
        all_values, totals = _sum(m, values), []
        for column in range(self.columns):
            factors = [_offset(row[column]) for row in weights]
            products = [delayed(m, a * b) for a, b in zip(values, factors, strict=True)]
            excess = delayed(m, all_values + _sum(m, factors) - ROWS * 128)
            totals.append(_sum(m, products) - excess.shift_left(7))
        return totals

    def _packed_totals(self, m: Module, inputs: Any, weights: list[Any]) -> list[Value]:
        rows = [self._packed_products(m, inputs[row], weights[row]) for row in range(ROWS)]
        return [_sum(m, list(column)) for column in zip(*rows, strict=True)]

    def _packed_products(self, m: Module, value: Value, weights: Any) -> list[Value]:
        """Two weights share one multiplier of 25 by 8 bits, such as a Xilinx DSP48."""
        products = []
        for column in range(0, self.columns, 2):
            pair = (weights[column + 1] << 16) + weights[column]
            both = delayed(m, pair[:25].as_signed() * value)
            # A negative low product has borrowed one from the high one.
            products += [both[:16].as_signed(), (both[16:32] + both[15])[:16].as_signed()]
        return products
