"""coosca asic"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from coosca.cli import options
from coosca.cli.compile import add_compiler_options, program_for
from coosca.cli.exporting import add_core_options, core_from, map_from
from coosca.synthesize.asic import build_for_chip, read_library
from coosca.synthesize.asic.timing import find_opensta
from coosca.tools import say


def _quantity(text: str, unit: str, least: float, most: float) -> float:
    try:
        if least <= (value := float(text.lower().removesuffix(unit.lower()))) <= most:
            return value
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number of {unit} from {least:g} to {most:g}")


def add_library(parser: ArgumentParser, *, required: bool) -> None:
    add = parser.add_argument
    add("--liberty", type=Path, required=required, metavar="FILE", help="the standard cells' .lib")
    add("--dont-use", action="append", default=[], metavar="PATTERN", help="cells to avoid")
    add(
        "--sram-access",
        type=lambda text: _quantity(text, "ns", 0, 100),
        default=0,
        metavar="NS",
        help="how long after the clock an SRAM's data comes (default 0)",
    )


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_library(parser, required=True)
    add(
        "-o",
        "--output",
        type=Path,
        default=Path("build", "asic"),
        metavar="DIR",
        help="default: build/asic",
    )
    add(
        "--clock",
        type=lambda text: _quantity(text, "MHz", 1, 10_000),
        metavar="MHZ",
        help="for the constraints (default: the design's)",
    )
    add("--no-timing", action="store_true", help="only the area, which needs no OpenSTA")
    add("--no-parts", action="store_true", help="skip the area of each brick")
    add("--program", nargs="+", metavar="PROGRAM", help="for the test bench to run")
    add_core_options(parser)
    add_compiler_options(parser)
    options.add_design(parser)
    options.add_json(parser)


def main(arguments: Namespace) -> int:
    library = read_library(arguments.liberty, dont_use=arguments.dont_use)
    if not arguments.no_timing:
        find_opensta()
    layout = map_from(arguments, options.load_soc(arguments))
    program = program_for(arguments, layout.platform) if arguments.program else None
    report = build_for_chip(
        *(core_from(arguments, layout, asic=True), library, arguments.output),
        clock_mhz=arguments.clock,
        program=program,
        timing=not arguments.no_timing,
        parts=not arguments.no_parts,
        sram_access_ns=arguments.sram_access,
    )
    options.write_json(arguments, report.to_json())
    print(report.text())
    say(f"Wrote the netlist, the constraints and LibreLane's config.yaml to {arguments.output}.")
    if report.failure:
        say(report.failure)
    return 1 if report.failure else 0
