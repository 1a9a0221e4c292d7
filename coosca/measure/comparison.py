"""A design and Rocket, measured side by side on one machine."""

import os
import secrets
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from coosca.errors import CooscaError
from coosca.measure import rocket
from coosca.measure.bench import MAX_CYCLES, Score, measure_with_result
from coosca.simulate import build_model
from coosca.simulate.tuning.tuner import Tuning
from coosca.software import Program
from coosca.synthesize.bare_core import core_flow, measure_flow
from coosca.system import SoC
from coosca.tools import run_tool, working
from coosca.verify.recipe import Recipe

SEEDS = (1, 2, 3)
_PEERS = (rocket.SMALL, rocket.BIG)
_ROCKET_LATENCY = 20
_EDITED_DESIGN = """
from coosca.core import Brick
from coosca.system import load_design

class Edited(Brick):
    sees_every_lane = True

    def declare(self):
        self.csr({csr}, width=32, init={never_built_before})

def design():
    return load_design({design!r}, {settings!r}).with_bricks(Edited())
"""


@dataclass(frozen=True)
class Row:
    measure: str
    design: float
    small_rocket: float | None = None
    big_rocket: float | None = None


def compare_with_rocket(
    soc: SoC, programs: Sequence[Program], *, check: bool = True, max_cycles: int = MAX_CYCLES
) -> list[Row]:
    """Cycles on each program, the simulators' speed on the first, and the time to build them.

    Small Rocket has no figures for a program that was built for floating point.
    """
    # What will not do is refused before any build.
    recipe = Recipe.of(soc)
    if recipe.built:
        raise CooscaError("The comparison needs a design that was loaded from a file.")
    for program in programs:
        rocket.memory_image(program)
    rocket.SMALL.sources()
    build_model(soc)
    # Only the smaller of those that have something to run is built afresh, to time that.
    timed = rocket.SMALL if any(map(rocket.SMALL.runs, programs)) else rocket.BIG
    with TemporaryDirectory() as folder:
        building = _cpu_seconds(lambda: timed.build_simulator(Path(folder)))
        rows: list[Row] = []
        speeds: list[Row] = []
        for program in programs:
            with working(f"Running {program.name} on each core"):
                ours, our_rate = _run(soc, program, check, max_cycles, "off")
                scores, rates = {}, {}
                for peer in (each for each in _PEERS if each.runs(program)):
                    simulator = Path(folder, "sim") if peer is timed else peer.simulator()
                    scores[peer], rate = rocket.run_on(
                        simulator, program, _ROCKET_LATENCY, max_cycles
                    )
                    rates[peer] = round(rate)
            cycles = {peer: score.cycles for peer, score in scores.items()}
            rows.append(_row(f"{program.name}, cycles", ours.cycles, cycles))
            if ours.unit:
                ratings = {peer: score.per_mhz or 0 for peer, score in scores.items()}
                rows.append(_row(ours.unit, ours.per_mhz or 0, ratings))
            speeds.append(_row("simulated cycles a second", round(our_rate), rates))
    tuned_rate = _tuned_rate(soc, programs[0], check, max_cycles)
    tuned = replace(speeds[0], measure="the same, once tuned", design=round(tuned_rate))
    edit = _row("seconds from an edit to a result", _turnaround(soc, recipe), {timed: building})
    return [*rows, speeds[0], tuned, edit]


def compare_on_fpga(soc: SoC) -> list[Row]:
    """Each core with its caches, through the same flow."""
    ours, theirs = (
        [measure_flow(flow, seed=seed, parts=False) for seed in SEEDS]
        for flow in (core_flow(soc), rocket.SMALL.flow())
    )
    if failure := ours[0].failure:
        raise CooscaError(failure)
    clocks = [[report.fmax_mhz or 0 for report in reports] for reports in (ours, theirs)]
    return [
        Row("LUTs", ours[0].area.luts, theirs[0].area.luts),
        Row("flip-flops", ours[0].area.flip_flops, theirs[0].area.flip_flops),
        Row("block RAMs", ours[0].area.block_rams, theirs[0].area.block_rams),
        Row("DSPs", ours[0].area.dsps, theirs[0].area.dsps),
        *(Row(f"MHz, seed {seed}", a, b) for seed, a, b in zip(SEEDS, *clocks, strict=True)),
        Row("MHz, median", *map(median, clocks)),
    ]


def _row(measure: str, ours: float, theirs: Mapping[rocket.Rocket, float]) -> Row:
    return Row(measure, ours, *map(theirs.get, _PEERS))


def _run(
    soc: SoC, program: Program, check: bool, max_cycles: int, tuning: Tuning
) -> tuple[Score, float]:
    started = time.process_time()
    score, result = measure_with_result(
        soc, program, check=check, max_cycles=max_cycles, tuning=tuning
    )
    return score, (result.cycles - result.skipped_cycles) / (time.process_time() - started)


def _tuned_rate(soc: SoC, program: Program, check: bool, max_cycles: int) -> float:
    """One run gathers the samples that the model is tuned to, and the next is timed."""
    _run(soc, program, check, max_cycles, "afterwards")
    with working(f"Running {program.name} on the tuned model"):
        return _run(soc, program, check, max_cycles, "background")[1]


def _turnaround(soc: SoC, recipe: Recipe) -> float:
    """CPU seconds of `coosca run hello`, just after a change to the core's hardware."""
    taken = {number for _, number in soc.platform.hart.custom_csrs}
    with TemporaryDirectory() as folder, working("Timing an edit"):
        edited = Path(folder, "edited.py")
        command: list[str | Path] = [sys.executable, "-m", "coosca", "run", "hello"]
        for _ in range(2):  # The first time builds the program, which an edit leaves alone.
            text = _EDITED_DESIGN.format(
                csr=max(set(range(0x7C0, 0x800)) - taken),
                never_built_before=secrets.randbits(32),
                design=recipe.design,
                settings=dict(recipe.settings),
            )
            edited.write_text(text, encoding="utf-8")
            seconds = _cpu_seconds(lambda: run_tool([*command, "--design", edited]))
    return seconds


def _cpu_seconds(run_programs: Callable[[], object]) -> float:
    """Unlike the time on the clock, this hardly depends on the cores or on other work."""
    before = os.times()
    run_programs()
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])
