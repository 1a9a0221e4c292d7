"""A design and Rocket, measured side by side on one machine."""

import os
import secrets
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from coosca.errors import CooscaError
from coosca.measure import rocket
from coosca.measure.bench import MAX_CYCLES, Score, measure_with_result
from coosca.simulate import build_model
from coosca.software import Program
from coosca.synthesize.bare_core import core_flow, measure_flow
from coosca.system import SoC
from coosca.tools import run_tool, working
from coosca.verify.recipe import Recipe

SEEDS = (1, 2, 3)
_ROCKET_LATENCY = 20
_EDITED_DESIGN = """
from coosca.core import Brick
from coosca.system import load_design

class Edited(Brick):
    def declare(self):
        self.csr({csr}, width=32, init={never_built_before})

def design():
    return load_design({design!r}, {settings!r}).with_bricks(Edited())
"""


@dataclass(frozen=True)
class Row:
    measure: str
    design: float
    small_rocket: float
    big_rocket: float | None = None


def compare_with_rocket(
    soc: SoC, programs: Sequence[Program], *, check: bool = True, max_cycles: int = MAX_CYCLES
) -> list[Row]:
    """Cycles on each program, the simulators' speed on the first, and the time to build them."""
    # What will not do is refused before any build.
    recipe = Recipe.of(soc)
    if recipe.built:
        raise CooscaError("The comparison needs a design that was loaded from a file.")
    for program in programs:
        rocket.memory_image(program)
    rocket.SMALL.sources()
    build_model(soc)
    with TemporaryDirectory() as folder:
        building = _cpu_seconds(lambda: rocket.SMALL.build_simulator(Path(folder)))
        simulators, rows, speeds = [Path(folder, "sim"), rocket.BIG.simulator()], [], []
        for program in programs:
            with working(f"Running {program.name} on all three"):
                runs = [_run(soc, program, check, max_cycles)]
                runs += [rocket.run_on(s, program, _ROCKET_LATENCY, max_cycles) for s in simulators]
            scores = [score for score, _ in runs]
            rows.append(Row(f"{program.name}, cycles", *(score.cycles for score in scores)))
            if scores[0].unit:
                rows.append(Row(scores[0].unit, *(score.per_mhz or 0 for score in scores)))
            speeds.append(Row("simulated cycles a second", *(round(rate) for _, rate in runs)))
    turnaround = _turnaround(soc, recipe)
    return [*rows, speeds[0], Row("seconds from an edit to a result", turnaround, building)]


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


def _run(soc: SoC, program: Program, check: bool, max_cycles: int) -> tuple[Score, float]:
    started = time.process_time()
    score, result = measure_with_result(soc, program, check=check, max_cycles=max_cycles)
    return score, (result.cycles - result.skipped_cycles) / (time.process_time() - started)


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
