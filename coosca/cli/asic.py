"""coosca asic"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from coosca.cli import options
from coosca.cli.cells import add_library, library_from, quantity
from coosca.cli.compile import add_compiler_options, program_for
from coosca.cli.exporting import add_core_options, core_from, map_from
from coosca.synthesize.asic import build_for_chip
from coosca.synthesize.asic.timing import find_opensta
from coosca.tools import say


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
        type=lambda text: quantity(text, "MHz", 1, 10_000),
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
    library = library_from(arguments)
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
    )
    options.write_json(arguments, report.to_json())
    print(report.text(), flush=True)
    say(f"Wrote the netlist, the constraints and LibreLane's config.yaml to {arguments.output}.")
    if report.failure:
        say(f"coosca: {report.failure}")
    return 1 if report.failure else 0
