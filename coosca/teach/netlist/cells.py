"""The flat netlist that leaves the first sandbox. It is plain numbers, so it can hold no code.

A cell has an operator, a width, some inputs and some numbers. An input is a row of slices of
other cells' outputs, lowest bits first. `Netlist.read` trusts nothing in what it is given.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from coosca.teach.checks import Wrong

FORMAT = 1
MOST_CELLS, WIDEST, MOST_STORED_BITS = 100_000, 1 << 16, 1 << 24

OPERATORS = {
    *("~", "neg", "b", "r|", "r&", "r^", "m", "+", "-", "*", "&", "|", "^", "<<", "==", "!="),
    *(sign + name for sign in "us" for name in ("//", "%", ">>", "<", ">", "<=", ">=")),
    "constant",  # numbers: the value
    "input",
    "register",  # inputs: the next value. numbers: the first value
    "memory",  # its width is that of a row. numbers: each row's first value
    "read",  # inputs: the address. numbers: the memory
    "write",  # inputs: the address, the data, an enable for each bit. numbers: the memory
    "part",  # inputs: the value, the offset. numbers: the stride, whether the value is signed
    "matches",  # inputs: the value. numbers: pairs of a mask and a pattern
    "first",  # inputs: an enable, conditions. Keeps the lowest condition that holds.
    "assign",  # inputs: a default, pairs of a condition and a value. numbers: where each goes
}


class Slice(NamedTuple):
    cell: int
    start: int
    width: int
    times: int
    """A single bit may be repeated, as in sign extension."""


Bits = tuple[Slice, ...]
Bit = tuple[int, int]
"""A cell, and a place in its output."""


def width_of(bits: Bits) -> int:
    return sum(part.width * part.times for part in bits)


def each_bit(bits: Bits) -> list[Bit]:
    rows = ([(part.cell, part.start + n) for n in range(part.width)] * part.times for part in bits)
    return [bit for row in rows for bit in row]


class Cell(NamedTuple):
    operator: str
    width: int
    inputs: tuple[Bits, ...]
    numbers: tuple[int, ...]


class Formatted(NamedTuple):
    bits: Bits
    is_signed: bool
    style: str
    """As Python's `format` takes it. With the type `s`, the bits are UTF-8, lowest byte first."""


class Print(NamedTuple):
    when: Bits
    is_clocked: bool
    """If not, it prints only when what it says has changed."""
    pieces: tuple[str | Formatted, ...]


@dataclass(frozen=True)
class Netlist:
    cells: tuple[Cell, ...]
    inputs: dict[str, int]
    """The cell of each input pin."""
    outputs: dict[str, Bits]
    names: dict[str, Bits]
    """The signals for a wave, by their dotted paths."""
    prints: tuple[Print, ...] = ()
    own_scopes: tuple[str, ...] = ()
    """The modules that the student's lines build. With none, a wave shows them all."""
    needs_reset: bool = False
    """Whether it reaches its reset state only after a cycle with `rst` high, as Verilog does."""

    @classmethod
    def read(cls, plain: Any) -> "Netlist":
        try:
            return _read(plain)
        except (ValueError, TypeError, LookupError, AttributeError):
            raise Wrong("Elaborating gave something that is not a netlist.") from None

    @property
    def stored_bits(self) -> int:
        """The bits of the registers and memories that an output depends on."""
        return _stored_bits(self._needed())

    def bits_of(self, *operators: str) -> int:
        """The summed widths of the cells with these operators, such as "+" and "-"."""
        return sum(cell.width for cell in self._needed() if cell.operator in operators)

    def _needed(self) -> list[Cell]:
        """The cells that synthesis would keep."""
        writes: dict[int, list[int]] = {}
        for index, cell in enumerate(self.cells):
            if cell.operator == "write":
                writes.setdefault(cell.numbers[0], []).append(index)
        pending, found = [part.cell for bits in self.outputs.values() for part in bits], {}
        while pending:
            if (index := pending.pop()) not in found:
                found[index] = cell = self.cells[index]
                pending += [part.cell for bits in cell.inputs for part in bits]
                pending += cell.numbers if cell.operator == "read" else writes.get(index, [])
        return list(found.values())

    def width(self, pin: str) -> int:
        if pin in self.inputs:
            return self.cells[self.inputs[pin]].width
        if pin in self.outputs:
            return width_of(self.outputs[pin])
        raise Wrong(f"The hardware has no pin called {pin}.")


def _read(plain: Any) -> Netlist:
    _require(plain["format"] == FORMAT)
    if len(plain["cells"]) > MOST_CELLS:
        raise Wrong(f"The hardware has over {MOST_CELLS:,} cells, the limit.")
    widths = _naturals(cell[1] for cell in plain["cells"])
    _require(max(widths) <= WIDEST)

    def bits(row: Any) -> Bits:
        slices = tuple(Slice(*_naturals(part)) for part in row)
        _require(all(part.start + part.width <= widths[part.cell] for part in slices))
        _require(all(part.width == 1 or part.times == 1 for part in slices))
        _require(width_of(slices) <= WIDEST)
        return slices

    def piece(given: Any) -> str | Formatted:
        if isinstance(given, str):
            return given
        return Formatted(bits(given[0]), bool(given[1]), str(given[2]))

    cells = tuple(
        Cell(operator, width, tuple(map(bits, inputs)), _naturals(numbers))
        for operator, width, inputs, numbers in plain["cells"]
    )
    for cell in cells:
        _require(cell.operator in OPERATORS)
        _require(cell.operator != "register" or len(cell.numbers) == 1)
        if cell.operator in ("read", "write"):
            (memory,) = (cells[number] for number in cell.numbers)
            _require(memory.operator == "memory" and memory.width == cell.width)
    _require(all(re.fullmatch(r"\w+", pin) for pin in [*plain["inputs"], *plain["outputs"]]))
    _require(all(cells[cell].operator == "input" for cell in _naturals(plain["inputs"].values())))
    netlist = Netlist(
        cells,
        dict(plain["inputs"]),
        {pin: bits(row) for pin, row in plain["outputs"].items()},
        {name: bits(row) for name, row in plain["names"].items()},
        tuple(
            Print(bits(when), bool(is_clocked), tuple(map(piece, pieces)))
            for when, is_clocked, pieces in plain.get("prints", ())
        ),
        tuple(map(str, plain.get("own_scopes", ()))),
        bool(plain.get("needs_reset")),
    )
    if _stored_bits(cells) > MOST_STORED_BITS:
        raise Wrong(f"The hardware stores over {MOST_STORED_BITS:,} bits, the limit.")
    return netlist


def _stored_bits(cells: Iterable[Cell]) -> int:
    stores = (cell for cell in cells if cell.operator in ("register", "memory"))
    return sum(cell.width * len(cell.numbers) for cell in stores)


def _naturals(values: Iterable[Any]) -> tuple[int, ...]:
    numbers = tuple(values)
    _require(all(type(number) is int and number >= 0 for number in numbers))
    return numbers


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError
