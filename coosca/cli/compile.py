"""coosca compile"""

import shlex
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import get_args

from coosca.cli import options
from coosca.software import Program, build_program
from coosca.software.course import Dialect
from coosca.system import SoC
from coosca.system.platform import Platform
from coosca.tools import kinds, say, write_atomically


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise ArgumentTypeError(f"{text!r} has a quotation mark that is never closed") from error


def add_compiler_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    # These all gather in `cflags`, in the order given.
    for letter, value, summary in (
        ("O", "LEVEL", "optimise (default 2)"),
        ("D", "NAME[=VALUE]", "define a macro"),
        ("I", "FOLDER", "look for headers here too"),
    ):
        joined = f"-{letter}{{}}".format
        add(f"-{letter}", dest="cflags", action="append", type=joined, metavar=value, help=summary)
    add(
        "--cflags",
        action="extend",
        type=_words,
        metavar="FLAGS",
        help='more for the compiler, as in --cflags="-Wall -funroll-loops"',
    )
    add(
        "--dialect",
        choices=get_args(Dialect),
        default="rars",
        help="the teaching simulator whose environment calls the program makes (default rars)",
    )
    add("--compiler", metavar="GCC", help="use `gcc` for RISC-V from PATH, or the one named")


def program_from(arguments: Namespace, soc: SoC) -> Program:
    return program_for(arguments, soc.platform)


def program_for(arguments: Namespace, platform: Platform) -> Program:
    return build_program(
        arguments.program,
        platform,
        flags=getattr(arguments, "cflags", None) or (),
        compiler=getattr(arguments, "compiler", None),
        dialect=getattr(arguments, "dialect", "rars"),
        force=getattr(arguments, "force", False),
    )


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("program", nargs="+", metavar="SOURCE", help="C or assembly files, or an example")
    options.add_output(parser, "-o", "--output", kind=kinds.ELF, required=True, metavar="ELF")
    add_compiler_options(parser)
    options.add_design(parser)
    options.add_json(parser)


def main(arguments: Namespace) -> int:
    soc = options.load_soc(arguments)
    program = program_from(arguments, soc)
    write_atomically(arguments.output, program.content, kinds.ELF)
    size = sum(segment.size for segment in program.segments)
    options.write_json(arguments, {"elf": str(arguments.output), "bytes": size})
    say(f"Wrote {arguments.output}: {size:,} bytes of RAM on {soc.platform.hart.isa}")
    return 0
