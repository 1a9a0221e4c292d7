"""A Verilog module as an Amaranth component, built from the cells that Yosys makes of it.

So all that works on Amaranth works on it: the rigs, the waves, the whole core and the FPGA.
What Verilog leaves undefined is 0 here, as is the first value of a register that has none.
"""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import amaranth
from amaranth import Cat, Const, Format, Module, Mux, ResetSignal, Signal, Value, signed
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Member

from coosca.errors import DesignError
from coosca.netlist.plain import NEEDS_RESET
from coosca.teach.verilog.faults import check_module, place_of
from coosca.teach.verilog.sources import Cells, read_module

_OF_ONE: dict[str, Callable[[Value], Value]] = {
    **dict.fromkeys(("$reduce_or", "$reduce_bool"), Value.any),
    "$reduce_and": Value.all,
    "$reduce_xor": Value.xor,
    "$reduce_xnor": lambda a: ~a.xor(),
    "$logic_not": lambda a: ~a.any(),
}
# Verilog widens the operands of these to the result first.
_WIDENING: dict[str, Callable[..., Value]] = {
    **dict.fromkeys(("$buf", "$pos"), lambda a: a),
    "$not": operator.invert,
    "$and": operator.and_,
    "$or": operator.or_,
    "$xor": operator.xor,
    "$xnor": lambda a, b: ~(a ^ b),
    "$neg": operator.neg,
    "$sub": operator.sub,
}
_OF_TWO: dict[str, Callable[[Value, Value], Value]] = {
    **{f"${name}": getattr(operator, name) for name in ("add", "mul", "lt", "le", "gt", "ge")},
    **dict.fromkeys(("$eq", "$eqx"), operator.eq),
    **dict.fromkeys(("$ne", "$nex"), operator.ne),
    "$logic_and": lambda a, b: a.any() & b.any(),
    "$logic_or": lambda a, b: a.any() | b.any(),
}
_SHIFTS = ("$shl", "$sshl", "$shr", "$sshr", "$shift", "$shiftx")
_FIELD = re.compile(r"\{\{|\}\}|\{(\d+):[<>=]([ 0]?)(\d*)(\w)([^}]*)\}")


class VerilogModule(wiring.Component):
    """The module that `file` is named after. It may have `clk` and `rst` as well as `ports`."""

    def __init__(self, file: Path, ports: Mapping[str, Member]) -> None:
        super().__init__(dict(ports))
        self.reset: Value = ResetSignal()
        with TemporaryDirectory(prefix="coosca-") as scratch:
            reading = read_module(file, Path(scratch))
            check_module(reading, ports)
            self._file = file.absolute()
            self._cells = reading.simplified()

    def elaborate(self, platform: Any) -> Module:
        members = self.signature.members
        inputs = {name: getattr(self, name) for name in members if members[name].flow == In}
        reset = Signal(name="", attrs={NEEDS_RESET: 1} if "rst" in self._cells["ports"] else {})
        builder = _Builder(self._file, self._cells, inputs | {"rst": reset})
        builder.m.d.comb += reset.eq(self.reset)
        for name in members:
            if name not in inputs:
                bits = self._cells["ports"][name]["bits"]
                builder.m.d.comb += getattr(self, name).eq(builder.value(bits))
        return builder.m


