"""coosca verify random"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from coosca.cli import options
from coosca.tools import say
from coosca.verify.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--seed", type=int, default=1, metavar="N", help="chooses the programs (default: 1)")
    add(
        "--instructions",
        type=options.count,
        default=1_000_000,
        metavar="N",
        help="how many to check, not counting trap handlers (default: 1M)",
    )
    add(
        "--against",
        choices=["reference", "spike"],
        default="reference",
        help="with spike, also compare each instruction with Spike's commit log",
    )
    add(
        "--sim",
        choices=["verilator", "reference"],
        default="verilator",
        help="test the hardware (the default), or the reference against Spike",
    )
    add("-o", "--output", type=Path, default=Path(), metavar="DIR", help="where a failure goes")
    add("--no-shrink", action="store_true", help="write a failing program as it is")


def check(arguments: Namespace) -> Report:
    from coosca.verify.random import verify_random

    report = verify_random(
        options.load_soc(arguments),
        seed=arguments.seed,
        instructions=arguments.instructions,
        against=arguments.against,
        simulator=arguments.sim,
        output=arguments.output,
        shrink=not arguments.no_shrink,
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
    )
    extra, coverage = report.extra, report.extra["coverage"]
    say(
        f"{extra['instructions']:,} instructions ({extra['distinct']:,} distinct) and "
        f"{sum(coverage['traps'].values()):,} traps of {len(coverage['traps'])} kinds. "
        f"{coverage['hazards_covered']} of {coverage['hazards_possible']} combinations of "
        "producer, consumer and distance."
    )
    if coverage["pairs_possible"]:
        say(f"{coverage['pairs_covered']} of {coverage['pairs_possible']} kinds of pair.")
    return report
