"""Running the riscv-tests that apply to a design, in lock step with the reference."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import partial

from coosca.errors import CooscaError
from coosca.simulate import build_model, run
from coosca.simulate.running import Simulator
from coosca.software import IsaTest, isa_tests
from coosca.system import SoC
from coosca.tools import run_jobs
from coosca.verify.recipe import Recipe
from coosca.verify.report import Report, TestResult

# Many times what the longest test takes on the slowest shipped design.
MAX_CYCLES = 5_000_000
_UNEXPECTED_TRAP = 1337 >> 1


def verify_isa(
    soc: SoC,
    *,
    only: Sequence[str] = (),
    simulator: Simulator = "verilator",
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Report:
    """`only` holds parts of names, or patterns such as `rv64u?-p-*`."""
    tests = isa_tests(soc.platform)
    for pattern in only:
        if not any(_matches(test, pattern) for test in tests):
            raise CooscaError(f"No test matches {pattern}. Names look like {tests[0].name}.")
    tests = [test for test in tests if not only or any(_matches(test, each) for each in only)]
    results = {t: TestResult(t.name, "skipped", t.skip_reason) for t in tests if t.skip_reason}
    applicable = [test for test in tests if not test.skip_reason]

    if applicable and simulator == "verilator" and not scheduler:
        build_model(soc)  # Once, and with any error in the design told once.
    recipe = Recipe.of(soc)
    job = partial(_run_test, recipe, simulator)
    description = f"Running {len(applicable)} riscv-tests"
    for done in run_jobs(
        job, applicable, **recipe.placement(jobs, scheduler), description=description
    ):
        results[done.item] = done.value or TestResult(done.item.name, "failed", done.error or "")
    return Report([results[test] for test in tests])


def _matches(test: IsaTest, pattern: str) -> bool:
    return fnmatchcase(test.name, f"*{pattern.lower()}*")


def _run_test(recipe: Recipe, simulator: Simulator, test: IsaTest) -> TestResult:
    soc = recipe.load()
    result = run(soc, test.build(soc.platform), simulator=simulator, max_cycles=MAX_CYCLES)
    details = {"cycles": result.cycles, "instructions": result.instructions}
    if result.outcome != "exit":
        reason = result.message
    elif not result.exit_code:
        return TestResult(test.name, "passed", details=details)
    elif result.exit_code & _UNEXPECTED_TRAP == _UNEXPECTED_TRAP:
        reason = "it took an unexpected trap"
    else:
        reason = (
            result.output.decode(errors="replace").strip() or f"check {result.exit_code} failed"
        )
    return TestResult(test.name, "failed", reason, details)
