"""Reads Amaranth's netlist (amaranth/hdl/_nir.py) into a graph of words."""

from collections.abc import Sequence
from functools import reduce
from itertools import groupby
from typing import Any

from amaranth.hdl import _nir

from coosca.netlist.flat.circuit import Circuit, Instance, Unsupported, Write
from coosca.netlist.flat.graph import WORD, Graph, Node
from coosca.netlist.flat.operators import apply_operator, match_pattern, select_part

_Case = tuple[int, int]  # a PriorityMatch, and which of its inputs
_Assignment = tuple[list[_Case], int, Sequence[int]]  # the cases around it, its start, its nets


def translate(netlist: Any) -> Circuit:
    return _Reader(netlist.cells).read()


def _columns(width: int) -> list[tuple[int, int]]:
    return [(low, min(WORD, width - low)) for low in range(0, width, WORD)]


class _Reader:
    def __init__(self, cells: list[Any]) -> None:
        self.cells, self.graph = cells, Graph()
        self.circuit = Circuit(self.graph)
        self._made: dict[int, Node | None] = {}

    def read(self) -> Circuit:
        top, circuit = self.cells[0], self.circuit
        circuit.inputs = {name: width for name, (_, width) in top.ports_i.items()}
        clock = top.ports_i["clk"][0]
        for index, cell in enumerate(self.cells):
            if hasattr(cell, "clk") and (cell.clk, cell.clk_edge) != (clock, "pos"):
                raise Unsupported("a second clock")
            if getattr(cell, "arst", 0):
                raise Unsupported("an asynchronous reset")
            if isinstance(cell, _nir.Instance):
                self._add_instance(index, cell, clock)
            elif isinstance(cell, _nir.FlipFlop):
                self._add_register(index, cell.init, self.value(cell.data))
            elif isinstance(cell, _nir.SyncReadPort):
                held = self.graph.mux(self.value([cell.en]), self._fresh(cell), self._output(index))
                self._add_register(index, 0, held)
            elif isinstance(cell, _nir.SyncWritePort):
                self._add_writes(cell)
            elif isinstance(cell, _nir.Memory):
                for low, width in _columns(cell.width):
                    words = [word >> low & (1 << width) - 1 for word in cell.init]
                    circuit.memories[f"m{index}_{low}"] = width, words
        circuit.outputs = {name: self.value(nets) for name, nets in top.ports_o.items()}
        return circuit

    def value(self, nets: Sequence[int]) -> Node:
        """A net is its cell's index above 16 bits of position. Nets 0 and 1 are constants."""
        parts, start = [], 0
        for end in range(1, len(nets) + 1):
            first = nets[start]
            if end < len(nets) and (nets[end] == nets[end - 1] + 1 if first > 1 else nets[end] < 2):
                continue
            if first < 2:
                bits = sum(bit << place for place, bit in enumerate(nets[start:end]))
                parts.append(self.graph.const(bits, end - start))
            else:
                parts.append(
                    self.graph.slice(self._output(first >> 16), first & 0xFFFF, end - start)
                )
            start = end
        return self.graph.cat(parts)

    def _output(self, index: int) -> Node:
        if index not in self._made:
            self._made[index] = None
            self._made[index] = self._make(index, self.cells[index])
        if (node := self._made[index]) is None:
            file, line = self.cells[index].src_loc
            raise Unsupported(f"a signal with bits that depend on its own others ({file}:{line})")
        return node

    def _make(self, index: int, cell: Any) -> Node:
        graph = self.graph
        match cell:
            case _nir.Top():
                ports = sorted((*place, name) for name, place in cell.ports_i.items())
                inputs = [graph.node("input", width, (), name) for _, width, name in ports]
                return graph.cat([graph.const(0b10, 2), *inputs])
            case _nir.FlipFlop() | _nir.SyncReadPort():
                bits = cell.width if isinstance(cell, _nir.SyncReadPort) else len(cell.data)
                return graph.cat(
                    graph.node("reg", w, (), f"r{index}_{n}") for n, w in _columns(bits)
                )
            case _nir.Instance():
                return graph.cat(word for port in self._wires(index).values() for word in port)
            case _nir.AsyncReadPort():
                return self._read_memory(cell)
            case _nir.Operator():
                return apply_operator(graph, cell.operator, *map(self.value, cell.inputs))
            case _nir.Part():
                return select_part(graph, cell, self.value(cell.value), self.value(cell.offset))
            case _nir.Matches():
                value, none = self.value(cell.value), graph.const(0, 1)
                tests = (match_pattern(graph, value, pattern) for pattern in cell.patterns)
                return reduce(lambda a, b: graph.binary("|", a, b), tests, none)
            case _nir.AssignmentList():
                assignments = [(self._cases(a.cond), a.start, a.value) for a in cell.assignments]
                return self._assign(self.value(cell.default), assignments, 0)
        raise Unsupported(f"a cell of the kind {type(cell).__name__}")

    def _cases(self, condition: int) -> list[_Case]:
        """The `If`s and `Case`s around an assignment, the outermost first."""
        if condition == 1:
            return []
        if not isinstance(switch := self.cells[condition >> 16], _nir.PriorityMatch):
            raise Unsupported("an assignment with no If or Switch around it")
        return [*self._cases(switch.en), (condition >> 16, condition & 0xFFFF)]

    def _assign(self, value: Node, assignments: list[_Assignment], depth: int) -> Node:
        graph = self.graph

        def switch_of(assignment: _Assignment) -> int | None:
            return assignment[0][depth][0] if depth < len(assignment[0]) else None

        for switch, group in groupby(assignments, switch_of):
            if switch is None:
                for _, start, nets in group:
                    value = _overwrite(graph, value, start, self.value(nets))
                continue
            by_case: dict[int, list[_Assignment]] = {}
            for assignment in group:
                by_case.setdefault(assignment[0][depth][1], []).append(assignment)
            before = value
            for case in reversed(range(max(by_case) + 1)):
                inside = self._assign(before, by_case.get(case, []), depth + 1)
                value = graph.mux(self.value([self.cells[switch].inputs[case]]), inside, value)
        return value

    def _add_register(self, index: int, init: int, following: Node) -> None:
        for low, width in _columns(following.width):
            register = self.graph.slice(self._output(index), low, width)
            first = init >> low & (1 << width) - 1
            self.circuit.registers[register] = first, self.graph.slice(following, low, width)

    def _wires(self, index: int) -> dict[str, list[Node]]:
        """The words on each output of an Instance."""
        return {
            port: [
                self.graph.node("wire", w, (), f"o{index}_{start + n}") for n, w in _columns(bits)
            ]
            for port, (start, bits) in self.cells[index].ports_o.items()
            if bits
        }

    def _add_instance(self, index: int, cell: Any, clock: int) -> None:
        clocks = [port for port, nets in cell.ports_i.items() if list(nets) == [clock]]
        data = {port: nets for port, nets in cell.ports_i.items() if nets and port not in clocks}
        inputs = {port: self.value(nets) for port, nets in data.items()}
        self.circuit.instances.append(Instance(cell, inputs, clocks, self._wires(index)))

    def _address(self, port: Any) -> Node:
        return self.graph.widen(self.value(port.addr), max(len(port.addr), 1))

    def _read_memory(self, port: Any) -> Node:
        address = self._address(port)
        return self.graph.cat(
            self.graph.node("read", width, (address,), f"m{port.memory}_{low}")
            for low, width in _columns(port.width)
        )

    def _fresh(self, port: Any) -> Node:
        """What a clocked port reads, with this cycle's writes if it is transparent to them."""
        graph, word = self.graph, self._read_memory(port)
        for write in (self.cells[index] for index in port.transparent_for):
            written = word
            for low, width, enable in self._lanes(write):
                new, old = self.value(write.data[low : low + width]), graph.slice(word, low, width)
                written = _overwrite(graph, written, low, graph.mux(enable, new, old))
            same = graph.binary("==", self._address(write), self._address(port))
            word = graph.mux(same, written, word)
        return word

    def _lanes(self, port: Any) -> list[tuple[int, int, Node]]:
        """The runs of bits that share an enable, and a column."""
        runs = groupby(range(len(port.en)), lambda bit: (port.en[bit], bit // WORD))
        return [(next(bits), 1 + len(list(bits)), self.value([key[0]])) for key, bits in runs]

    def _add_writes(self, port: Any) -> None:
        for low, width, enable in self._lanes(port):
            memory, data = f"m{port.memory}_{low - low % WORD}", port.data[low : low + width]
            write = Write(memory, low % WORD, enable, self._address(port), self.value(data))
            self.circuit.writes.append(write)


def _overwrite(graph: Graph, whole: Node, start: int, part: Node) -> Node:
    if start >= whole.width:
        return whole
    end = min(start + part.width, whole.width)
    below, above = graph.slice(whole, 0, start), graph.slice(whole, end, whole.width - end)
    return graph.cat([below, graph.slice(part, 0, end - start), above])
