"""coosca verify mutation"""

from argparse import ArgumentParser, Namespace

from coosca.cli import options
from coosca.errors import CooscaError
from coosca.software import build_program
from coosca.tools import say
from coosca.verify.mutation.campaign import DEFAULT_MUTANTS, verify_mutation
from coosca.verify.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("programs", nargs="*", metavar="PROGRAM", help="more checks: each must exit with 0")
    add(
        "--mutants",
        type=int,
        default=DEFAULT_MUTANTS,
        metavar="N",
        help="how many automatic mutants to try (default: %(default)s)",
    )
    add("--seed", type=int, default=1, metavar="N", help="chooses the mutants (default: 1)")


def check(arguments: Namespace) -> Report:
    if arguments.scheduler:
        raise CooscaError("verify mutation runs in one process. Leave out --scheduler.")
    soc = options.load_soc(arguments)
    programs = [build_program(each, soc.platform) for each in arguments.programs]
    report = verify_mutation(soc, mutants=arguments.mutants, seed=arguments.seed, programs=programs)
    for test in report.having("passed"):
        say(f"caught {test.name}: {test.reason}")
    return report
