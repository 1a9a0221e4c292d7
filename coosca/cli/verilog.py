"""coosca verilog"""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from coosca.cli import options
from coosca.cli.compile import add_compiler_options, program_for, program_from
from coosca.cli.exporting import CORE_OPTIONS, add_core_options, core_from, map_from
from coosca.errors import CooscaError
from coosca.export import ExportedVerilog, soc_verilog, with_export_ram
from coosca.export.openocd import openocd_files
from coosca.export.page import GENERATED
from coosca.export.standalone import DEFAULT_RAM, SOC_MODULE
from coosca.integration import companion_files
from coosca.integration.images import ram_images
from coosca.integration.text import OURS
from coosca.system import SoC
from coosca.system.options import parse_size
from coosca.tools import Kind, check_output, is_stream, kinds, say, working, write_atomically

_VERILOG = Kind("Verilog that coosca wrote", rb"// " + re.escape(GENERATED.encode()))

Files = Mapping[str, str | bytes]


def _ram(text: str) -> int | Literal["axi"]:
    try:
        return "axi" if text.strip().lower() == "axi" else parse_size(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is neither a size, such as 64KiB, nor axi") from None


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    options.add_output(parser, "-o", "--output", kind=_VERILOG, required=True, metavar="FILE")
    add("--top", choices=["soc", "core"], default="soc", help="what to export (default soc)")
    add("--ram", type=_ram, metavar="SIZE|axi", help="RAM on the chip (default 64KiB), or a port")
    add("--program", nargs="+", metavar="PROGRAM", help="what the memories start with")
    add("--asic", action="store_true", help="no initial values, and a module for each memory")
    add_core_options(parser)
    add_compiler_options(parser)
    options.add_design(parser)
    options.add_json(parser)


def main(arguments: Namespace) -> int:
    output: Path = arguments.output
    _check_options(arguments)
    exported, files = (_core if arguments.top == "core" else _soc)(
        arguments, options.load_soc(arguments)
    )
    files = {**files, **openocd_files(exported.soc, f"{output.stem}.openocd.cfg")}
    if output.name in files:
        raise CooscaError(
            f"Another file of the export is called {output.name}. End the name in .v."
        )

    write_atomically(output, exported.text, _VERILOG)
    written = []
    if not is_stream(output):
        say(f"Wrote module {exported.module} to {output}.")
        written = _write_beside(arguments, {f"{output.stem}.ports.md": exported.page(), **files})
    if exported.is_system_verilog and output.suffix != ".sv":
        say("It holds SystemVerilog from the design's sources, so have your tools read it as that.")
    result = {"verilog": str(output), "top": exported.module, "files": list(map(str, written))}
    ports = [asdict(port) for port in exported.ports.values()]
    options.write_json(arguments, {**result, "ports": ports, **_chip(exported)})
    return 0


def _check_options(arguments: Namespace) -> None:
    given = [name for name in CORE_OPTIONS if getattr(arguments, name) is not None]
    if arguments.top == "soc" and given:
        raise CooscaError(f"--{given[0].replace('_', '-')} is for the core alone. Add --top core.")
    if arguments.top == "core" and arguments.ram is not None:
        raise CooscaError("--ram is for --top soc. Tell the core where RAM is with --cached.")
    if arguments.top == "core" and arguments.program and is_stream(arguments.output):
        raise CooscaError("The program's images go beside the Verilog. Name a file with -o.")


def _core(arguments: Namespace, soc: SoC) -> tuple[ExportedVerilog, Files]:
    layout = map_from(arguments, soc)
    program = program_for(arguments, layout.platform) if arguments.program else None
    exported = core_from(arguments, layout, asic=arguments.asic)
    elf = {f"{arguments.output.stem}.program.elf": program.content} if program else {}
    return exported, {**companion_files(exported, arguments.output.name, program), **elf}


def _soc(arguments: Namespace, soc: SoC) -> tuple[ExportedVerilog, Files]:
    ram, contents = DEFAULT_RAM if arguments.ram is None else arguments.ram, {}
    if arguments.program:
        fitted = with_export_ram(soc, ram)
        for region, address, data in ram_images(program_from(arguments, fitted), fitted.platform):
            contents[region.name] = bytes(address - region.base) + data
    name = SOC_MODULE if arguments.name is None else arguments.name
    with working("Elaborating"):
        return soc_verilog(soc, ram=ram, contents=contents, name=name, asic=arguments.asic), {}


def _write_beside(arguments: Namespace, files: Files) -> list[Path]:
    """Nobody named these files, so a user's own of such a name is no reason to fail."""
    written = []
    for name, content in files.items():
        path, kind = (
            arguments.output.with_name(name),
            OURS if isinstance(content, str) else kinds.ELF,
        )
        try:
            check_output(path, kind, [*(arguments.program or ()), *filter(None, [arguments.json])])
            write_atomically(path, content, kind)
            written.append(path)
        except CooscaError as error:
            say(f"Did not write {name}: {error}")
    if written:
        say(f"Wrote {', '.join(path.name for path in written)} beside it.")
    return written


def _chip(exported: ExportedVerilog) -> dict[str, object]:
    if not exported.chip:
        return {}
    memories = [
        {"module": m.name, "rows": m.depth, "bits": m.width, "sram": m.is_sram, "instances": paths}
        for m, paths in exported.chip.memories.items()
    ]
    return {"memories": memories, "start_cycles": exported.chip.start_cycles}
