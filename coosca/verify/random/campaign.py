"""Runs random programs until enough instructions have been checked, or one fails."""

import shlex
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import count
from math import ceil
from pathlib import Path

from coosca.errors import CooscaError, suggest
from coosca.simulate import build_model
from coosca.system import SoC, design_options
from coosca.tools import run_jobs, say, working, write_atomically
from coosca.verify.outside import require_spike
from coosca.verify.random.coverage import Coverage
from coosca.verify.random.generate import LINES, generate
from coosca.verify.random.layout import Layout
from coosca.verify.random.program import RandomProgram
from coosca.verify.random.trial import Trial, Verdict
from coosca.verify.recipe import Recipe
from coosca.verify.report import Report, TestResult

JUDGES = ("reference", "spike")
DEFAULT_INSTRUCTIONS = 1_000_000
_RUNS_OF_A_LINE = 5
"""About how often each line of a program runs."""
_FEWEST_LINES = 200


@dataclass(frozen=True)
class _Plan:
    """Everything that decides the programs, each of which then has a number."""

    seed: int
    lines: int
    simulator: str
    against_spike: bool

    def name(self, number: int) -> str:
        return f"random-{self.seed}-{number}"

    def program(self, soc: SoC, number: int) -> RandomProgram:
        seed = self.name(number)
        return generate(soc, seed, lines=self.lines, portable=self.against_spike)

    def trial(self, soc: SoC, number: int) -> Trial:
        delays = (self.seed * 1_000_003 + number) % (1 << 31) if number % 2 else None
        return Trial(soc, self.simulator, self.against_spike, delays)


def verify_random(
    soc: SoC,
    *,
    seed: int = 1,
    instructions: int = DEFAULT_INSTRUCTIONS,
    against: str = "reference",
    simulator: str = "verilator",
    output: Path | str = ".",
    shrink: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Report:
    """Stops at the first program that fails, and writes it, shrunk, in the folder `output`."""
    _check_options(soc, instructions, against, simulator, Path(output))
    if against == "spike" and not scheduler:
        require_spike()
    if simulator == "verilator" and not scheduler:
        build_model(soc)  # Once, and with any error in the design told once.

    lines = max(_FEWEST_LINES, min(LINES, instructions // (4 * _RUNS_OF_A_LINE)))
    plan, recipe = _Plan(seed, lines, simulator, against == "spike"), Recipe.of(soc)
    verdicts: dict[int, Verdict] = {}
    total = Coverage()
    failed = None
    while total.instructions < instructions and failed is None:
        each = total.instructions / len(verdicts) if verdicts else lines * _RUNS_OF_A_LINE
        batch = ceil((instructions - total.instructions) / max(each, lines))
        finished = run_jobs(
            partial(_judge, recipe, plan),
            range(len(verdicts), len(verdicts) + batch),
            **recipe.placement(jobs, scheduler),
            description=f"Running {batch} random program{'s' * (batch > 1)}",
        )
        with closing(finished):  # type: ignore[type-var]
            for done in finished:
                if done.value is None:
                    raise CooscaError(f"{plan.name(done.item)} could not be run: {done.error}")
                verdicts[done.item] = done.value
                total.add(done.value.coverage)
                if done.value.failure:
                    failed = done.item
                    break

    tests = [
        _explain(soc, plan, number, verdict, Path(output), shrink=shrink)
        if verdict.failure
        else TestResult(plan.name(number), "passed", details=_counts(verdict.coverage))
        for number, verdict in sorted(verdicts.items())
    ]
    lanes = max((stage.width for stage in soc.core.stages), default=1)
    coverage = total.to_json(soc.platform.hart, lanes if simulator != "reference" else 1)
    return Report(tests, {**_counts(total), "seed": seed, "against": against, "coverage": coverage})


def _check_options(soc: SoC, instructions: int, against: str, simulator: str, output: Path) -> None:
    if instructions < 1:
        raise CooscaError(f"--instructions is {instructions}; it must be at least 1.")
    if against not in JUDGES:
        raise CooscaError(f"Cannot compare with {against}. {suggest(against, JUDGES)}")
    if simulator == against:
        raise CooscaError("That would compare the reference with itself. Add --against spike.")
    if output.exists() and not output.is_dir():
        raise CooscaError(f"{output} is a file. Name a folder for the program that fails.")
    if "i" not in soc.platform.hart.extensions:
        raise CooscaError("Random programs need every base instruction. Add the missing bricks.")
    Layout.of(soc.platform)


def _judge(recipe: Recipe, plan: _Plan, number: int) -> Verdict:
    soc = recipe.load()
    return plan.trial(soc, number).judge(plan.program(soc, number))


def _counts(coverage: Coverage) -> dict[str, int]:
    return {"instructions": coverage.instructions, "distinct": coverage.distinct}


def _explain(
    soc: SoC, plan: _Plan, number: int, verdict: Verdict, folder: Path, *, shrink: bool
) -> TestResult:
    trial, program, failure = plan.trial(soc, number), plan.program(soc, number), verdict.failure
    if shrink:
        say(f"{plan.name(number)} failed: {failure.splitlines()[0]}")
        with working("Shrinking it"):
            trial, program = trial.shrink(program, verdict.outcome)
        failure = trial.judge(program).failure or failure
    options = shlex.join(_replay_options(trial))
    comment = f"// A random program that fails. Replay it with: coosca run FILE {options}"
    path = _save(folder, plan.name(number), f"{' '.join(comment.split())}\n{program.listing()}")
    replay = f"coosca run {shlex.quote(str(path))} {options}".rstrip()
    details = {**_counts(verdict.coverage), "file": str(path), "replay": replay}
    return TestResult(plan.name(number), "failed", f"{failure}\nReplay it: {replay}", details)


def _replay_options(trial: Trial) -> list[str]:
    options = []
    if origin := trial.soc.origin:
        recipe, defaults = Recipe.of(trial.soc), design_options(origin.path)
        options += ["--design", recipe.design or str(origin.path)]
        for key, value in recipe.settings.items():
            if origin.options[key] != defaults[key].default:
                options += ["--set", f"{key}={value}"]
    if trial.simulator != "verilator":
        options += ["--sim", trial.simulator]
    elif trial.bus_delay_seed is not None:
        options += ["--bus-delays", str(trial.bus_delay_seed)]
    return options


def _save(folder: Path, name: str, text: str) -> Path:
    """Beside any file of that name, never over it."""
    paths = (folder / f"{name}{f'.{copy}' if copy else ''}.S" for copy in count())
    path = next(each for each in paths if not each.exists() or each.read_bytes() == text.encode())
    write_atomically(path, text)
    return path
