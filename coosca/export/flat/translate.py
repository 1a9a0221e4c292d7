"""Turns Amaranth's netlist into expressions for the outputs and the next state.

Every input must go straight into a flip-flop. That flip-flop is moved to the outputs: a clock
edge then gives the outputs for the inputs that it sees, just as it did before.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from amaranth.hdl import _nir

from coosca.export.flat.graph import Bit, Graph, Node
from coosca.export.flat.operators import WORD, operate
from coosca.export.flat.widths import LOW_BITS_SUFFICE, used_widths

_SUPPORTED = (
    *(_nir.Top, _nir.Operator, _nir.Part, _nir.Matches, _nir.PriorityMatch, _nir.AssignmentList),
    *(_nir.FlipFlop, _nir.Memory, _nir.SyncWritePort, _nir.AsyncReadPort, _nir.SyncReadPort),
)


class Unsupported(Exception):
    """The design has something that only ordinary Verilog can express."""


@dataclass(eq=False)
class Register:
    node: Node
    init: int
    next: Node


@dataclass(eq=False)
class Write:
    memory: str
    enable: Node
    address: Node
    low: int
    data: Node


Path = tuple[tuple[int, int], ...]
"""The cases that an assignment is inside, outermost first: a PriorityMatch and a case of it."""


class Translation:
    def __init__(self, netlist: _nir.Netlist) -> None:
        self.graph, self._cells = Graph(), netlist.cells
        self.inputs = {name: width for name, (_, width) in netlist.top.ports_i.items()}
        self._input_bits = {
            start + n: (self.graph.node("state", width, detail=name), n)
            for name, (start, width) in netlist.top.ports_i.items()
            for n in range(width)
        }
        for cell in self._cells:
            self._check(cell, clock=netlist.top.ports_i["clk"][0])
        self._widths = used_widths(netlist)
        self._bits: dict[int, list[Bit] | None] = {}
        self._pending: list[int] = []
        self.registers: list[Register] = []
        self.memories: dict[str, tuple[int, Sequence[int]]] = {}
        """The width and first contents of each. A wide memory is split into several."""
        self.writes: list[Write] = []

        self.outputs = {name: self._word(nets) for name, nets in netlist.top.ports_o.items()}
        for cell in self._cells:
            if isinstance(cell, _nir.SyncWritePort):
                self._write_port(cell)
        while self._pending:
            self._next_state(self._pending.pop())

    def _check(self, cell: Any, clock: int) -> None:
        if not isinstance(cell, _SUPPORTED):
            raise Unsupported(f"a {type(cell).__name__} cell")
        if hasattr(cell, "clk") and (cell.clk, cell.clk_edge) != (clock, "pos"):
            raise Unsupported("a second clock")
        if getattr(cell, "arst", 0) != 0:
            raise Unsupported("an asynchronous reset")

    def _value(self, nets: Iterable[int]) -> list[Bit]:
        return [int(net) if net < 2 else self._bit(net >> 16, net & 0xFFFF) for net in nets]

    def _word(self, nets: Iterable[int]) -> Node:
        return self.graph.pack(self._value(nets))

    def _bit(self, index: int, bit: int) -> Bit:
        bits = self._bits.get(index)
        if bits is not None:
            return bits[bit]
        cell = self._cells[index]
        if isinstance(cell, _nir.PriorityMatch):
            return self._case(cell, bit)
        if index in self._bits:
            raise Unsupported("a value whose bits depend on one another")
        self._bits[index] = None
        bits = self._bits[index] = self._translate(index, cell, self._widths[index])
        return bits[bit]

    def _translate(self, index: int, cell: Any, width: int) -> list[Bit]:
        if isinstance(cell, _nir.Operator):
            inputs = [tuple(value) for value in cell.inputs]
            if cell.operator in (*LOW_BITS_SUFFICE, "m"):
                inputs = [value[:width] for value in inputs]
            elif cell.operator == "<<":
                inputs[0] = inputs[0][:width]
            return operate(self.graph, cell.operator, list(map(self._value, inputs)), width)
        if isinstance(cell, _nir.AssignmentList):
            pieces = (self._assigned(cell, *ends) for ends in _pieces(cell, width))
            return [bit for piece in pieces for bit in self.graph.bits(piece)]
        if isinstance(cell, _nir.Matches):
            return self.graph.bits(self._matches(cell))
        if isinstance(cell, _nir.Part):
            return self._part(cell)
        if isinstance(cell, _nir.AsyncReadPort):
            return self._read(cell)
        if isinstance(cell, _nir.Top):
            raise Unsupported("logic on an input")
        if isinstance(cell, _nir.FlipFlop) and all(n in self._input_bits for n in cell.data):
            return [self._input_bits[net] for net in cell.data]
        self._pending.append(index)
        return [bit for _, node in self._state(index) for bit in self.graph.bits(node)]

    def _state(self, index: int) -> list[tuple[int, Node]]:
        """A register in pieces that are assigned whole, each with its lowest bit."""
        cell, source = self._cells[index], None
        if isinstance(cell, _nir.FlipFlop) and cell.data[0] >= 2:
            source = self._cells[cell.data[0] >> 16]
        return [
            (low, self.graph.node("state", high - low, detail=f"r{index}_{low}"))
            for low, high in _pieces(source, self._widths[index])
        ]

    def _next_state(self, index: int) -> None:
        cell, graph = self._cells[index], self.graph
        if isinstance(cell, _nir.FlipFlop):
            data, enable, init = self._value(tuple(cell.data)[: self._widths[index]]), 1, cell.init
        else:
            data, enable, init = self._read(cell), cell.en, 0
        for low, node in self._state(index):
            value = graph.mux(self._word([enable]), graph.pack(data[low : low + node.width]), node)
            self.registers.append(Register(node, init >> low & (1 << node.width) - 1, value))

    def _case(self, cell: Any, bit: int) -> Bit:
        active = self.graph.bitwise("&", self._word([cell.en]), self._word([cell.inputs[bit]]))
        for earlier in tuple(cell.inputs)[:bit]:
            active = self.graph.bitwise("&", active, self.graph.invert(self._word([earlier])))
        return self.graph.bits(active)[0]

    def _matches(self, cell: Any) -> Node:
        graph, bits, result = self.graph, self._value(cell.value), self.graph.zero
        for pattern in cell.patterns:
            cared = [(n, int(digit)) for n, digit in enumerate(reversed(pattern)) if digit != "-"]
            if len(cared) > 1:
                mask = graph.const(sum(1 << n for n, _ in cared), len(bits))
                match = graph.const(sum(digit << n for n, digit in cared), len(bits))
                term = graph.node("==", 1, graph.bitwise("&", graph.pack(bits), mask), match)
            else:
                term = graph.pack([bits[cared[0][0]]]) if cared else graph.one
                term = graph.invert(term) if cared and not cared[0][1] else term
            result = graph.bitwise("|", result, term)
        return result

    def _part(self, cell: Any) -> list[Bit]:
        graph, bits, offset = self.graph, self._value(cell.value), self._value(cell.offset)
        fill = bits[-1] if cell.value_signed and bits else 0
        bits += [fill] * max(cell.width - len(bits), 0)
        if not offset:
            return bits
        room = len(offset) + cell.stride.bit_length()
        amount = graph.pack(offset + [0] * (room - len(offset)))
        amount = graph.node("*", room, amount, graph.const(cell.stride, room))
        shift = "s>>" if cell.value_signed else "u>>"
        return graph.bits(graph.node(shift, len(bits), graph.pack(bits), amount))

    def _path(self, condition: int) -> Path:
        if condition == 1:
            return ()
        cell = self._cells[condition >> 16] if condition >= 2 else None
        if not isinstance(cell, _nir.PriorityMatch):
            raise Unsupported("an assignment outside a case")
        assert cell
        return (*self._path(cell.en), (condition >> 16, condition & 0xFFFF))

    def _assigned(self, cell: Any, low: int, high: int) -> Node:
        assignments = [
            (self._path(each.cond), tuple(each.value)[low - each.start : high - each.start])
            for each in cell.assignments
            if each.start <= low < each.start + len(each.value)
        ]
        return self._decide(assignments, self._word(tuple(cell.default)[low:high]))

    def _decide(self, assignments: list[tuple[Path, tuple[int, ...]]], value: Node) -> Node:
        """What `value` becomes after the assignments, as a tree of multiplexers."""
        for switch, group in groupby(assignments, key=lambda each: each[0] and each[0][0][0]):
            cases: dict[int, list[tuple[Path, tuple[int, ...]]]] = {}
            for path, nets in group:
                if path:
                    cases.setdefault(path[0][1], []).append((path[1:], nets))
                else:
                    value = self._word(nets)
            before = value
            for case in range(max(cases, default=-1), -1, -1):
                chosen = self._decide(cases.get(case, []), before)
                value = self.graph.mux(
                    self._word([self._cells[switch].inputs[case]]), chosen, value
                )
        return value

    def _banks(self, index: int) -> list[tuple[str, int, int]]:
        memory = self._cells[index]
        banks = [(f"m{index}_{low}", low, high) for low, high in _pieces(None, memory.width)]
        for name, low, high in banks:
            if name not in self.memories:
                mask = (1 << high - low) - 1
                self.memories[name] = (high - low, [word >> low & mask for word in memory.init])
        return banks

    def _read(self, port: Any) -> list[Bit]:
        graph, address = self.graph, self._word(port.addr or [0])
        words = [
            graph.node("read", high - low, address, detail=name)
            for name, low, high in self._banks(port.memory)
        ]
        bits = [bit for word in words for bit in graph.bits(word)]
        for index in getattr(port, "transparent_for", ()):
            write = self._cells[index]
            same = graph.node("==", 1, address, self._word(write.addr or [0]))
            for low, high in _enable_runs(write, 0, len(bits)):
                written = graph.bitwise("&", same, self._word([write.en[low]]))
                new, old = self._word(tuple(write.data)[low:high]), graph.pack(bits[low:high])
                bits[low:high] = graph.bits(graph.mux(written, new, old))
        return bits

    def _write_port(self, port: Any) -> None:
        for name, bottom, top in self._banks(port.memory):
            for low, high in _enable_runs(port, bottom, top):
                enable, address = self._word([port.en[low]]), self._word(port.addr or [0])
                data = self._word(tuple(port.data)[low:high])
                self.writes.append(Write(name, enable, address, low - bottom, data))


def _pieces(cell: Any, width: int) -> list[tuple[int, int]]:
    """Cuts `width` bits where an assignment of `cell` begins or ends, and into machine words."""
    cuts = {0, width}
    for each in cell.assignments if isinstance(cell, _nir.AssignmentList) else ():
        cuts |= {each.start, each.start + len(each.value)}
    spans = pairwise(sorted(cut for cut in cuts if cut <= width))
    return [(at, min(at + WORD, high)) for low, high in spans for at in range(low, high, WORD)]


def _enable_runs(port: Any, bottom: int, top: int) -> list[tuple[int, int]]:
    enables = tuple(port.en)
    cuts = [n for n in range(bottom + 1, top) if enables[n] != enables[n - 1]]
    return list(pairwise([bottom, *cuts, top]))
