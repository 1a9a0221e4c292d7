"""Writes the design file that wraps a Verilog core: `coosca new cpu`."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coosca.errors import CooscaError, DesignError
from coosca.foreign.gathering import gather, switches_for_rvfi, top_module
from coosca.foreign.guessing import UNKNOWN, Guesser
from coosca.foreign.rvfi import NEEDED
from coosca.foreign.sources import read_files
from coosca.tools import shipped, write_atomically

_RESET_PARAMETER = re.compile(r"(?=.*(reset|rst|boot|start))(?=.*(add?r|pc|vec))", re.IGNORECASE)
_NOT_FOUND = re.compile(r"unknown (module|macro|package|class)|No such file")
_MEANINGS = NEEDED | {
    "valid": "high while the core asks",
    "address": "the address of a byte",
    "read": "high for a load, or 1 to read in every cycle",
    "read_data": "the input for the word that is read",
    "mask": "a bit for each byte that is written",
    "write_data": "the word that is written",
}


@dataclass(frozen=True)
class Started:
    files: list[Path]
    """Those that were written, the design file first."""
    unknown: int
    """How many ports it could not guess. Each stands as "?" in the file."""


def start_wrapper(
    verilog: str | os.PathLike,
    *,
    top: str | None = None,
    search: Sequence[str | os.PathLike] = (),
    defines: Sequence[str] = (),
) -> Started:
    """Writes a design file beside `verilog`, which is first made from a template if need be.

    `search` names more folders that hold the core's files, and `defines` are NAME or NAME=VALUE.
    """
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
    text = _design_text(path, top, [Path(folder).expanduser() for folder in search], defines)
    write_atomically(design, text)
    return Started(written, text.count(f'"{UNKNOWN}"'))


def _design_text(path: Path, top: str | None, search: list[Path], given: Sequence[str]) -> str:
    top, found = top_module(path, top), gather(path, search)
    names, includes = (
        [Path(os.path.relpath(each, path.parent)).as_posix() for each in paths]
        for paths in (found.sources, found.includes)
    )
    defines = dict.fromkeys(switches_for_rvfi(found.code), "")
    defines |= dict(each.partition("=")[::2] for each in given)
    header = _header(top, path.parent, names, includes, defines)
    guess = Guesser(header.ports)

    clock, reset = guess.clock(), guess.reset(found.code)
    memory, reports = guess.memory(), guess.reports()
    starts = [name for name in header.parameters if _RESET_PARAMETER.match(name)]
    is_wide = any(p.width == 64 for n, p in header.ports.items() if n.endswith("rd_wdata"))
    lines = [_python(top) + ",", *_list("sources", names)]
    lines += _list("includes", includes)
    if defines:
        lines.append(f"defines={_python(defines if any(defines.values()) else list(defines))},")
    lines += [f"parameters={{{_python(starts[0])}: 0x1000}},"] if len(starts) == 1 else []
    lines += [
        f'isa="rv{64 if is_wide else 32}i",  # Add what it has, as in "rv32imc_zicsr".',
        f"clock={_python(clock)},",
        f"reset={_python(reset)},  # With ~ in front, a wire is active low.",
        "reset_address=0x1000," if len(starts) == 1 else "reset_address=0,  # its first pc",
    ]
    for role, port in memory.items():
        lines += _port(role, *port)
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


def _header(
    top: str, beside: Path, sources: list[str], includes: list[str], defines: dict[str, str]
) -> Any:
    from coosca.netlist.modules import LIST_EVERY_FILE, Modules  # Few commands need the parser.

    header = None
    try:
        modules = Modules(read_files(beside, sources, includes, defines, 32), primitives=False)
        header = modules.header(top, {})
        modules.check(header)
    except DesignError as error:
        if _NOT_FOUND.search(text := str(error)):
            advice = "Name the core's other folders with --search, and the macros it needs with -D."
            raise DesignError(f"{text.removesuffix(LIST_EVERY_FILE).strip()}\n{advice}") from None
        if header is None:  # Any other fault can be mended once there is a design file.
            raise
    return header


def _port(role: str, kind: str, prefix: list[str], wires: dict[str, str]) -> list[str]:
    if prefix:
        return [f"{role}={kind}({_python(prefix[0])}),"]
    rows = [f"{name}={_python(wire)},{_remark(name, wire)}" for name, wire in wires.items()]
    if kind == "Direct":
        rows.append("latency=0,  # 1 if the core expects the word in the next cycle")
    return [f"{role}={kind}(", *(f"    {row}" for row in rows), "),"]


def _remark(role: str, wire: Any) -> str:
    return f"  # {_MEANINGS[role]}" if wire == UNKNOWN and role in _MEANINGS else ""


def _list(name: str, items: list[str]) -> list[str]:
    if len(items) > 2:
        return [f"{name}=[", *(f"    {_python(item)}," for item in items), "],"]
    return [f"{name}={_python(items)},"] if items else []


def _dictionary(name: str, items: dict[str, Any], remark: str) -> list[str]:
    rows = [f"    {_python(key)}: {_python(v)},{_remark(key, v)}" for key, v in items.items()]
    return [f"{name}={{  # {remark}", *rows, "},"] if rows else []


def _python(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
