"""Liberty files: the little that Yosys must be told about one, and stand-ins for SRAM macros."""

import gzip
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from coosca.errors import CooscaError
from coosca.netlist.chip import MemoryModule
from coosca.tools import decode

LARGEST_FILE = 1 << 30
_COMMENT = re.compile(r'("[^"]*")|/\*.*?\*/', re.DOTALL)
_FEMTOFARADS = {"ff": 1, "pf": 1000}
_FANOUT_OF_AN_OUTPUT = 4


class Cell(NamedTuple):
    name: str
    area: float
    inputs: dict[str, float]
    """The capacitance of each."""
    outputs: dict[str, str]
    """The function of each."""
    is_flip_flop: bool


@dataclass(frozen=True)
class Library:
    """A library of standard cells, as `read_library` gives it."""

    name: str
    text: str = field(repr=False)
    cells: dict[str, Cell] = field(repr=False)
    """Those that synthesis may use."""
    avoided: tuple[str, ...]
    femtofarads: float
    """Its unit of capacitance."""
    sram_access_ns: float = 0

    @property
    def buffer(self) -> Cell | None:
        """The smallest, which is taken to drive each input of the logic."""
        buffers = (c for c in self.cells.values() if [*c.outputs.values()] == [*c.inputs])
        return min((c for c in buffers if len(c.inputs) == 1), key=lambda c: c.area, default=None)

    @property
    def load(self) -> float:
        """What each output of the logic is taken to drive, in femtofarads."""
        assert self.buffer
        return _FANOUT_OF_AN_OUTPUT * max(self.buffer.inputs.values()) * self.femtofarads

    def tie(self, level: int) -> tuple[str, str] | None:
        """The cell and the pin that give a constant, if the library has one."""
        ties = (cell for cell in self.cells.values() if not cell.inputs)
        pins = ((c.name, pin) for c in ties for pin, f in c.outputs.items() if f == str(level))
        return next(pins, None)


def read_library(
    path: str | os.PathLike, *, dont_use: Sequence[str] = (), sram_access_ns: float = 0
) -> Library:
    """Reads a Liberty file, which may be gzipped. `dont_use` are patterns of cells to avoid.

    An SRAM's data is taken to come `sram_access_ns` after the clock.
    """
    path = Path(path)
    text = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), _text_of(path))
    if not (named := re.match(r'\s*library\s*\(\s*"?([^")]*)', text)):
        raise CooscaError(f"{path} is not a Liberty file. Name the cells' .lib file.")
    if text.count("{") > text.count("}"):
        raise CooscaError(f"{path} is cut short: a group in it is never closed. Get it again.")
    cells = dict(_cells(text))
    avoided = {name for name, cell in cells.items() if cell is None}
    for pattern in dont_use:
        if not (matches := {name for name in cells if fnmatchcase(name, pattern)}):
            raise CooscaError(f"--dont-use {pattern} matches no cell of {path}.")
        avoided |= matches
    unit = re.search(r"capacitive_load_unit\s*\(\s*([\d.]+)\s*,\s*\"?([fp]f)", text, re.IGNORECASE)
    library = Library(
        named[1].strip(),
        text,
        {name: cell for name, cell in cells.items() if cell and name not in avoided},
        tuple(sorted(avoided)),
        float(unit[1]) * _FEMTOFARADS[unit[2].lower()] if unit else _FEMTOFARADS["pf"],
        sram_access_ns,
    )
    has_flip_flop = any(cell.is_flip_flop for cell in library.cells.values())
    if not library.buffer or not has_flip_flop:
        raise CooscaError(
            f"{path} has no {'buffer' if has_flip_flop else 'flip-flop'} that may be used. "
            "Name one file that holds the whole library of standard cells."
        )
    return library


def _text_of(path: Path) -> str:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except (OSError, EOFError) as error:
        raise CooscaError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from None
    if len(data) > LARGEST_FILE:
        raise CooscaError(f"{path} is larger than 1 GiB, the limit for a Liberty file.")
    return re.sub(r"\r\n?", "\n", decode(data))


def _groups(kind: str, text: str) -> Iterator[tuple[str, str]]:
    """The name of each group of that kind, and the text up to the next one."""
    _, *parts = re.split(rf'\b{kind}\s*\(\s*"?([^")\s]*)"?\s*\)\s*\{{', text)
    return zip(parts[::2], parts[1::2], strict=True)


def _attribute(name: str, text: str) -> str:
    found = re.search(rf'\b{name}\s*:\s*"?([^";\n]*)', text)
    return found[1].strip() if found else ""


def _cells(text: str) -> Iterator[tuple[str, Cell | None]]:
    """None stands for a cell that the library itself forbids."""
    for name, body in _groups("cell", text):
        inputs, outputs = {}, {}
        for pin, lines in _groups("pin", body):
            if _attribute("direction", lines) == "input":
                inputs[pin] = _number(name, "capacitance", lines)
            elif _attribute("direction", lines) == "output":
                outputs[pin] = _attribute("function", lines).strip("() ")
        is_flip_flop = bool(re.search(r"\bff\s*\(", body))
        cell = Cell(name, _number(name, "area", body), inputs, outputs, is_flip_flop)
        yield name, None if _attribute("dont_use", body) == "true" else cell


def _number(cell: str, name: str, text: str) -> float:
    try:
        return float(_attribute(name, text) or 0)
    except ValueError:
        raise CooscaError(f"The {name} of the cell {cell} is not a number.") from None


def sram_library(modules: Iterable[MemoryModule], access_ns: float) -> str:
    """Cells with no area and no setup time, whose data is ready `access_ns` after the clock."""
    types, cells = {}, []
    for module in modules:
        cells.append(f"cell({module.name}) {{ area : 0;")
        for flow, port, width in module.ports:
            clock = f"{port.partition('_')[0]}_clk"
            if port == clock:
                timing = "clock : true;"
            elif flow == "input":
                timing = _arc(clock, "setup_rising", rise_constraint=0, fall_constraint=0)
            else:
                delays = {"cell_rise": access_ns, "cell_fall": access_ns}
                timing = _arc(clock, "rising_edge", **delays, rise_transition=0, fall_transition=0)
            start = f"bus({port}) {{ bus_type : bits{width};" if width > 1 else f"pin({port}) {{"
            cells.append(f"  {start} direction : {flow}; {timing} }}")
            types[width] = (
                f"type(bits{width}) {{ base_type : array; data_type : bit; bit_width : {width}; "
                f"bit_from : {width - 1}; bit_to : 0; }}"
            )
        cells.append("}")
    head = ['library(srams) { delay_model : table_lookup; time_unit : "1ns";']
    head += ["capacitive_load_unit(1, pf);"]
    for edge in ("rise", "fall"):
        percentages = {"input": 50, "output": 50, "slew_lower": 20, "slew_upper": 80}
        head += [f"{name}_threshold_pct_{edge} : {each};" for name, each in percentages.items()]
    return "\n".join([*head, *types.values(), *cells, "}", ""])


def _arc(clock: str, kind: str, **tables: float) -> str:
    values = " ".join(f'{name}(scalar) {{ values("{ns}"); }}' for name, ns in tables.items())
    return f'timing() {{ related_pin : "{clock}"; timing_type : {kind}; {values} }}'
