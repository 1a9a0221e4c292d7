"""coosca sweep"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from coosca.cli import options
from coosca.cli.bench import add_measuring, measuring
from coosca.cli.cells import add_library, library_from
from coosca.errors import CooscaError
from coosca.measure import journal, sweep, sweep_table, write_results
from coosca.measure.networks import NETWORKS, NOT_OFFICIAL
from coosca.measure.results import FILES, check_folder
from coosca.tools import say
from coosca.tools.outputs import same_file


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Give each option its values with --set KEY=A,B,C."
    add_measuring(parser, ["coremark"])
    add = parser.add_argument
    add("--area", action="store_true", help="synthesise each core, for its LUTs")
    add("--clock", action="store_true", help="route it too, for its Fmax; takes minutes a point")
    add_library(parser, required=False)
    add(
        "-o",
        "--output",
        type=Path,
        default=Path("sweep"),
        metavar="DIR",
        help="for the CSV, the plot, and the journal that lets it resume (default sweep)",
    )


def main(arguments: Namespace) -> int:
    grid: dict[str, list[str]] = {}
    for key, text in arguments.set:
        values = grid.setdefault(key.lower().replace("-", "_"), [])
        values += filter(None, map(str.strip, text.split(",")))
    if not grid:
        raise CooscaError(
            "There is nothing to sweep. Add --set KEY=A,B,C; `coosca show` lists the options."
        )
    if not arguments.liberty and (arguments.dont_use or arguments.sram_access):
        raise CooscaError("--dont-use and --sram-access are about standard cells. Add --liberty.")
    check_folder(arguments.output)
    own = [arguments.output / name for name in (*FILES, journal.NAME)]
    if arguments.json and any(same_file(arguments.json, file) for file in own):
        raise CooscaError(f"The sweep writes {arguments.json} itself. Give --json another name.")
    points = sweep(
        arguments.design,
        grid,
        area=arguments.area,
        clock=arguments.clock,
        library=library_from(arguments) if arguments.liberty else None,
        folder=arguments.output,
        **measuring(arguments),
    )
    options.write_json(arguments, {"points": [point.to_json() for point in points]})
    written = write_results(points, arguments.output, Path(arguments.design).stem)

    print(sweep_table(points))
    if any(name in NETWORKS for point in points for name in point.scores):
        print(NOT_OFFICIAL)
    for point in points:
        settings = " ".join(f"{key}={value}" for key, value in point.settings.items())
        for error in point.errors:
            print(f"FAILED {settings}: {error}")
    say(f"Wrote {', '.join(map(str, written))}")
    return 1 if any(point.errors for point in points) else 0
