"""Measuring a grid of a design's options against programs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from coosca.errors import CooscaError
from coosca.measure.bench import MAX_CYCLES, Score, measure
from coosca.measure.journal import Journal
from coosca.measure.point import Cost, Point, mark_pareto
from coosca.simulate import load_design
from coosca.simulate.inputs import outline
from coosca.software import Program, build_program
from coosca.system import SoC, design_options
from coosca.system.options import choose
from coosca.tools import digest, progress, run_jobs, say, shipped
from coosca.verify.recipe import Recipe

MOST_POINTS = 2000
_PACKAGE = Path(__file__).parent.parent


@dataclass(frozen=True)
class _Job:
    """Runs `program`, or synthesises the core if there is none."""

    key: str
    recipe: Recipe
    program: Program | None = None
    check: bool = True
    max_cycles: int = MAX_CYCLES
    route: bool = False


def sweep(
    design: str | Path,
    grid: Mapping[str, Sequence[Any]],
    programs: Sequence[str | Path] = ("coremark",),
    *,
    area: bool = False,
    clock: bool = False,
    folder: Path | None = None,
    flags: Sequence[str] = (),
    compiler: str | None = None,
    check: bool = True,
    max_cycles: int = MAX_CYCLES,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Point]:
    """A point for each combination of the values in `grid`. `area` synthesises each core, and
    `clock` routes it too. With a `folder`, what was measured there before is not repeated."""
    points = _points(design, grid)
    plan: list[tuple[Point, _Job]] = []
    with progress(f"Preparing {len(points)} points", len(points)) as advance:
        for point in points:
            try:
                soc = load_design(design, point.settings)
            except CooscaError as error:
                point.errors.append(str(error))
            else:
                jobs_here = _plan(soc, point, programs, flags, compiler, check, max_cycles)
                plan += ((point, job) for job in jobs_here)
                if area or clock:
                    key = digest(_identity(soc), _PACKAGE / "synthesize", clock)
                    plan.append((point, _Job(key, Recipe.of(soc), route=clock)))
            advance()
    if not any(job.program for _, job in plan):
        raise CooscaError(points[0].errors[0])  # The fault is in no one point.

    journal = Journal(folder)
    failures = _run_missing([job for _, job in plan], journal, jobs, scheduler)
    for point, job in plan:
        found = journal.get(job.key)
        if found is None:
            subject = job.program.name if job.program else "synthesis"
            point.errors.append(f"{subject}: {failures[job.key]}")
        elif job.program:
            point.scores[job.program.name] = replace(Score(**found), program=job.program.name)
        else:
            point.cost = Cost(**found)
    mark_pareto(points)
    return points


def _points(design: str | Path, grid: Mapping[str, Sequence[Any]]) -> list[Point]:
    """A mistyped option or value is refused here, before any work."""
    options = design_options(design)
    first = {name: values[0] for name, values in grid.items() if len(values)}
    for name, values in grid.items():
        if not len(values) or isinstance(values, str):
            raise CooscaError(f"Give {name} a list of values, as in --set {name}=A,B,C.")
        for value in values:
            choose(Path(design).stem, options, {**first, name: value})
    axes = [list(dict.fromkeys(values)) for values in grid.values()]
    if (count := prod(map(len, axes))) > MOST_POINTS:
        raise CooscaError(f"The grid has {count:,} points; the limit is {MOST_POINTS:,}. Split it.")
    return [Point(dict(zip(grid, values, strict=True))) for values in product(*axes)]


def _identity(soc: SoC) -> str:
    assert soc.origin
    return digest(soc.origin.sources, outline([soc.origin.options, soc.core, soc.devices]))


def _plan(
    soc: SoC,
    point: Point,
    programs: Sequence[str | Path],
    flags: Sequence[str],
    compiler: str | None,
    check: bool,
    max_cycles: int,
) -> Iterator[_Job]:
    """Programs are built here, for a worker may not have their sources."""
    recipe, identity = Recipe.of(soc), digest(_identity(soc), shipped("sim"))
    for name in programs:
        try:
            program = build_program(name, soc.platform, flags=flags, compiler=compiler)
        except CooscaError as error:
            point.errors.append(str(error))
            continue
        image = [(segment.address, segment.data) for segment in program.segments]
        key = digest(identity, image, program.entry, check, max_cycles)
        yield _Job(key, recipe, program, check, max_cycles)


def _run_missing(
    planned: list[_Job], journal: Journal, jobs: int | None, scheduler: str | None
) -> dict[str, str]:
    """Gives the failures by key. They are not kept, so the next run tries them again."""
    distinct = {job.key: job for job in planned}
    missing = [job for job in distinct.values() if journal.get(job.key) is None]
    if kept := len(distinct) - len(missing):
        say(f"Resuming: {kept} of {len(distinct)} measurements are already made.")
    # Neighbours then belong to different points, and do not wait for the same model.
    missing.sort(key=lambda job: (not job.program, job.program.name if job.program else ""))
    tied = next((job.recipe for job in missing if job.recipe.built), None)
    placement = tied.placement(jobs, scheduler) if tied else {"jobs": jobs, "scheduler": scheduler}
    failures = {}
    for done in run_jobs(_perform, missing, description="Sweeping", **placement):
        if done.value is None:
            failures[done.item.key] = done.error or ""
        else:
            journal.add(done.item.key, done.value)
    return failures


def _perform(job: _Job) -> dict[str, Any]:
    soc = job.recipe.load()
    if job.program:
        return asdict(measure(soc, job.program, check=job.check, max_cycles=job.max_cycles))
    from coosca.synthesize import measure_core

    report = measure_core(soc, route=job.route, parts=False)
    if job.route and report.fmax_mhz is None:
        raise CooscaError(report.failure or "The core could not be routed.")
    return {**asdict(report.area), "fmax_mhz": report.fmax_mhz}
