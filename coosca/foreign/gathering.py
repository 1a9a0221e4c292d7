"""Finds the files that a core's top module needs, by the names that each file uses."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from coosca.errors import CooscaError, suggest
from coosca.foreign.macros import FORMAL_MACROS
from coosca.netlist.sources import SUFFIXES
from coosca.tools import decode

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|("(?:\\.|[^"\\\n])*")', re.DOTALL)
_NAME = r"\s+(?:automatic\s+|static\s+)?(\w+)"
_MODULE = re.compile(rf"\bmodule{_NAME}(.*?)\bendmodule\b(?:\s*:\s*\w+)?", re.DOTALL)
# For each kind of name: how a file defines one, and how it uses one.
_KINDS = {
    "macro": (r"`define\s+(\w+)", r"`(\w+)"),
    "package": (rf"\bpackage{_NAME}", r"\b(\w+)\s*::"),
    "module": (rf"\b(?:module|interface){_NAME}", r"\b(\w+)(?=\s*#|\s+\w+\s*[(\[])"),
}


@dataclass(frozen=True)
class Gathered:
    sources: list[Path]
    """Macros and packages come before the files that use them."""
    includes: list[Path]
    """The folders of included files that would not be found otherwise."""
    code: str
    """All of it, without comments."""


def gather(top: Path, search: Sequence[Path]) -> Gathered:
    """Looks beside `top`, in the folders there, and anywhere below the folders in `search`."""
    for folder in search:
        if not folder.is_dir():
            raise CooscaError(f"--search names {folder}, which is not a folder.")
    near = [*sorted(top.parent.glob("*")), *sorted(top.parent.glob("*/*"))]
    far = [file for folder in search for file in sorted(folder.rglob("*"))]
    files = [Path(os.path.abspath(file)) for file in (top, *filter(_is_verilog, near + far))]
    return _Gatherer(list(dict.fromkeys(files))).result()


def top_module(path: Path, wanted: str | None) -> str:
    """A module with no ports is a test bench, and so never the core."""
    bodies = dict(_MODULE.findall(code_of(path)))
    if not bodies:
        raise CooscaError(f"{path} has no module, from `module` to `endmodule`.")
    if wanted and wanted not in bodies:
        raise CooscaError(f"{path} has no module called {wanted}. {suggest(wanted, bodies)}")
    parts = {name: body for name, body in bodies.items() if re.search(r"\boutput\b", body)}
    if wanted or path.stem in parts:
        return wanted or path.stem
    used = {name for body in parts.values() for name in re.findall(_KINDS["module"][1], body)}
    if len(unused := [name for name in parts or bodies if name not in used]) != 1:
        raise CooscaError(f"{path} has the modules {', '.join(bodies)}. Choose with --top NAME.")
    return unused[0]


def switches_for_rvfi(code: str) -> list[str]:
    """The macros of the `ifdef` lines that the first RVFI port stands under."""
    conditions: list[str | None] = []
    port = r"`RVFI_OUTPUTS|\boutput\b[^;,`]*rvfi_"
    for word, name in re.findall(rf"`(ifn?def|elsif|else|endif)\b[ \t]*(\w*)|{port}", code):
        if not word:
            return list(dict.fromkeys(filter(None, conditions)))
        if word in ("elsif", "else", "endif"):
            del conditions[-1:]
        if word != "endif":
            conditions.append(name if word in ("ifdef", "elsif") else None)
    return []


def code_of(path: Path) -> str:
    try:
        text = re.sub(r"\r\n?", "\n", decode(path.read_bytes()))
    except OSError as error:
        raise CooscaError(f"{path} cannot be read: {error.strerror}.") from None
    return _COMMENT_OR_STRING.sub(lambda found: found[1] or " ", text)


def _is_verilog(path: Path) -> bool:
    # macOS puts a file called ._cpu.v beside cpu.v, and it holds no Verilog.
    return path.suffix.lower() in SUFFIXES and path.name[0] != "." and os.path.isfile(path)


class _Gatherer:
    """Of several files that would do, it takes one that is in use already, then one that is
    named after what it defines, then the first. The first of all is the top module's."""

    def __init__(self, files: list[Path]) -> None:
        self.codes = {file: code_of(file) for file in files}
        self.homes: dict[tuple[str, str], list[Path]] = {}
        for file, code in self.codes.items():
            for kind, (definition, _) in _KINDS.items():
                for name in re.findall(definition, code):
                    self.homes.setdefault((kind, name), []).append(file)
        self.used, self.included, self.folders = [files[0]], set[Path](), list[Path]()
        self.after: dict[Path, list[Path]] = {}

    def result(self) -> Gathered:
        self._follow(self._headers)
        # Only now is it known which macros no included file defines.
        while self._follow(lambda file: self._homes(file, "macro")) and self._follow(self._headers):
            pass
        first = [each for file in self.used for each in self.after.get(file, [])]
        listed = [file for file in self._in_order(first + self.used) if file not in self.included]
        beside = {file.parent for file in listed}
        folders = [folder for folder in dict.fromkeys(self.folders) if folder not in beside]
        return Gathered(listed, folders, "\n".join(self.codes[file] for file in self.used))

    def _follow(self, needs: Callable[[Path], Iterable[Path]]) -> bool:
        """Gives whether that brought any new file."""
        before = len(self.used)
        for file in self.used:
            for kind in (needs(file), self._homes(file, "package"), self._homes(file, "module")):
                self.used.extend(each for each in kind if each not in self.used)
        return len(self.used) > before

    def _headers(self, file: Path) -> Iterator[Path]:
        for name in re.findall(r'`include\s*"([^"\n]+)"', self.codes[file]):
            beside = Path(os.path.abspath(file.parent / name))
            if beside.is_file():
                self.codes.setdefault(beside, code_of(beside))
                self.included.add(beside)
                yield beside
            elif found := [each for each in self.codes if each.as_posix().endswith(f"/{name}")]:
                self.folders.append(found[0].parents[len(Path(name).parts) - 1])
                self.included.add(found[0])
                yield found[0]

    def _homes(self, file: Path, kind: str) -> Iterator[Path]:
        for name in dict.fromkeys(re.findall(_KINDS[kind][1], self.codes[file])):
            if name in FORMAL_MACROS or not (homes := self.homes.get((kind, name))):
                continue
            home = min(homes, key=lambda each: (each not in self.used, each.stem != name))
            if kind != "module" and home != file:
                self.after.setdefault(file, []).append(home)
            yield home

    def _in_order(self, files: list[Path]) -> list[Path]:
        seen, order = set(), []

        def visit(file: Path) -> None:
            if file not in seen:
                seen.add(file)
                for earlier in self.after.get(file, []):
                    visit(earlier)
                order.append(file)

        for file in files:
            visit(file)
        return order