class _Builder:
    def __init__(self, file: Path, module: Cells, inputs: Mapping[str, Value]) -> None:
        self.m, self.file, self.reset = Module(), file, inputs["rst"]
        self.bits: dict[int, tuple[Value, int]] = {}
        for name in inputs.keys() & module["ports"].keys():
            self._define(module["ports"][name]["bits"], inputs[name])
        self.ones = {
            bit
            for wire in module["netnames"].values()
            for bit, level in zip(
                wire["bits"], wire["attributes"].get("init", "")[::-1], strict=False
            )
            if level == "1"
        }
        cells = [(cell, self._output(cell)) for cell in module["cells"].values()]
        for cell, output in cells:
            self._build(cell, output)
        for name, wire in module["netnames"].items():
            is_kept = any(bit in self.bits for bit in wire["bits"])
            if is_kept and not wire["hide_name"] and name not in module["ports"]:
                shown = Signal(len(wire["bits"]), name=re.sub(r"[^\w.]+", "_", name).strip("_"))
                self.m.d.comb += shown.eq(self.value(wire["bits"]))

    def value(self, bits: Sequence[Any]) -> Value:
        def run_of(item: tuple[int, Any]) -> object:
            source, place = self.bits.get(item[1], (None, item[0]))
            return id(source), place - item[0]

        parts: list[Value] = []
        for _, items in groupby(enumerate(bits), run_of):
            run = [bit for _, bit in items]
            if run[0] in self.bits:
                source, place = self.bits[run[0]]
                parts.append(source[place : place + len(run)])
            else:
                parts.append(Const(sum((bit == "1") << n for n, bit in enumerate(run)), len(run)))
        return Cat(parts)

    def _define(self, bits: Sequence[int], source: Value) -> None:
        self.bits |= {bit: (source, place) for place, bit in enumerate(bits)}

    def _output(self, cell: Any) -> Signal:
        links = cell["connections"]
        bits = links.get("Y") or links.get("Q") or links.get("RD_DATA") or []
        first = sum((bit in self.ones) << place for place, bit in enumerate(bits))
        output = Signal(len(bits), name="", init=first, reset_less=True)
        self._define(bits, output)
        return output

    def _build(self, cell: Any, output: Signal) -> None:
        kind, settings = cell["type"], cell["parameters"]
        port = {name: self.value(bits) for name, bits in cell["connections"].items()}
        name, _, line = (place_of(cell) or f"{self.file.name}:1").partition(":")
        output.src_loc = str(self.file.parent / name), int(line)
        if kind == "$dff":
            self.m.d.sync += output.eq(port["D"])
        elif kind == "$aldff":
            is_reset = port["ALOAD"] == _number(settings["ALOAD_POLARITY"])
            self.m.d.sync += output.eq(Mux(is_reset, port["AD"], port["D"]))
        elif kind == "$mem_v2":
            self._memory(settings, port, output)
        elif kind == "$print":
            self._print(settings, port)
        elif (result := _logic(kind, settings, port, len(output))) is not None:
            result.src_loc = output.src_loc  # type: ignore[attr-defined]
            self.m.d.comb += output.eq(result)
        else:
            what = "`**` of a signal" if kind == "$pow" else f"what Yosys calls {kind}"
            raise DesignError(f"{place_of(cell) or 'The Verilog'}: a lab cannot build {what}.")

    def _memory(self, settings: Any, port: Mapping[str, Value], output: Signal) -> None:
        """Yosys has made registers of any memory with more than one port to write."""
        width, depth, bits, first = (
            _number(settings[key]) for key in ("WIDTH", "SIZE", "ABITS", "OFFSET")
        )
        levels = settings["INIT"]
        init = [_number(levels[at : at + width]) for at in range(0, len(levels), width)][::-1]
        self.m.submodules += (rows := memory.Memory(shape=width, depth=depth, init=init))

        def row_of(address: Value) -> tuple[Value, Value | int]:
            row = (address - first).as_unsigned() if first else address
            return row, row < depth if depth < 1 << len(row) else 1

        for number in range(_number(settings["RD_PORTS"])):
            row, exists = row_of(port["RD_ADDR"].word_select(number, bits))
            read = rows.read_port(domain="comb")
            self.m.d.comb += read.addr.eq(row)
            self.m.d.comb += output.word_select(number, width).eq(Mux(exists, read.data, 0))
        if _number(settings["WR_PORTS"]):
            row, exists = row_of(port["WR_ADDR"])
            write = rows.write_port(granularity=1)
            self.m.d.comb += [write.addr.eq(row), write.data.eq(port["WR_DATA"])]
            self.m.d.comb += write.en.eq(Mux(exists, port["WR_EN"], 0))

    def _print(self, settings: Any, port: Mapping[str, Value]) -> None:
        values, taken = list[Value](), list[int]()

        def field(found: re.Match[str]) -> str:
            size, padding, width, base, flags = found.groups()
            if not size or not int(size):
                return "" if size else found[0]  # It is $time, or a brace.
            value = port["ARGS"][sum(taken) :][: int(size)]
            taken.append(len(value))
            if base in "cs":  # Verilog's strings begin at the top byte, and Amaranth's end there.
                values.append(Cat(_fitted(value[at:], 8) for at in range(0, len(value), 8)[::-1]))
                return "{:s}"
            values.append(value.as_signed() if base == "d" and "s" in flags else value)
            kind = {"h": "x", "H": "X"}.get(base, base if base in "bo" else "d")
            return f"{{:{padding.strip()}{width.lstrip('0')}{kind}}}"

        text = _FIELD.sub(field, settings["FORMAT"])
        domain = "sync" if _number(settings["TRG_ENABLE"]) else "comb"
        with self.m.If(port["EN"] & ~self.reset):
            # A check of the whole core replaces `amaranth.Print`, so it is looked up only now.
            self.m.d[domain] += amaranth.Print(Format(text, *values), end="")


