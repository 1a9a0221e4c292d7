"""Measuring programs on a design, and the scores of the standard benchmarks."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from coosca.errors import CooscaError
from coosca.simulate import Result, build_model, run
from coosca.simulate.tuning.tuner import Tuning
from coosca.software import Program, build_program
from coosca.system import SoC
from coosca.tools import run_jobs
from coosca.verify.recipe import Recipe

MAX_CYCLES = 1_000_000_000
_DHRYSTONES_A_SECOND_OF_ONE_MIPS = 1757  # the VAX-11/780
_MEASURED_REGION = re.compile(r"^cycles (\d+) instret (\d+)", re.MULTILINE)
_DHRYSTONE_VALUE = re.compile(r"^ *(\S+): +(.*)\n +should be: +(.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Score:
    program: str
    cycles: int = 0
    instructions: int = 0
    per_mhz: float | None = None
    unit: str = ""
    """`CoreMark/MHz` or `DMIPS/MHz` for those two, and `ops/cycle` for a network."""
    error: str | None = None
    """Why there are no figures."""

    @property
    def ipc(self) -> float:
        return self.instructions / self.cycles if self.cycles else 0.0

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "ipc": self.ipc}


def measure(
    soc: SoC, program: Program, *, check: bool = True, max_cycles: int = MAX_CYCLES
) -> Score:
    """Counts the whole run, or the region for which the program prints `cycles N instret N`.
    Raises if the program fails, since a wrong answer has no speed."""
    return measure_with_result(soc, program, check=check, max_cycles=max_cycles)[0]


def measure_with_result(
    soc: SoC, program: Program, *, check: bool, max_cycles: int, tuning: Tuning = "background"
) -> tuple[Score, Result]:
    result = run(soc, program, check=check, max_cycles=max_cycles, tuning=tuning)
    if result.outcome != "exit":
        raise CooscaError(result.message)
    output = result.output.decode(errors="replace").replace("\r\n", "\n")
    if result.exit_code:
        ending = output.strip().splitlines()[-2:]
        if "(setStats" in output:
            ending = ["A benchmark reads mcycle, so the design needs the Counters brick."]
        raise CooscaError("\n".join([f"It exited with {result.exit_code}.", *ending]))
    return score_of(program.name, output, result.cycles, result.instructions), result


def score_of(name: str, output: str, cycles: int, instructions: int) -> Score:
    """The counts are those of the whole run, and give way to any that the program printed."""
    if region := _MEASURED_REGION.search(output):
        cycles, instructions = map(int, region.groups())
        if not cycles:
            raise CooscaError(f"{name} measured 0 cycles. Does the design's mcycle count?")
    return Score(name, cycles, instructions, *rating(output, cycles))


def rating(output: str, cycles: int) -> tuple[float | None, str]:
    """The score that a benchmark's output earns, once its answers are checked."""
    if "CoreMark Size" in output and (loops := re.search(r"^Iterations +: (\d+)", output, re.M)):
        if "Correct operation validated" not in output:
            raise CooscaError("CoreMark's CRCs are wrong.")
        return int(loops[1]) * 1e6 / cycles, "CoreMark/MHz"
    if work := re.search(r"^multiply-adds (\d+)$", output, re.MULTILINE):
        return 2 * int(work[1]) / cycles, "ops/cycle"
    if loops := re.search(r"^Trying (\d+) runs through Dhrystone", output, re.MULTILINE):
        runs = int(loops[1])
        if not (values := _DHRYSTONE_VALUE.findall(output)):
            raise CooscaError("Dhrystone did not print its final values.")
        for name, value, wanted in values:
            wanted = wanted.replace("Number_Of_Runs + 10", str(runs + 10))
            if value != wanted and "implementation-dependent" not in wanted:
                raise CooscaError(f"Dhrystone's {name} is {value}, but should be {wanted}.")
        return runs * 1e6 / cycles / _DHRYSTONES_A_SECOND_OF_ONE_MIPS, "DMIPS/MHz"
    return None, ""


def bench(
    soc: SoC,
    programs: Sequence[str | Path] = ("coremark", "dhrystone"),
    *,
    flags: Sequence[str] = (),
    compiler: str | None = None,
    check: bool = True,
    max_cycles: int = MAX_CYCLES,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Score]:
    """A score for each program: a benchmark's name, an example, a source file or an ELF."""
    built = [build_program(name, soc.platform, flags=flags, compiler=compiler) for name in programs]
    if not scheduler:
        build_model(soc)
    recipe = Recipe.of(soc)
    job = partial(_measure_job, recipe, check=check, max_cycles=max_cycles)
    placement = recipe.placement(jobs, scheduler)
    scores = {
        done.item: done.value or Score(done.item.name, error=done.error)
        for done in run_jobs(job, built, **placement, description="Running the benchmarks")
    }
    return [scores[program] for program in built]


def _measure_job(recipe: Recipe, program: Program, *, check: bool, max_cycles: int) -> Score:
    return measure(recipe.load(), program, check=check, max_cycles=max_cycles)
