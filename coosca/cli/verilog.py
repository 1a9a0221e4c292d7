"""coosca verilog"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from coosca.cli import options
from coosca.cli.compile import add_compiler_options, program_from
from coosca.errors import CooscaError
from coosca.export import core_verilog, soc_verilog, with_export_ram
from coosca.export.standalone import DEFAULT_RAM, GENERATED
from coosca.software import Program
from coosca.system import SoC
from coosca.system.options import parse_size
from coosca.tools import say, working, write_atomically


def _ram(text: str) -> int | Literal["axi"]:
    try:
        return "axi" if text.strip().lower() == "axi" else parse_size(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is neither a size, such as 64KiB, nor axi") from None


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", required=True, type=options.output_file, metavar="FILE")
    add("--top", choices=["soc", "core"], default="soc", help="what to export (default soc)")
    add("--ram", type=_ram, metavar="SIZE|axi", help="RAM on the chip (default 64KiB), or a port")
    add("--program", nargs="+", metavar="PROGRAM", help="what RAM on the chip starts with")
    add_compiler_options(parser)
    options.add_design(parser)
    options.add_json(parser)


def main(arguments: Namespace) -> int:
    if arguments.top == "core" and (arguments.ram is not None or arguments.program):
        raise CooscaError("--ram and --program are for --top soc. The core alone has no RAM.")
    output: Path = arguments.output
    if _is_users_work(output):
        raise CooscaError(f"{output} exists, and coosca did not write it. Choose another name.")
    soc, ram = options.load_soc(arguments), DEFAULT_RAM if arguments.ram is None else arguments.ram
    contents = b""
    if arguments.program:
        fitted = with_export_ram(soc, ram)
        contents = _ram_contents(program_from(arguments, fitted), fitted)
    with working("Elaborating"):
        is_core = arguments.top == "core"
        exported = core_verilog(soc) if is_core else soc_verilog(soc, ram=ram, contents=contents)

    write_atomically(output, exported.text)
    page = output.with_name(f"{output.stem}.ports.md")
    if output.is_file() and not _is_users_work(page):
        write_atomically(page, exported.page())
        say(f"Wrote module {exported.module} to {output}, and its ports and memory map to {page}")
    ports = [asdict(port) for port in exported.ports.values()]
    options.write_json(arguments, {"verilog": str(output), "top": exported.module, "ports": ports})
    return 0


def _is_users_work(path: Path) -> bool:
    if not path.is_file() or not path.stat().st_size:
        return False
    with path.open("rb") as file:
        return GENERATED.encode() not in file.read(200)


def _ram_contents(program: Program, soc: SoC) -> bytes:
    if program.entry != soc.ram.base:
        raise CooscaError(
            f"{program.name} starts at {program.entry:#x}, but the boot ROM jumps to "
            f"{soc.ram.base:#x}. Link it so that its entry point comes first."
        )
    contents = b""
    for segment in sorted(program.segments, key=lambda segment: segment.address):
        contents = contents.ljust(segment.address - soc.ram.base, b"\0") + segment.data
    return contents
