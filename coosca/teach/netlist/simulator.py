"""Turns a netlist into a Python generator that takes one step for each clock cycle.

A lab's hardware is small and runs for some thousands of cycles, so this answers in less time
than a C++ compiler takes to start on it.
"""

from collections.abc import Generator, Iterable, Sequence
from typing import Any

from coosca.teach.checks import Wrong
from coosca.teach.netlist.cells import Bits, Cell, Netlist, width_of

Steps = Generator[tuple[int, ...], Sequence[int], None]
_STATE = ("constant", "input", "register", "memory")
_SETTLE_ROUNDS = 1024
_EXPRESSIONS = {
    "~": "~{0}",
    "neg": "-{0}",
    "b": "{0} != 0",
    "r|": "{0} != 0",
    "r^": "{0}.bit_count()",
    "m": "{1} if {0} else {2}",
    "first": "{1} & -{1} if {0} else 0",
    "//": "{0} // {1} if {1} else 0",
    "%": "{0} % {1} if {1} else 0",
}


def compile_steps(netlist: Netlist, watched: Sequence[Bits]) -> Steps:
    """Send it the inputs, in the netlist's order, and then whether the clock rises. It answers
    with the `watched` values as they are before that edge."""
    namespace: dict[str, Any] = {"Wrong": Wrong}
    exec(_Source(netlist, watched).text(), namespace)
    steps: Steps = namespace["steps"]()
    next(steps)
    return steps


