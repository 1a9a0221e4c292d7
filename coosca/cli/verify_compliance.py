"""coosca verify compliance"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from coosca.cli import options
from coosca.tools import say
from coosca.verify.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("only", nargs="*", metavar="NAME", help="run only the tests whose names contain this")
    add(
        "--suite",
        type=Path,
        metavar="DIR",
        help="a checkout of riscv-arch-test 3.x, or a folder inside one",
    )
    add(
        "-o",
        "--output",
        type=options.output_file,
        default="compliance.html",
        metavar="FILE.html",
        help="where riscof's report goes (default: compliance.html)",
    )
    add(
        "--sim",
        choices=["verilator", "reference"],
        default="verilator",
        help="test the hardware (the default), or the reference by itself",
    )


def check(arguments: Namespace) -> Report:
    from coosca.verify.compliance import verify_compliance

    report = verify_compliance(
        options.load_soc(arguments),
        suite=arguments.suite,
        only=arguments.only,
        report=arguments.output,
        simulator=arguments.sim,
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
    )
    say(f"riscof's report is in {arguments.output}.")
    if report.extra["suite"] == "generated":
        print("These tests are generated. For the official ones, add --suite DIR.")
    return report
