"""Measuring a grid of a design's options against programs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import product
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coosca.errors import CooscaError
from coosca.measure.bench import MAX_CYCLES, Score, measure
from coosca.measure.journal import Journal
from coosca.measure.networks import NETWORKS, build_network
from coosca.measure.point import ChipCost, Cost, Point, mark_pareto
from coosca.simulate import elaborate, load_design
from coosca.simulate.inputs import outline
from coosca.software import Program, build_program
from coosca.system import design_options, shipped_designs
from coosca.system.options import choose
from coosca.tools import digest, run_jobs, say, shipped
from coosca.verify.recipe import Recipe

if TYPE_CHECKING:
    from coosca.synthesize.asic import Library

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
    library: "Library | None" = None


def sweep(
    design: str | Path,
    grid: Mapping[str, Sequence[Any]],
    programs: Sequence[str | Path] = ("coremark",),
    *,
    area: bool = False,
    clock: bool = False,
    library: "Library | None" = None,
    folder: Path | None = None,
    flags: Sequence[str] = (),
    compiler: str | None = None,
    check: bool = True,
    max_cycles: int = MAX_CYCLES,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Point]:
    """A point for each combination of the values in `grid`. `area` synthesises each core, and
    `clock` routes it too. With a `library`, those figures are of its standard cells instead of an
    FPGA. With a `folder`, what was measured there before is not repeated."""
    if library and clock and not scheduler:
        from coosca.synthesize.asic.timing import find_opensta

        find_opensta()
    area = area or library is not None
    points, journal = _points(design, grid), Journal(folder)
    planning = partial(
        _plan, design, programs, flags, compiler, check, max_cycles, area, clock, library
    )
    # Only a user's design is elaborated at this step, and only plain options can be sent.
    plain = all(isinstance(value, str | int) for values in grid.values() for value in values)
    lanes = jobs if plain and str(design) not in shipped_designs() else 1
    planned: dict[int, list[_Job]] = {}
    numbered = [(number, point.settings) for number, point in enumerate(points)]
    for done in run_jobs(planning, numbered, jobs=lanes, description="Preparing the points"):
        planned[done.item[0]], points[done.item[0]].errors = done.value or ([], [str(done.error)])
    plan = [(point, job) for number, point in enumerate(points) for job in planned[number]]
    if not any(job.program for _, job in plan):
        raise CooscaError(points[0].errors[0])  # The fault is in no one point.

    journal.save()
    failures = _run_missing([job for _, job in plan], journal, jobs, scheduler)
    for point, job in plan:
        found = journal.get(job.key)
        if found is None:
            subject = job.program.name if job.program else "synthesis"
            point.errors.append(f"{subject}: {failures[job.key]}")
        elif job.program:
            point.scores[job.program.name] = replace(Score(**found), program=job.program.name)
        else:
            point.cost = (ChipCost if library else Cost)(**found)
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


def _plan(
    design: str | Path,
    programs: Sequence[str | Path],
    flags: Sequence[str],
    compiler: str | None,
    check: bool,
    max_cycles: int,
    area: bool,
    clock: bool,
    library: "Library | None",
    point: tuple[int, Mapping[str, Any]],
) -> tuple[list[_Job], list[str]]:
    """A point's jobs and errors. Programs are built here, for a cluster lacks their sources."""
    soc = load_design(design, point[1])
    assert soc.origin
    identity = digest(soc.origin.sources, outline([soc.origin.options, soc.core, soc.devices]))
    recipe = Recipe.of(soc)
    if recipe.files or recipe.built:
        # Whatever a user's code may read, the hardware that comes of it is all here.
        identity = digest(identity, elaborate(soc, flat=True).verilog)
    jobs, errors, simulated = [], [], digest(identity, shipped("sim"))
    for name in programs:
        try:
            build = build_network if name in NETWORKS else build_program
            program = build(str(name), soc.platform, flags=flags, compiler=compiler)
        except CooscaError as error:
            errors.append(str(error))
            continue
        image = [(segment.address, segment.data) for segment in program.segments]
        key = digest(simulated, image, program.entry, check, max_cycles)
        jobs.append(_Job(key, recipe, program, check, max_cycles))
    if library:
        made_by = [_PACKAGE / name for name in ("synthesize", "netlist", "tops")]
        key = digest(
            identity, made_by, clock, library.text, library.avoided, library.sram_access_ns
        )
        jobs.append(_Job(key, recipe, route=clock, library=library))
    elif area or clock:
        jobs.append(_Job(digest(identity, _PACKAGE / "synthesize", clock), recipe, route=clock))
    return jobs, errors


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
    if job.library:
        from coosca.export import core_verilog
        from coosca.synthesize.asic import measure_cells

        exported = core_verilog(soc, asic=True)
        cells = measure_cells(exported, job.library, timing=job.route, parts=False)
        return {**asdict(cells.area), "fmax_mhz": cells.fmax_mhz}
    from coosca.synthesize import measure_core

    report = measure_core(soc, route=job.route, parts=False)
    if job.route and report.fmax_mhz is None:
        raise CooscaError(report.failure or "The core could not be routed.")
    return {**asdict(report.area), "fmax_mhz": report.fmax_mhz}
