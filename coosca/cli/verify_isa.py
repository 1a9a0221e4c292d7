"""coosca verify isa"""

from argparse import ArgumentParser, Namespace

from coosca.cli import options
from coosca.verify.isa import verify_isa
from coosca.verify.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("only", nargs="*", metavar="NAME", help="run only the tests whose names contain this")
    add(
        "--sim",
        choices=["verilator", "reference"],
        default="verilator",
        help="test the hardware (the default), or the reference by itself",
    )


def check(arguments: Namespace) -> Report:
    return verify_isa(
        options.load_soc(arguments),
        only=arguments.only,
        simulator=arguments.sim,
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
    )
