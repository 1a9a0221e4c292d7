"""Turns the cells of Amaranth's netlist into Verilog wires, registers and memories.

Verilog text refers to a wire by a mark, because its name depends on the module that it is used in.
Both sides of every operator have the same width, so Verilog's rules for widening never apply.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Any

from amaranth.hdl import _nir

from coosca.netlist.named.widths import needed_widths
from coosca.netlist.syntax import instantiation

MARK = re.compile("\0(\\d+)\0")
_ZERO, _ONE = "1'h0", "1'h1"
_REDUCTIONS = {"b": "|", "r|": "|", "r&": "&", "r^": "^"}
_ORDERINGS = {"<": int.__lt__, "<=": int.__le__, ">": int.__gt__, ">=": int.__ge__}


@dataclass(eq=False)
class Wire:
    number: int
    module: int
    width: int
    expression: str | None = None
    """None for an input, a register or a memory."""
    statements: list[str] = field(default_factory=list)
    """Those that drive a register or a memory."""
    init: int | None = None
    memory: Any = None
    instance: str | None = None
    """Its name, if this is no wire but an Instance, which its one statement makes."""
    attributes: Mapping[str, Any] = field(default_factory=dict)
    needs_name: bool = False
    """Verilog can select bits only from a name, not from an expression."""

    @property
    def mark(self) -> str:
        return f"\0{self.number}\0"


class Wires:
    def __init__(self, netlist: _nir.Netlist) -> None:
        self.all: list[Wire] = []
        self._cells = netlist.cells
        self._widths = needed_widths(netlist)
        self._places: dict[int, tuple[Wire, int]] = {}
        self._pending: list[tuple[Wire, int, int]] = []
        self._memories: dict[int, Wire] = {}
        self.inputs = {}
        for name, (start, width) in netlist.top.ports_i.items():
            self.inputs[name] = self._add(0, width, start)
        instances = {n: c for n, c in enumerate(netlist.cells) if isinstance(c, _nir.Instance)}
        # All their outputs come first, as one instance may feed another.
        outputs = {index: self._instance_outputs(index, cell) for index, cell in instances.items()}
        for index, cell in instances.items():
            wiring = {port: self.text(nets) for port, nets in cell.ports_i.items() if nets}
            made = self._add(cell.module_idx, 0)
            made.instance = cell.name
            made.statements = [instantiation(cell, made.mark, wiring | outputs[index])]

    def whole(self, nets: Sequence[int]) -> Wire | None:
        """The wire that is exactly these nets, if there is one."""
        found = MARK.fullmatch(self.text(nets))
        return self.all[int(found[1])] if found else None

    def text(self, nets: Sequence[int]) -> str:
        parts, at = [], 0
        while at < len(nets):
            end = at + 1
            if nets[at] < 2:
                while end < len(nets) and nets[end] < 2:
                    end += 1
                parts.append(f"{end - at}'h{_number(nets[at:end]):x}")
            else:
                wire, low = self._place(nets[at])
                while end < len(nets) and nets[end] == nets[at]:
                    end += 1
                if end - at > 1:
                    parts.append(f"{{{end - at}{{{self._select(wire, low, 1)}}}}}")
                else:
                    last = min(len(nets), at + wire.width - low)
                    while end < last and nets[end] == nets[at] + end - at:
                        end += 1
                    parts.append(self._select(wire, low, end - at))
            at = end
        return parts[0] if len(parts) == 1 else f"{{{', '.join(reversed(parts))}}}"

    def finish(self) -> None:
        """Work out what drives each wire that has been mentioned."""
        while self._pending:
            wire, index, bit = self._pending.pop()
            cell = self._cells[index]
            match cell:
                case _nir.Operator():
                    wire.expression = self._operator(cell, wire.width)
                case _nir.Part():
                    wire.expression = self._part(cell, wire.width)
                case _nir.Matches():
                    wire.expression = self._matches(cell)
                case _nir.PriorityMatch():
                    wire.expression = self._branch_taken(cell, bit)
                case _nir.AssignmentList():
                    wire.expression = self._assignments(cell)
                case _nir.AsyncReadPort():
                    wire.expression = self._row(cell)
                case _nir.SyncReadPort():
                    wire.init, wire.statements = 0, self._clocked(cell, self._read(wire, cell))
                case _nir.FlipFlop():
                    wire.init, wire.attributes = cell.init, cell.attributes
                    wire.statements = self._register(wire, cell, index)

    def _instance_outputs(self, index: int, cell: Any) -> dict[str, str]:
        return {
            port: self._add(cell.module_idx, width, (index << 16) + start).mark
            for port, (start, width) in cell.ports_o.items()
            if width
        }

    def _add(self, module: int, width: int, first_net: int | None = None) -> Wire:
        wire = Wire(len(self.all), module, width)
        self.all.append(wire)
        if first_net is not None:
            self._places.update({first_net + bit: (wire, bit) for bit in range(width)})
        return wire

    def _place(self, net: int) -> tuple[Wire, int]:
        if net not in self._places:
            index, bit = divmod(net, 1 << 16)
            cell = self._cells[index]
            if isinstance(cell, _nir.PriorityMatch):
                wire = self._add(cell.module_idx, 1, net)
            else:
                wire = self._add(cell.module_idx, self._widths[index], net - bit)
            self._pending.append((wire, index, bit))
        return self._places[net]

    def _select(self, wire: Wire, low: int, width: int) -> str:
        if width == wire.width:
            return wire.mark
        wire.needs_name = True
        return f"{wire.mark}[{low}]" if width == 1 else f"{wire.mark}[{low + width - 1}:{low}]"

    def _operator(self, cell: Any, width: int) -> str:
        operator, inputs = cell.operator, cell.inputs
        symbol, signed = operator.lstrip("us"), operator[0] == "s"
        if operator in _REDUCTIONS:
            if not inputs[0]:
                return _ONE if operator == "r&" else _ZERO
            return f"{_REDUCTIONS[operator]}{self.text(inputs[0])}"
        if operator == "m":
            select, yes, no = (self.text(value[:width]) for value in inputs)
            return f"{select} ? {yes} : {no}"
        if symbol in ("<<", ">>"):
            value, amount = self.text(inputs[0][:width]), self.text(inputs[1] or [0])
            if signed:
                return f"$unsigned($signed({value}) >>> {amount})"
            return f"{value} {symbol} {amount}"
        if symbol in ("//", "%"):
            return self._division(symbol, signed, *inputs)
        if symbol in ("==", "!=", *_ORDERINGS):
            return self._comparison(symbol, signed, *inputs)
        operands = [self.text(value[:width]) for value in inputs]
        return f" {symbol} ".join(operands) if len(operands) == 2 else symbol + operands[0]

    def _division(self, symbol: str, signed: bool, a: Sequence[int], b: Sequence[int]) -> str:
        """Amaranth rounds down where Verilog rounds towards zero, and makes x / 0 zero."""
        x, y, zero = self.text(a), self.text(b), f"{len(a)}'h0"
        if not signed:
            return f"{y} == {zero} ? {zero} : {x} {symbol[0]} {y}"
        quotient, rest = (f"$unsigned($signed({x}) {each} $signed({y}))" for each in "/%")
        rounded_up = f"{rest} != {zero} && {self.text(a[-1:])} != {self.text(b[-1:])}"
        plain, mend = (quotient, f"~{zero}") if symbol == "//" else (rest, y)
        return f"{y} == {zero} ? {zero} : {plain} + ({rounded_up} ? {mend} : {zero})"

    def _comparison(self, symbol: str, signed: bool, a: Sequence[int], b: Sequence[int]) -> str:
        while not signed and a and a[-1] == b[-1]:
            a, b = a[:-1], b[:-1]
        if not a:
            return _ONE if symbol in ("==", "<=", ">=") else _ZERO
        if signed:
            return f"$signed({self.text(a)}) {symbol} $signed({self.text(b)})"
        if order := _ORDERINGS.get(symbol):
            outcomes = {order(x, y) for x in _extremes(a) for y in _extremes(b)}
            if len(outcomes) == 1:  # Linters warn of a comparison that never changes.
                return _ONE if outcomes.pop() else _ZERO
        return f"{self.text(a)} {symbol} {self.text(b)}"

    def _part(self, cell: Any, width: int) -> str:
        fill = cell.value[-1] if cell.value_signed and cell.value else 0
        value = self.text([*cell.value, *[fill] * (width - len(cell.value))])
        amount = self.text(cell.offset or [0])
        if cell.stride > 1 and cell.offset:
            spare = cell.stride.bit_length()
            amount = f"({{{spare}'h0, {amount}}} * {len(cell.offset) + spare}'d{cell.stride})"
        return f"$unsigned($signed({value}) >>> {amount})" if fill else f"{value} >> {amount}"

    def _matches(self, cell: Any) -> str:
        tests = []
        for pattern in cell.patterns:
            cared = [pair for pair in zip(cell.value, pattern[::-1], strict=True) if pair[1] != "-"]
            if not cared:
                return _ONE
            value = self.text([net for net, _ in cared])
            wanted = self.text([int(digit) for _, digit in cared])
            tests.append(value if wanted == _ONE else f"{value} == {wanted}")
        return " || ".join(tests) or _ZERO

    def _branch_taken(self, cell: Any, branch: int) -> str:
        """A branch of an If or a Switch is taken if it matches, and no earlier one does."""
        own = cell.inputs[branch]
        earlier = [net for net in cell.inputs[:branch] if not self._exclusive(net, own)]
        terms = [self.text([net]) for net in (cell.en, own) if net != 1]
        return " & ".join(terms + [f"~{self.text([net])}" for net in earlier]) or _ONE

    def _exclusive(self, first: int, second: int) -> bool:
        a, b = self._cells[first >> 16], self._cells[second >> 16]
        if not (isinstance(a, _nir.Matches) and isinstance(b, _nir.Matches) and a.value == b.value):
            return False
        pairs = ((one, other) for one in a.patterns for other in b.patterns)
        return all({("0", "1"), ("1", "0")} & set(zip(*pair, strict=True)) for pair in pairs)

    def _assignments(self, cell: Any) -> str:
        """Each run of bits takes its last assignment whose condition holds."""
        width, pieces = len(cell.default), []
        spans = [(each.start, each.start + len(each.value), each) for each in cell.assignments]
        cuts = sorted({0, width, *(min(cut, width) for span in spans for cut in span[:2])})
        for low, high in pairwise(cuts):
            choices, otherwise = [], cell.default[low:high]
            for start, end, each in reversed(spans):
                if start <= low < end:
                    value = each.value[low - start : high - start]
                    if each.cond == 1:
                        otherwise = value
                        break
                    choices.append(f"{self.text([each.cond])} ? {self.text(value)} :\n      ")
            pieces.append("".join(choices) + self.text(otherwise))
        return pieces[0] if len(pieces) == 1 else f"{{{', '.join(reversed(pieces))}}}"

    def _register(self, wire: Wire, cell: Any, index: int) -> list[str]:
        updates = self._updates(wire, cell, index)
        if cell.arst < 2:
            return [] if cell.arst else self._clocked(cell, updates)
        self._place(cell.arst)[0].needs_name = True
        reset, first = self.text([cell.arst]), f"{wire.width}'h{cell.init % (1 << wire.width):x}"
        body = [f"if ({reset}) {wire.mark} <= {first};", "else begin"]
        return self._clocked(cell, [*body, *(f"  {each}" for each in updates), "end"], reset)

    def _updates(self, wire: Wire, cell: Any, index: int) -> Iterator[str]:
        source, data = self._cells[index - 1], cell.data
        assignments: Sequence[Any] = ()
        if isinstance(source, _nir.AssignmentList):
            first = index - 1 << 16
            if data == tuple(range(first, first + len(source.default))):
                data, assignments = source.default, source.assignments
        if (default := self.text(data)) != wire.mark:
            yield f"{wire.mark} <= {default};"
        for each in assignments:
            if value := each.value[: max(wire.width - each.start, 0)]:
                target = self._select(wire, each.start, len(value))
                yield self._when(each.cond, f"{target} <= {self.text(value)};")

    def _when(self, condition: int, statement: str) -> str:
        return statement if condition == 1 else f"if ({self.text([condition])}) {statement}"

    def _clocked(self, cell: Any, statements: Iterable[str], reset: str = "") -> list[str]:
        if cell.clk >= 2:
            self._place(cell.clk)[0].needs_name = True
        edge = f"{cell.clk_edge}edge {self.text([cell.clk])}" + (reset and f" or posedge {reset}")
        body = "".join(f"    {statement}\n" for statement in statements)
        return [f"always @({edge}) begin\n{body}  end"] if body else []

    def _row(self, port: Any) -> str:
        if port.memory not in self._memories:
            cell = self._cells[port.memory]
            memory = self._memories[port.memory] = self._add(cell.module_idx, cell.width)
            memory.memory, memory.attributes = cell, cell.attributes
            writes = (c for c in self._cells if isinstance(c, _nir.SyncWritePort))
            ports = [write for write in writes if write.memory == port.memory]
            for _, group in groupby(ports, key=lambda write: (write.clk, write.clk_edge)):
                together = list(group)
                lines = [line for w in together for line in self._writes(w, self._row(w), "")]
                memory.statements += self._clocked(together[0], lines)
        if address := self.whole(port.addr or [0]):
            address.needs_name = True  # Icarus would keep the carry of a sum between the brackets.
        return f"{self._memories[port.memory].mark}[{self.text(port.addr or [0])}]"

    def _writes(self, port: Any, target: str, guard: str) -> Iterator[str]:
        low = 0
        for enable, run in groupby(port.en):
            high = low + len(list(run))
            bits = "" if high - low == len(port.data) else f"[{high - 1}:{low}]"
            yield guard + self._when(enable, f"{target}{bits} <= {self.text(port.data[low:high])};")
            low = high

    def _read(self, wire: Wire, port: Any) -> Iterator[str]:
        yield self._when(port.en, f"{wire.mark} <= {self._row(port)};")
        for write in (self._cells[index] for index in port.transparent_for):
            same_row = self._comparison("==", False, port.addr, write.addr)
            yield from self._writes(write, wire.mark, self._when(port.en, f"if ({same_row}) "))


def _number(bits: Sequence[int]) -> int:
    return sum(int(bit) << place for place, bit in enumerate(bits))


def _extremes(nets: Sequence[int]) -> list[int]:
    return [_number([unknown if net >= 2 else net for net in nets]) for unknown in (0, 1)]
