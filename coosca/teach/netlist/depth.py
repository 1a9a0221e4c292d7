"""How many registers lie between two pins, which shows how deep a pipeline is."""

from collections import deque
from functools import cache

from coosca.teach.netlist.cells import Bit, Netlist, each_bit

_BIT_BY_BIT = ("~", "&", "|", "^", "register")


def registers_between(netlist: Netlist, input: str, output: str) -> float:
    """The fewest on any path, where a memory counts as one. With no path, infinity."""
    cells, seen = netlist.cells, set[Bit]()
    writes: dict[int, list[int]] = {}
    for index, cell in enumerate(cells):
        if cell.operator == "write":
            writes.setdefault(cell.numbers[0], []).append(index)

    @cache
    def inputs_of(index: int) -> list[list[Bit]]:
        return [each_bit(bits) for bits in cells[index].inputs]

    def sources(index: int, place: int) -> list[Bit]:
        """The place -1 stands for the whole cell."""
        cell, rows = cells[index], inputs_of(index)
        if place < 0:
            more = cell.numbers if cell.operator == "read" else writes.get(index, ())
            return [*(bit for row in rows for bit in row), *((each, -1) for each in more)]
        if cell.operator in _BIT_BY_BIT:
            return [bit for row in rows for bit in row[place : place + 1]]
        if cell.operator == "m":
            return [*rows[0], *(bit for row in rows[1:] for bit in row[place : place + 1])]
        if cell.operator != "assign":
            return [(index, -1)]
        found = rows[0][place : place + 1]
        for condition, row, start in zip(rows[1::2], rows[2::2], cell.numbers, strict=False):
            found += [*condition, row[place - start]] if 0 <= place - start < len(row) else []
        return found

    pending = deque((bit, 0) for bit in each_bit(netlist.outputs[output]))
    while pending:
        bit, count = pending.popleft()
        if bit[0] == netlist.inputs[input]:
            return count
        if bit not in seen:
            seen.add(bit)
            if cells[bit[0]].operator in ("register", "memory"):
                pending.extend((source, count + 1) for source in sources(*bit))
            else:
                pending.extendleft((source, count) for source in sources(*bit))
    return float("inf")
