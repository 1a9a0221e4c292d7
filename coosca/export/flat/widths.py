"""How many low bits of each cell are really used.

Amaranth makes the sum of two 64-bit values 65 bits wide, and a simulator pays dearly for bit 65.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from amaranth.hdl import _nir

LOW_BITS_SUFFICE = ("+", "-", "*", "&", "|", "^", "~")
"""For these, the low bits of the result depend only on the low bits of the operands."""


def used_widths(netlist: _nir.Netlist) -> dict[int, int]:
    """By cell index. A cell that nothing uses is left out."""
    widths: dict[int, int] = {}
    changed: set[int] = set()

    def use(nets: Iterable[int]) -> None:
        for net in nets:
            if net >= 2 and widths.get(net >> 16, 0) <= net & 0xFFFF:
                widths[net >> 16] = (net & 0xFFFF) + 1
                changed.add(net >> 16)

    for cell in netlist.cells:
        if isinstance(cell, _nir.Top | _nir.SyncWritePort):
            use(cell.input_nets())
    while changed:
        batch = sorted(changed, reverse=True)
        for index in batch:
            changed.discard(index)
            for nets in _inputs(netlist.cells[index], widths[index]):
                use(nets)
    return widths


def _inputs(cell: Any, width: int) -> Iterator[Iterable[int]]:
    if isinstance(cell, _nir.Operator) and cell.operator in (*LOW_BITS_SUFFICE, "m"):
        yield from (tuple(value)[:width] for value in cell.inputs)
    elif isinstance(cell, _nir.Operator) and cell.operator == "<<":
        yield from (tuple(cell.inputs[0])[:width], cell.inputs[1])
    elif isinstance(cell, _nir.AssignmentList):
        yield tuple(cell.default)[:width]
        for assignment in cell.assignments:
            yield [assignment.cond, *tuple(assignment.value)[: max(width - assignment.start, 0)]]
    elif isinstance(cell, _nir.FlipFlop):
        yield tuple(cell.data)[:width]
    else:
        yield cell.input_nets()
