"""Users' Verilog files, each read into a text that needs no other file.

That text is all that Verilator, Yosys, the cache, a cluster's worker or an export ever gets.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from coosca.errors import DesignError
from coosca.tools import decode

_SYSTEM_VERILOG = (".sv", ".svh")
SUFFIXES = (".v", ".vh", *_SYSTEM_VERILOG)
_COMMENT = r"//[^\n]*|/\*.*?\*/"
_NEEDS_A_FILE = re.compile(
    rf"{_COMMENT}"  # Comments and strings match too, so that nothing inside them does.
    r'|`include\s*"(?P<header>[^"\n]+)"'
    r'|\$readmem(?P<radix>[hb])\s*\(\s*"(?P<table>[^"\n]+)"\s*,\s*(?P<memory>[\w.]+)\s*'
    r"(?:,\s*(?P<start>\d+)\s*(?:,\s*(?P<end>\d+)\s*)?)?\)\s*;"
    r'|"(?:\\.|[^"\\\n])*"',
    re.DOTALL,
)


@dataclass(frozen=True)
class Source:
    name: str
    """A file name that no other source of the design has."""
    text: str
    files: tuple[Path, ...]
    """The file itself, and then those whose contents are in `text` too."""

    @property
    def is_system_verilog(self) -> bool:
        return self.name.endswith(".sv")


def read_sources(paths: Iterable[Path], includes: Iterable[Path] = ()) -> tuple[Source, ...]:
    """Each file once, in the order given. `includes` are more folders for what those include."""
    unique = list(dict.fromkeys(path.resolve() for path in paths))
    folders = list(dict.fromkeys([*(path.parent for path in unique), *includes]))
    sources: dict[str, Source] = {}
    for path in unique:
        reader = _Reader(folders)
        # A directive that one file leaves in force must not reach the next one's wires.
        text = f"{reader.text_of(path)}\n`default_nettype wire\n"
        suffix = ".sv" if path.suffix.lower() in _SYSTEM_VERILOG else ".v"
        name = re.sub(r"\W", "_", path.stem, flags=re.ASCII) + suffix
        while name in sources:
            name = f"_{name}"
        sources[name] = Source(name, text, tuple(reader.files))
    return tuple(sources.values())


def name_in_text(path: Path) -> str:
    """What tools call the file in their messages. Its folder would differ between machines."""
    return re.sub(r'["\\]', "_", path.name)


class _Reader:
    """A file that is not found is left to `check_instances`, as an `ifdef may hide its use."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = folders
        self.files: dict[Path, None] = {}

    def text_of(self, path: Path, including: tuple[Path, ...] = ()) -> str:
        text = self._read(path)

        def from_line(number: int) -> str:
            return f'`line {number} "{name_in_text(path)}" 0\n'

        def expand(found: re.Match[str]) -> str:
            name = found["header"] or found["table"]
            if not name or not (file := self._find(name, path.parent)):
                return found[0]
            if file in (path, *including):
                return ""  # Its include guard would skip it.
            if found["header"]:
                inner = self.text_of(file, (path, *including))
            elif (start := _first_row(found, text)) is None:
                return found[0]
            else:
                inner = _assignments(found, self._read(file), file, start)
            return f"\n{inner}\n" + from_line(text.count("\n", 0, found.end()) + 1)

        return from_line(1) + _NEEDS_A_FILE.sub(expand, text)

    def _find(self, name: str, beside: Path) -> Path | None:
        places = (folder / name for folder in (beside, *self.folders))
        return next((place.resolve() for place in places if place.is_file()), None)

    def _read(self, path: Path) -> str:
        self.files[path] = None
        try:
            return re.sub(r"\r\n?", "\n", decode(path.read_bytes()))
        except OSError as error:
            raise DesignError(f"{path} cannot be read: {error.strerror}.") from None


def _first_row(call: re.Match[str], text: str) -> int | None:
    """Where `$readmemh` starts to fill, if the call or the memory's declaration shows that."""
    if call["start"]:
        return int(call["start"])
    declared = rf"\b(?:reg|logic|bit)\b[^;]*\b{re.escape(call['memory'])}\s*\[([^\]]*)\]"
    if not (found := re.search(declared, re.sub(_COMMENT, "", text, flags=re.DOTALL))):
        return None
    bounds = [bound.strip() for bound in found[1].split(":")]
    if len(bounds) == 1 or "0" in bounds:
        return 0
    return min(map(int, bounds)) if all(bound.isdigit() for bound in bounds) else None


def _assignments(call: re.Match[str], table: str, file: Path, start: int) -> str:
    """What `$readmemh` or `$readmemb` would do with the text `table`."""
    radix, end = call["radix"], int(call["end"]) if call["end"] else None
    step = -1 if end is not None and end < start else 1
    digits, bits = ("0-9a-f", 4) if radix == "h" else ("01", 1)
    lines, row = [], start
    for word in re.sub(_COMMENT, " ", table, flags=re.DOTALL).lower().split():
        if re.fullmatch(r"@[0-9a-f]+", word):
            row = int(word[1:], 16)
        elif not re.fullmatch(rf"[{digits}xz][{digits}xz_]*", word):
            raise DesignError(f"{file} holds {word[:20]!r}, which $readmem{radix} cannot read.")
        elif end is None or step * row <= step * end:
            width = bits * len(word.replace("_", ""))
            lines.append(f"{call['memory']}[{row}] = {width}'{radix}{word};")
            row += step
    # A word's digits seldom come to exactly the memory's width.
    lint = "/* verilator lint_save */ /* verilator lint_off WIDTH */"
    return "\n".join([f"begin {lint}", *lines, "/* verilator lint_restore */ end"])
