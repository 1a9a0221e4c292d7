"""Finds the files that a Verilog module needs, and has Yosys read them."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coosca.errors import DesignError
from coosca.teach.languages import VERILOG, VERILOG_HEADERS, is_plain_name
from coosca.tools import ToolError, decode, require_tool

_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_UNIT = re.compile(r"\b(?:module|package|interface)\s+(?:automatic\s+)?(\w+)")
_MESSAGE = re.compile(r"^(?:\./)?(\S+:\d+:\d+: (error|warning): .*\n.*\n[ \t~^]*)$", re.MULTILINE)
_MOST_MESSAGES = 4
_WARNINGS = "-Wnone -Wport-width-trunc -Wport-width-expand -Windex-oob -Wrange-oob -Wcase-dup"
# Each of these is legal Verilog, and hardly ever what a student meant.
_REFUSED = ("unconnected-input-port", "implicit-net", "duplicate-definition")
# Registers are left alone, as `opt` would choose the first value of one that has none.
_SIMPLIFY = (
    "dffunmap; opt -noff; wreduce; memory_collect; memory_map r:WR_PORTS>1; dffunmap; opt -noff"
)

Cells = dict[str, Any]
"""A module as Yosys writes it in JSON."""


@dataclass(frozen=True)
class Reading:
    """A module's files, copied into `folder`, where Yosys works."""

    folder: Path
    top: str
    files: tuple[str, ...]

    @property
    def options(self) -> str:
        """For slang, the compiler that Yosys reads Verilog with."""
        files = " ".join(f"./{name}" for name in self.files)
        return f"-j 1 --single-unit --compat vcs --timescale 1ns/1ns --top {self.top} {files}"

    def as_written(self) -> Cells:
        """With every wire that the student wrote. Prints the compiler's warnings."""
        refused = " ".join(f"-W{name} -Werror={name}" for name in _REFUSED)
        read = f"read_slang --ignore-timing --ignore-assertions {_WARNINGS} {refused}"
        log = self._yosys(f"{read} --no-proc {self.options}; proc -noopt; write_rtlil module.il")
        for warning, _ in _MESSAGE.findall(log)[:_MOST_MESSAGES]:
            print(warning)
        return self._cells()

    def simplified(self) -> Cells:
        """Call it after `as_written`. Adders are then only as wide as their results are used."""
        self._yosys(f"read_rtlil module.il; {_SIMPLIFY}")
        return self._cells()

    def are_always_high(self, groups: Sequence[Collection[tuple[str, int]]]) -> list[bool]:
        """Proves it for each group of bits of `as_written`, whatever the registers hold."""
        script = ["read_rtlil module.il"]
        for bits in groups:
            claims = " ".join(f"-prove {wire}[{place}] 1" for wire, place in bits)
            wires = " ".join({f"w:{wire}" for wire, _ in bits})
            script.append(f"sat -ignore_unknown_cells {claims} {wires} %% %cie*")
        endings = re.findall(r"SAT proof finished - .*: (\w+)!", self._yosys("; ".join(script)))
        return [ending == "SUCCESS" for ending in endings]

    def _yosys(self, script: str) -> str:
        yosys = require_tool("yosys")
        (self.folder / "script.ys").write_text(f"{script}; write_json module.json")
        try:
            return yosys.run("-Q", "-T", "script.ys", cwd=self.folder)
        except ToolError as error:
            errors = [text for text, kind in _MESSAGE.findall(error.output) if kind == "error"]
            unbuilt = re.findall(r"Source line (?:\./)?(\S+:\d+): (.*)", error.output)
            errors += [f"{at}: error: Yosys cannot build this.\n{line}" for at, line in unbuilt]
            errors = errors or re.findall(r"(?m)^.*(?:error|ERROR): .*", error.output)
            lines = errors[:_MOST_MESSAGES] or [f"Yosys could not read the module {self.top}."]
            raise DesignError("\n".join(lines)) from None

    def _cells(self) -> Cells:
        modules = json.loads((self.folder / "module.json").read_bytes())["modules"]
        cells: Cells = modules[self.top]
        return cells


def read_module(main: Path, scratch: Path) -> Reading:
    """`main` holds the module of its own name. Those that it uses may be in files beside it."""
    texts = _texts_beside(main)
    used, included = _needed(main.name, texts)
    for name in used:
        text = texts[name]
        if name.endswith(".v") and name not in included and _is_classic(text):
            text = f'`begin_keywords "1364-2005"\n`line 1 "{name}" 0\n{text}\n`end_keywords\n'
        (scratch / name).write_text(text, encoding="utf-8")
    # A macro must be defined before it is used.
    listed = [name for name in used if name not in included or name == main.name]
    listed.sort(key=lambda name: bool(_UNIT.search(_code(texts[name]))))
    return Reading(scratch, main.stem, tuple(listed))


def files_of(main: Path) -> list[Path]:
    """`main`, and the files beside it that it needs."""
    with suppress(DesignError):  # A check explains it.
        return [main.with_name(name) for name in _needed(main.name, _texts_beside(main))[0]]
    return [main]


def _texts_beside(main: Path) -> dict[str, str]:
    return {
        path.name: decode(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")
        for path in sorted(main.parent.iterdir())
        if path.suffix in (*VERILOG, *VERILOG_HEADERS) and is_plain_name(path.name)
        if path.is_file()
    }


def _code(text: str) -> str:
    return _COMMENT.sub(lambda found: found[1] or " ", text)


def _needed(main: str, texts: Mapping[str, str]) -> tuple[list[str], set[str]]:
    """The files in use, and which of them another includes. A test bench or an old copy in the
    same folder must not get in the way."""
    code = {name: _code(text) for name, text in texts.items()}
    offers = {
        name: {*_UNIT.findall(text), *(f"`{each}" for each in re.findall(r"`define\s+(\w+)", text))}
        for name, text in code.items()
    }
    used, included, defined, wanted = [main], set[str](), set[str](), set[str]()
    for name in used:
        headers = set(re.findall(r'`include\s*"(?:\./)?([^"\n]+)"', code[name])) & code.keys()
        included |= headers
        used += sorted(headers - set(used))
        defined = defined.union(*(offers[each] for each in used))
        wanted |= set(re.findall(r"(?<![\w.])`?\w+", code[name]))
        others = [each for each in code if each not in used and offers[each] & (wanted - defined)]
        counts = Counter(word for each in others for word in offers[each] & (wanted - defined))
        if twice := sorted(word for word, count in counts.items() if count > 1):
            files = " and ".join(each for each in others if twice[0] in offers[each])
            raise DesignError(f"{files} each define {twice[0]}. Keep only one of them.")
        used += others
    if Path(main).stem not in defined:
        raise DesignError(f"{main} has no module {Path(main).stem}. Keep the skeleton's names.")
    return used, included


def _is_classic(text: str) -> bool:
    """A .v file may use `logic` as SystemVerilog does, or `byte` as a name. It is in the language
    that gets further through it."""
    from pyslang import Diags, SourceManager, syntax

    def first_error(version: str) -> float:
        whole = f'`begin_keywords "{version}"\n{text}\n`end_keywords\n'
        tree = syntax.SyntaxTree.fromText(whole, SourceManager())
        elsewhere = (Diags.CouldNotOpenIncludeFile, Diags.UnknownDirective)
        errors = [each for each in tree.diagnostics if each.isError()]
        places = [each.location.offset for each in errors if each.code not in elsewhere]
        return min(places, default=float("inf"))

    return first_error("1364-2005") > first_error("1800-2017")
