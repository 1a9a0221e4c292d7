"""The checks that a broken core must get past: the same that users run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from coosca.simulate import Result, run
from coosca.simulate.model import Model
from coosca.software import Program, assemble, isa_tests
from coosca.system import SoC
from coosca.tools import shipped
from coosca.verify.random import generate

RANDOM_PROGRAMS = 24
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
    platform = soc.platform
    tests = [test for test in isa_tests(platform) if not test.skip_reason]
    for test in sorted(tests, key=lambda test: test.environment):
        yield Check("riscv-tests", test.build(platform), test.name)
    for source in sorted(shipped("sw", "checks").glob("*.S")):
        program = assemble(f'#include "{source.name}"', platform, _flags(soc, source))
        yield Check("directed", program, source.stem)
    for program in programs:
        yield Check("program", program, program.name)
    for number in range(RANDOM_PROGRAMS):
        name = f"random-1-{number}"
        program = assemble(generate(soc, name, lines=_RANDOM_LINES).text(), platform)
        yield Check("random", program, name, number if number % 2 else None)


def _flags(soc: SoC, source: Path) -> list[str]:
    """Tells a program in sw/checks what the design has."""
    hart = soc.platform.hart
    features = [*hart.extensions, *hart.modes[1:]]
    defined = (f"-DHAS_{feature.upper()}" for feature in features)
    return [f"-I{source.parent}", f"-DRAM_END={soc.ram.region.end:#x}", *defined]


def complaint(result: Result) -> str | None:
    """How a check noticed that something is wrong, if it did."""
    if result.outcome == "mismatch":
        return "lock step"
    if result.outcome == "timeout":
        return "it never ends"
    return "its exit status" if result.exit_code else None
