"""The checks that a broken core must get past: the same that users run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from coosca.simulate import Result, run
from coosca.simulate.model import Model
from coosca.software import Program, assemble, isa_tests
from coosca.system import SoC
from coosca.tools import shipped
from coosca.verify.mutation.cases import (
    build_case,
    case_sources,
    float_case_sources,
    has_what_cases_need,
)
from coosca.verify.random import generate

RANDOM_PROGRAMS = 20
_PAGED_TESTS_APART = 24
_RANDOM_LINES = 3000
_MOST_CYCLES = 50_000_000


@dataclass(frozen=True)
class Check:
    kind: str
    program: Program
    name: str
    bus_delay_seed: int | None = None

    def run(self, soc: SoC, model: Model, healthy: Result | None = None) -> Result:
        limit = 2 * healthy.cycles + 1000 if healthy else _MOST_CYCLES
        return run(
            soc, self.program, model=model, max_cycles=limit, bus_delay_seed=self.bus_delay_seed
        )


def checks_for(soc: SoC, programs: Sequence[Program]) -> Iterator[Check]:
    """The cheapest first."""
    platform = soc.platform
    tests = [test for test in isa_tests(platform) if not test.skip_reason]
    for test in tests:
        if test.environment == "p":
            yield Check("riscv-tests", test.build(platform), test.name)
    yield from directed_checks(soc)
    if has_what_cases_need(soc):
        for source in case_sources() + (float_case_sources() if platform.hart.flen == 64 else []):
            yield Check("directed", build_case(source, platform), source.stem)
    for program in programs:
        yield Check("program", program, program.name)
    for number in range(RANDOM_PROGRAMS):
        name = f"random-1-{number}"
        program = assemble(generate(soc, name, lines=_RANDOM_LINES).text(), platform)
        yield Check("random", program, name, number if number % 2 else None)
    # These are slow, and all put the same small kernel round a test that has run already.
    for test in [test for test in tests if test.environment == "v"][::_PAGED_TESTS_APART]:
        yield Check("riscv-tests", test.build(platform), test.name)


def directed_checks(soc: SoC) -> Iterator[Check]:
    """The programs in sw/checks, which macros tell what the design has."""
    hart, folder = soc.platform.hart, shipped("sw", "checks")
    features = [*hart.extensions, *hart.modes[1:], *(["pmp"] if hart.pmp_entries else [])]
    flags = [f"-I{folder}", f"-DRAM_BASE={soc.ram.base:#x}", f"-DRAM_END={soc.ram.region.end:#x}"]
    flags += [f"-DHAS_{feature.upper()}" for feature in features]
    for source in sorted(folder.glob("*.S")):
        program = assemble(source.read_text(encoding="utf-8"), soc.platform, flags)
        yield Check("directed", program, source.stem)


def complaint(result: Result) -> str | None:
    """How a check noticed that something is wrong, if it did."""
    if result.outcome == "mismatch":
        return "lock step"
    if result.outcome == "timeout":
        return "it never ends"
    return "its exit status" if result.exit_code else None
