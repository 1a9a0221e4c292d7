"""The proofs that apply to a design, and what became of each."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path

from coosca.core import FetchPort
from coosca.core.memory.cache import Cache
from coosca.errors import CooscaError, DesignError, suggest
from coosca.system import SoC
from coosca.system.user_errors import showing_user_lines
from coosca.tools import require_tool, run_jobs, write_atomically
from coosca.verify.formal import buses, compressed, retirement, stages
from coosca.verify.formal.bench import Bench, Problem
from coosca.verify.formal.sby import Answer, find_sby, solve
from coosca.verify.report import Report, TestResult

DEFAULT_SECONDS = 1800
_ONLY_BY_NAME = "it leaves the caches out and may take very long, so it runs only when named"
_ONE_LANE = "it needs a core without caches, which two lanes cannot do without"
_LOOP = "it may be that `valid` depends on `ready`, or a response on this cycle's request"


def verify_formal(
    soc: SoC,
    *,
    only: Sequence[str] = (),
    bound: int | None = None,
    seconds: int = DEFAULT_SECONDS,
    output: Path | str = ".",
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Report:
    """`only` holds names of proofs, or their beginnings. A failure's wave goes into `output`."""
    least = retirement.bound_for(soc.core.of_bricks("`verify formal`"))
    if bound is not None and bound < least:
        raise CooscaError(f"--bound is {bound}, but this pipeline needs at least {least} cycles.")
    if seconds < 1:
        raise CooscaError(f"--timeout is {seconds}; it must be at least 1 second.")
    if Path(output).exists() and not Path(output).is_dir():
        raise CooscaError(f"{output} is a file. Name a folder for the waves of failures.")
    benches = _chosen(_benches(soc, bound or least), only)
    if not only and soc.core.all(Cache) and soc.core.stages[-1].width == 1:
        benches |= dict.fromkeys(("registers", "pc"), lambda: _ONLY_BY_NAME)
    if not scheduler:
        find_sby()
        require_tool("yosys")

    tests: dict[str, TestResult] = {}
    problems: dict[str, Problem] = {}
    for name, make in benches.items():
        with showing_user_lines():
            bench = make()
            if isinstance(bench, str):
                tests[name] = TestResult(name, "skipped", bench)
                continue
            try:
                problems[name] = bench.problem()
            except DesignError as error:
                if not name.startswith("bus") or "combinational loop" not in str(error):
                    raise
                tests[name] = TestResult(name, "failed", f"{_LOOP}\n{error}")
    job = partial(_solve, seconds)
    description = f"Running {len(problems)} proof{'s' * (len(problems) != 1)}"
    for done in run_jobs(
        job, problems.items(), jobs=jobs, scheduler=scheduler, description=description
    ):
        name, problem = done.item
        if done.value is None:
            raise CooscaError(f"The proof {name} could not be run: {done.error}")
        tests[name] = judge(name, problem, done.value, Path(output))
    return Report([tests[name] for name in benches])


def _benches(soc: SoC, bound: int) -> dict[str, Callable[[], Bench | str]]:
    """Each gives a bench, or the reason why there is none."""
    devices = (device for device in soc.devices if device not in soc.rams)
    benches: dict[str, Callable[[], Bench | str]] = {
        "pipeline": partial(stages.pipeline_bench, soc),
        "compressed": partial(compressed.compressed_bench, soc),
        "bus-core": partial(buses.core_bench, soc, bound),
        "bus-interconnect": partial(buses.interconnect_bench, soc, soc.core[FetchPort].straddles),
        **{f"bus-{device.name}": partial(buses.device_bench, soc, device) for device in devices},
        "registers": partial(retirement.registers_bench, soc, bound),
        "pc": partial(retirement.pc_bench, soc, bound),
    }
    if soc.core.stages[-1].width > 1:
        benches |= dict.fromkeys(("registers", "pc"), lambda: _ONE_LANE)
    if brick := next((brick for brick in soc.core.bricks if brick.sources), None):
        reason = f"{brick.name} has Verilog, which the proofs cannot take"
        benches |= dict.fromkeys(("pipeline", "bus-core", "registers", "pc"), lambda: reason)
    return benches


def _chosen(
    benches: dict[str, Callable[[], Bench | str]], only: Sequence[str]
) -> dict[str, Callable[[], Bench | str]]:
    wanted = tuple(name.lower() for name in only)
    for start in wanted:
        if not any(name.startswith(start) for name in benches):
            raise CooscaError(f"There is no proof called {start}. {suggest(start, benches)}")
    return {name: make for name, make in benches.items() if name.startswith(wanted or "")}


def _solve(seconds: int, item: tuple[str, Problem]) -> Answer:
    return solve(item[1], seconds=seconds)


def judge(name: str, problem: Problem, answer: Answer, folder: Path) -> TestResult:
    details: dict[str, object] = {
        "bound": problem.bound,
        "claims": list(problem.claims.values()),
        "covers": answer.reached,
    }
    failed = partial(TestResult, name, "failed", details=details)
    if answer.wave:
        path = _save(folder, name, answer.wave)
        reason = f"in cycle {answer.cycles} it is untrue that {', and that '.join(answer.broken)}"
        details.update(broken=list(answer.broken), wave=str(path))
        return failed(f"{reason}\nThe wave is in {path}")
    if answer.timed_out:
        return failed("the solver ran out of time. Raise --timeout.")
    if missed := [text for text in problem.covers.values() if text not in answer.reached]:
        reason = f"its claims hold, but may be empty. Within {problem.cover_bound} cycles, "
        return failed(f"{reason}this cannot happen: {'; '.join(missed)}")
    reach = f"for {problem.bound} cycles" if problem.bound else "for all time"
    return TestResult(name, "passed", f"holds {reach}", details)


def _save(folder: Path, name: str, wave: bytes) -> Path:
    """Beside any file of that name, never over it."""
    paths = (folder / f"formal-{name}{f'.{copy}' if copy else ''}.vcd" for copy in count())
    path = next(each for each in paths if not each.exists())
    write_atomically(path, wave)
    return path
