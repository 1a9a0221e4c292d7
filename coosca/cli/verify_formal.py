"""coosca verify formal"""

from argparse import ArgumentParser, Namespace

from coosca.cli import options
from coosca.tools import say
from coosca.verify.formal.proofs import DEFAULT_SECONDS, verify_formal
from coosca.verify.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("only", nargs="*", metavar="NAME", help="pipeline, compressed, bus, registers or pc")
    add(
        "--bound",
        type=options.count,
        metavar="CYCLES",
        help="for the bounded proofs; at least twice the number of stages plus 4, the default",
    )
    add(
        "--timeout",
        type=options.count,
        default=DEFAULT_SECONDS,
        metavar="SECONDS",
        help="for each run of the solver (default: %(default)s)",
    )
    add("-o", "--output", default=".", metavar="DIR", help="where the wave of a failure goes")


def check(arguments: Namespace) -> Report:
    report = verify_formal(
        options.load_soc(arguments),
        only=arguments.only,
        bound=arguments.bound,
        seconds=arguments.timeout,
        output=arguments.output,
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
    )
    for test in report.having("passed"):
        say(f"{test.name} {test.reason}; {len(test.details['covers'])} covers reached")
    return report