def _logic(kind: str, settings: Any, port: Mapping[str, Value], width: int) -> Value | None:
    a, b = (
        port[name].as_signed()
        if _number(settings.get(f"{name}_SIGNED", "0")) and len(port[name])
        else port.get(name, Const(0))
        for name in "AB"
    )
    if kind in _OF_ONE:
        return _OF_ONE[kind](a)
    if kind in _WIDENING:
        return _WIDENING[kind](*(_fitted(each, width) for each in (a, b)[: 1 + ("B" in port)]))
    if kind in _OF_TWO:
        return _OF_TWO[kind](a, b)
    if kind in _SHIFTS:
        return _shifted(kind, a, b, width)
    match kind:
        case "$div" | "$mod":  # Verilog rounds towards zero, and Amaranth downwards.
            size = abs(a) // abs(b) if kind == "$div" else abs(a) % abs(b)
            is_negative = (a < 0) ^ (b < 0) if kind == "$div" else a < 0
            return Mux(is_negative, -size, size) if a.shape().signed else size
        case "$dlatch":  # One that ever closes has been refused.
            return port["D"]
        case "$mux":
            return Mux(port["S"], b, a)
        case "$bwmux":
            return b & port["S"] | a & ~port["S"]
        case "$bmux":
            return a.word_select(port["S"], width)
        case "$demux":
            return Cat(Mux(port["S"] == n, a, 0)[: len(a)] for n in range(width // len(a)))
        case "$pmux":  # One case holds at most.
            cases = [Mux(bit, b.word_select(n, width), 0) for n, bit in enumerate(port["S"])]
            return reduce(operator.or_, cases, Mux(port["S"].any(), 0, a))
    return None


def _shifted(kind: str, a: Value, amount: Value, width: int) -> Value:
    if kind == "$sshr":
        return a >> amount.as_unsigned()
    a = a.as_unsigned() if kind == "$shiftx" else _fitted(a, max(len(a), width))
    if kind in ("$shl", "$sshl"):
        return _shifted_left(a, amount.as_unsigned(), width)
    right = a >> amount.as_unsigned()
    if kind == "$shr" or not amount.shape().signed:
        return right
    return Mux(amount[-1], _shifted_left(a, (-amount).as_unsigned(), width), right)


def _shifted_left(a: Value, amount: Value, width: int) -> Value:
    """Amaranth makes room for the longest shift, which may be by four billion places."""
    needed = (width - 1).bit_length()
    return Mux(amount[needed:].any(), 0, (a << amount[:needed])[:width])


def _fitted(value: Value, width: int) -> Value:
    if len(value) >= width:
        return value[:width]
    top = value[-1] if value.shape() == signed(max(len(value), 1)) else Const(0, 1)
    return Cat(value, top.replicate(width - len(value)))


def _number(levels: str) -> int:
    return int(re.sub("[xz]", "0", levels) or "0", 2)