class _Source:
    def __init__(self, netlist: Netlist, watched: Sequence[Bits]) -> None:
        self.netlist, self.cells, self.watched = netlist, netlist.cells, watched
        self.order: list[int] = []
        self.loops: set[int] = set()
        self._sort()

    def text(self) -> str:
        cells, order = self.cells, self.order
        start = [f"v{index} = {self._first_value(cells[index])}" for index in order]
        logic = [line for n in order if cells[n].operator not in _STATE for line in self._logic(n)]
        if self.loops:
            # One bit of a signal may feed another, as in a ripple-carry adder.
            state = _tuple(f"v{index}" for index in sorted(self.loops))
            settle = _indented([f"before = {state}", *logic, f"if before == {state}: break"])
            refusal = "else: raise Wrong('The hardware has a combinational loop.')"
            logic = [f"for _ in range({_SETTLE_ROUNDS}):", *settle, refusal]
        registers = [index for index in order if cells[index].operator == "register"]
        following = _tuple(self._fitted(cells[n].inputs[0], cells[n].width) for n in registers)
        cycle = [
            f"{_tuple([*(f'v{n}' for n in self.netlist.inputs.values()), 'rises'])} = yield shown",
            *logic,
            f"shown = {_tuple(map(self._value, self.watched))}",
            "if not rises: continue",
            *(self._write(cells[index]) for index in order if cells[index].operator == "write"),
            f"{_tuple(f'v{index}' for index in registers)} = {following}",
        ]
        body = [*start, "shown = ()", "while True:", *_indented(cycle)]
        return "\n".join(["def steps():", *_indented(body)])

    def _sort(self) -> None:
        """Puts each cell after its inputs, and leaves out those that nothing watched needs."""
        writes: dict[int, list[int]] = {}
        for index, cell in enumerate(self.cells):
            if cell.operator == "write":
                writes.setdefault(cell.numbers[0], []).append(index)
        roots = [part.cell for bits in self.watched for part in bits]
        finished: dict[int, bool] = {}
        while roots:
            stack = [(roots.pop(), False)]
            while stack:
                index, leaving = stack.pop()
                cell = self.cells[index]
                if leaving:
                    finished[index] = True
                    self.order.append(index)
                elif index not in finished:
                    finished[index] = False
                    stack.append((index, True))
                    sources = [part.cell for bits in cell.inputs for part in bits]
                    if cell.operator in _STATE:
                        roots += sources + writes.get(index, [])[::-1]
                    else:
                        sources += cell.numbers if cell.operator == "read" else ()
                        stack += [(source, False) for source in sources]
                elif not finished[index]:
                    self.loops.add(index)

    def _first_value(self, cell: Cell) -> str:
        values = [f"{number & _mask(cell.width):#x}" for number in cell.numbers]
        if cell.operator == "memory":
            return f"[{', '.join(values)}]"
        return values[0] if cell.operator in ("constant", "register") else "0"

    def _logic(self, index: int) -> list[str]:
        cell = self.cells[index]
        if cell.operator == "write":
            return []
        if cell.operator != "assign":
            return [f"v{index} = ({self._expression(cell)}) & {_mask(cell.width):#x}"]
        default, *steps = cell.inputs
        lines = [f"new = {self._fitted(default, cell.width)}"]
        for condition, bits, start in zip(steps[::2], steps[1::2], cell.numbers, strict=True):
            start = min(start, cell.width)
            width = min(width_of(bits), cell.width - start)
            value = self._fitted(bits, width)
            if width < cell.width:
                value = f"new & {~(_mask(width) << start):#x} | {value} << {start}"
            lines.append(f"if {self._value(condition)}: new = {value}")
        return [*lines, f"v{index} = new"]

    def _expression(self, cell: Cell) -> str:
        operator, numbers = cell.operator, cell.numbers
        values = [self._value(bits) for bits in cell.inputs]
        if operator[0] == "s" or (operator == "part" and numbers[1]):
            for n in range(1 if operator in ("s>>", "part") else 2):
                sign = 1 << width_of(cell.inputs[n]) >> 1
                values[n] = f"(({values[n]} ^ {sign:#x}) - {sign:#x})"
        operator = operator.lstrip("us")
        if operator == "part":
            return f"{values[0]} >> {values[1]} * {numbers[0]}"
        if operator == "matches":
            pairs = zip(numbers[::2], numbers[1::2], strict=True)
            return " or ".join(f"{values[0]} & {m:#x} == {p:#x}" for m, p in pairs) or "0"
        if operator == "read":
            depth = len(self.cells[numbers[0]].numbers)
            return f"v{numbers[0]}[{values[0]}] if {values[0]} < {depth} else 0"
        if operator == "r&":
            return f"{values[0]} == {_mask(width_of(cell.inputs[0])):#x}"
        if operator == "<<":
            return f"{values[0]} << min({values[1]}, {cell.width})"
        return _EXPRESSIONS.get(operator, f"{{0}} {operator} {{1}}").format(*values)

    def _write(self, cell: Cell) -> str:
        address, data = map(self._value, cell.inputs[:2])
        enable, memory = self._fitted(cell.inputs[2], cell.width), cell.numbers[0]
        row, depth = f"v{memory}[{address}]", len(self.cells[memory].numbers)
        return f"if {enable} and {address} < {depth}: {row} ^= ({row} ^ {data}) & {enable}"

    def _fitted(self, bits: Bits, width: int) -> str:
        value = self._value(bits)
        return value if width_of(bits) <= width else f"({value} & {_mask(width):#x})"

    def _value(self, bits: Bits) -> str:
        terms, constant, place = [], 0, 0
        for index, start, width, times in bits:
            cell, copies = self.cells[index], _mask(times) << place
            if cell.operator == "constant":
                constant |= (cell.numbers[0] >> start & _mask(width)) * copies
            else:
                term = f"v{index} >> {start}" if start else f"v{index}"
                term += f" & {_mask(width):#x}" if start + width < cell.width else ""
                terms.append(term if copies == 1 else f"({term}) * {copies:#x}")
            place += width * times
        return f"({' | '.join([*terms, hex(constant)] if constant or not terms else terms)})"


def _mask(width: int) -> int:
    return (1 << width) - 1


def _tuple(items: Iterable[str]) -> str:
    return f"({''.join(f'{item}, ' for item in items)})"


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]
