"""Writes the design file that wraps a Verilog core: `coosca new cpu`."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coosca.errors import CooscaError, suggest
from coosca.foreign.guessing import UNKNOWN, Guesser
from coosca.foreign.sources import read_files
from coosca.tools import decode, shipped, write_atomically

_SWITCHES = ("RISCV_FORMAL", "RVFI")
_RESET_PARAMETER = re.compile(r"(?=.*(reset|boot))(?=.*(addr|pc|vec))", re.IGNORECASE)
_DEFINITION = re.compile(r"^\s*(module|package)\s+(?:automatic\s+)?(\w+)", re.MULTILINE)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


@dataclass(frozen=True)
class Started:
    files: list[Path]
    """Those that were written, the design file first."""
    unknown: int
    """How many ports it could not guess. Each stands as "?" in the file."""


def start_wrapper(verilog: str | os.PathLike, *, top: str | None = None) -> Started:
    """Writes a design file beside `verilog`, which is first made from a template if need be."""
    path = Path(verilog).expanduser()
    if path.suffix.lower() not in (".v", ".sv"):
        raise CooscaError(f"Name the core's Verilog, as in {path.stem or 'cpu'}.v, and not {path}.")
    design = path.with_suffix(".py")
    if os.path.lexists(design):
        raise CooscaError(f"{design} exists already. Rename it, or delete it first.")
    written = [design]
    if not os.path.lexists(path):
        name = top or (path.stem if re.fullmatch(r"[A-Za-z_]\w*", path.stem, re.ASCII) else "cpu")
        template = shipped("soc", "templates", "cpu.v").read_text(encoding="utf-8")
        write_atomically(path, template.replace("my_part", name))
        written.append(path)
    text = _design_text(path, top)
    write_atomically(design, text)
    return Started(written, text.count(f'"{UNKNOWN}"'))


def _design_text(path: Path, top: str | None) -> str:
    from coosca.netlist.modules import Modules  # Few commands need the parser.

    files = _files_used_by(path)
    code = _code(path)
    top = _top_module(path, code, top)
    defines = [name for name in _SWITCHES if re.search(rf"`ifdef\s+{name}\b", code)][:1]
    names = [file.name for file in files]
    modules = Modules(read_files(path.parent, names, (), defines), primitives=True)
    header = modules.header(top, {})
    guess = Guesser(header.ports)

    clock, reset, memory, reports = guess.clock(), guess.reset(), guess.memory(), guess.reports()
    starts = [name for name in header.parameters if _RESET_PARAMETER.match(name)]
    is_wide = any(p.width == 64 for n, p in header.ports.items() if n.endswith("rd_wdata"))
    lines = [_python(top) + ",", f"sources={_python(names)},"]
    lines += [f"defines={_python(defines)},"] if defines else []
    lines += [f"parameters={{{_python(starts[0])}: 0x1000}},"] if len(starts) == 1 else []
    lines += [
        f'isa="rv{64 if is_wide else 32}i",  # Add what it has, as in "rv32imc_zicsr".',
        f"clock={_python(clock)},",
        f"reset={_python(reset)},  # With ~ in front, a wire is active low.",
        "reset_address=0x1000," if len(starts) == 1 else "reset_address=0,  # its first pc",
    ]
    for role, (kind, prefix, wires) in memory.items():
        if prefix:
            lines.append(f"{role}={kind}({_python(prefix[0])}),")
        else:
            lines += [
                f"{role}={kind}(",
                *(f"    {r}={_python(n)}," for r, n in wires.items()),
                "),",
            ]
    lines += _dictionary("rvfi", reports, "the instruction that finishes")
    lines += _dictionary("tie", dict.fromkeys(guess.other_inputs(), 0), "the other inputs")
    kinds = sorted({"ForeignCore", *(kind for kind, *_ in memory.values())})
    arguments = "\n".join(f"        {line}" for line in lines)
    ram = "Ram(dual_port=True)" if "fetch" in memory else "Ram()"
    return f'''"""Wraps the core {top}. Its ports were guessed by their names, so check them."""

from coosca.foreign import {", ".join(kinds)}
from coosca.system import Clint, Finisher, Ram, SoC, Uart


def design() -> SoC:
    core = ForeignCore(
{arguments}
    )
    return SoC(core, devices=[{ram}, Uart(), Clint(), Finisher()])
'''


def _top_module(path: Path, code: str, wanted: str | None) -> str:
    defined = [name for kind, name in _DEFINITION.findall(code) if kind == "module"]
    if not defined:
        raise CooscaError(f"{path} has no module.")
    if wanted and wanted not in defined:
        raise CooscaError(f"{path} has no module called {wanted}. {suggest(wanted, defined)}")
    unused = [name for name in defined if len(re.findall(rf"(?<!: )\b{name}\b", code)) == 1]
    if wanted or path.stem in defined:
        return wanted or path.stem
    if len(unused) != 1:
        raise CooscaError(f"{path} has the modules {', '.join(defined)}. Choose with --top NAME.")
    return unused[0]


def _files_used_by(path: Path) -> list[Path]:
    """It, and the files beside it that define what it uses. Packages come first."""
    beside = (f for f in sorted(path.parent.iterdir()) if f.suffix.lower() in (".v", ".sv"))
    codes = {file: _code(file) for file in (path, *beside) if file == path or file.is_file()}
    homes: dict[str, Path] = {}
    for file in sorted(codes, key=lambda file: file != path):
        for _, name in _DEFINITION.findall(codes[file]):
            if name not in homes or (file.stem == name and homes[name] != path):
                homes[name] = file
    used = [path]
    for file in used:
        words = re.findall(r"\b(\w+)\s*(?:::|#|\s\w+\s*\()", codes[file])
        used += dict.fromkeys(homes[w] for w in words if w in homes and homes[w] not in used)
    is_package = {file: "package" in dict(_DEFINITION.findall(codes[file])) for file in used}
    return [f for f in reversed(used) if is_package[f]] + [f for f in used if not is_package[f]]


def _code(path: Path) -> str:
    try:
        return _COMMENT.sub("", re.sub(r"\r\n?", "\n", decode(path.read_bytes())))
    except OSError as error:
        raise CooscaError(f"{path} cannot be read: {error.strerror}.") from None


def _dictionary(name: str, items: dict[str, Any], remark: str) -> list[str]:
    rows = [f"    {_python(key)}: {_python(value)}," for key, value in items.items()]
    return [f"{name}={{  # {remark}", *rows, "},"] if rows else []


def _python(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
