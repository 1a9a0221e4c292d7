"""A netlist as Amaranth again, so that it can go into a SoC that no student's code has touched."""

import operator
from collections.abc import Callable
from typing import Any

from amaranth import Cat, Const, Module, Mux, ResetSignal, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from coosca.teach.netlist.cells import Bits, Cell, Netlist, each_bit

_OPERATORS: dict[str, Callable[..., Value]] = {
    **{"~": operator.invert, "neg": operator.neg, "m": Mux},
    **{"b": Value.any, "r|": Value.any, "r&": Value.all, "r^": Value.xor},
    **{"+": operator.add, "-": operator.sub, "*": operator.mul},
    **{"//": operator.floordiv, "%": operator.mod, "<<": operator.lshift, ">>": operator.rshift},
    **{"&": operator.and_, "|": operator.or_, "^": operator.xor},
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt},
    **{"<=": operator.le, ">=": operator.ge},
}


class Rebuilt(wiring.Component):
    """It has the netlist's pins, and runs in the domain `sync`."""

    def __init__(self, netlist: Netlist) -> None:
        self._netlist = netlist
        self.reset: Value = ResetSignal()
        self._inputs = [pin for pin in netlist.inputs if pin not in ("clk", "rst")]
        members = {pin: In(netlist.width(pin)) for pin in self._inputs}
        super().__init__(members | {pin: Out(netlist.width(pin)) for pin in netlist.outputs})

    def elaborate(self, platform: Any) -> Module:
        m, netlist = Module(), self._netlist
        self._outputs = [_output_of(cell) for cell in netlist.cells]
        memories = {
            index: memory.Memory(shape=cell.width, depth=len(cell.numbers), init=cell.numbers)
            for index, cell in enumerate(netlist.cells)
            if cell.operator == "memory"
        }
        m.submodules += memories.values()
        for cell, output in zip(netlist.cells, self._outputs, strict=True):
            inputs = [self._value(bits) for bits in cell.inputs]
            if cell.operator == "register":
                m.d.sync += output.eq(inputs[0])
            elif cell.operator == "read":
                read = memories[cell.numbers[0]].read_port(domain="comb")
                m.d.comb += [read.addr.eq(inputs[0]), output.eq(read.data)]
            elif cell.operator == "write":
                write = memories[cell.numbers[0]].write_port(granularity=1)
                m.d.comb += map(Value.eq, (write.addr, write.data, write.en), inputs)
            elif cell.operator == "assign":
                m.d.comb += output.eq(inputs[0])
                for when, value, start in zip(
                    inputs[1::2], inputs[2::2], cell.numbers, strict=True
                ):
                    with m.If(when):
                        m.d.comb += output[start:][: len(value)].eq(value)
            elif inputs:
                m.d.comb += output.eq(_logic(cell, inputs))
        m.d.comb += self._outputs[netlist.inputs["rst"]].eq(self.reset)
        m.d.comb += [
            self._outputs[netlist.inputs[pin]].eq(getattr(self, pin)) for pin in self._inputs
        ]
        m.d.comb += [
            getattr(self, pin).eq(self._value(bits)) for pin, bits in netlist.outputs.items()
        ]
        return m

    def _value(self, bits: Bits) -> Value:
        parts = (
            self._outputs[cell][start : start + width].replicate(times)
            for cell, start, width, times in bits
        )
        return Cat(parts)


def _output_of(cell: Cell) -> Any:
    if cell.operator == "constant":
        return Const(cell.numbers[0], cell.width)
    first = cell.numbers[0] if cell.operator == "register" else 0
    return Signal(cell.width, name="", init=first, reset_less=True)


def _logic(cell: Cell, inputs: list[Value]) -> Value:
    name, numbers = cell.operator, cell.numbers
    if name == "first":
        enable, holds = inputs
        return Cat(enable & holds[n] & ~holds[:n].any() for n in range(len(holds)))
    if name == "matches":
        pairs = zip(numbers[::2], numbers[1::2], strict=True)
        return Cat(inputs[0] & mask == pattern for mask, pattern in pairs).any()
    if name == "part":
        value = inputs[0].as_signed() if numbers[1] else inputs[0]
        return value >> (inputs[1] if numbers[0] == 1 else inputs[1] * numbers[0])
    if name[0] == "s":
        inputs = [inputs[0].as_signed(), inputs[1] if name == "s>>" else inputs[1].as_signed()]
    if name == "*":
        inputs = list(map(_narrowed, inputs, cell.inputs))
    return _OPERATORS[name.lstrip("us")](*inputs)


def _narrowed(value: Value, bits: Bits) -> Value:
    """Without the copies of its top bit, which would cost a multiplier much area."""
    each = each_bit(bits)
    while each[-2:-1] == each[-1:] != []:
        each.pop()
    return value[: len(each)].as_signed() if each else value
