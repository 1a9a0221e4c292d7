"""A whole core with a student's bricks, under Verilator and in lock step with the reference."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from coosca.simulate import Model, run, verilate
from coosca.software import Program, assemble, build_program
from coosca.system import SoC, load_design
from coosca.teach.checks import Wrong
from coosca.teach.languages import has_verilog
from coosca.teach.work import Work

STRESS = str(Path(__file__).with_name("stress.S"))
RANDOM = "a random program"
_RANDOM_LINES = 1500
_SHORT_RUN = 5_000_000  # in cycles
_LONGEST_OUTPUT = 1 << 16
# What Amaranth's operators, Print and Assert become. Any other task could reach the simulator.
_PLAIN_TASKS = {"$signed", "$unsigned", "$write", "$display"}
_TOKEN = re.compile(r'\\\S+|"(?:\\.|[^"\\\n])*"|//[^\n]*|/\*.*?\*/|\$\w*|\w+|`', re.DOTALL)
# The report knows only the shipped design's bricks, which are not the ones that ran.
_SHIPPED_BRICK = re.compile(r"(\n |,) executed by the brick .*?\.py:\d+\)")

Design = str | Callable[[], SoC]


@dataclass(frozen=True)
class Ran:
    output: str
    exit_code: int | None
    cycles: int
    """On the reference: one for each instruction, and those that a custom unit made it wait."""
    traps: int
    message: str
    """Why it did not exit."""


def check_in_core(
    work: Work, rig: str, design: str, programs: Sequence[str] = (STRESS, RANDOM), **options: Any
) -> None:
    """Raises Wrong unless the SoC of `rig` runs each program as the shipped `design` would, with
    these `options`. A program is `STRESS`, `RANDOM`, or a name that `coosca run` takes."""
    runs = {
        name: {"program": _program(name, design, **options), "max_cycles": _SHORT_RUN}
        for name in programs
    }
    for name, ran in run_on_core(work, rig, partial(load_design, design, options), runs).items():
        if ran.exit_code != 0:
            command = "verify random" if name == RANDOM else f"run {shlex.quote(name)}"
            own = [file for file in work.lab.files if file.endswith(".py") and file in work.files]
            designs = "design.py" if has_verilog(work.files) else " or ".join(own)
            raise Wrong(
                f"The whole core fails. {ran.message or f'It exits with {ran.exit_code}.'}\n",
                given=Path(name).name,
                look=f"coosca {command} --design {designs}",
            )


def run_on_core(
    work: Work, rig: str, design: Design, runs: Mapping[str, Mapping[str, Any]]
) -> dict[str, Ran]:
    """`rig` returns a SoC that software cannot tell from `design`, which is a shipped one's name
    or a function. Each of `runs` is the arguments of `coosca.simulate.run`. They are made in
    order, up to the first that fails."""
    verilog = work.once(("core", rig), partial(work.run_rig, "verilog_of", rig, is_whole_core=True))
    refuse_foreign_code(verilog)
    answers = work.simulate(partial(_run_all, verilog, design, runs), doing="Simulating your core")
    return {name: Ran(**answer) for name, answer in answers.items()}


def refuse_foreign_code(verilog: Any) -> None:
    """The Verilog came out of the student's process, and will be compiled into a program."""
    if not isinstance(verilog, str):
        raise Wrong("Elaborating gave something that is not a netlist.")
    for found in _TOKEN.finditer(verilog):
        word = found[0]
        if word in ("`", "import", "export") or (word[0] == "$" and word not in _PLAIN_TASKS):
            raise Wrong(f"The netlist has `{word[:40]}`. A lab takes no foreign Verilog.")


@cache
def _program(name: str, design: str, **options: Any) -> Program:
    soc = load_design(design, options)
    if name != RANDOM:
        return build_program(name, soc.platform)
    from coosca.verify.random import generate

    return assemble(generate(soc, 1, lines=_RANDOM_LINES).text(), soc.platform)


def _run_all(verilog: str, design: Design, runs: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    soc, answers = load_design(design) if isinstance(design, str) else design(), {}
    is_long = any(each.get("max_cycles", _SHORT_RUN + 1) > _SHORT_RUN for each in runs.values())
    library = verilate(verilog, runs="usual" if is_long else "brief")
    model = Model(library, (), tuple(stage.name for stage in soc.core.stages))
    for name, settings in runs.items():
        result = run(soc, model=model, **settings)
        output = result.output[-_LONGEST_OUTPUT:].decode(errors="replace")
        message = _SHIPPED_BRICK.sub("", result.message)
        answers[name] = vars(Ran(output, result.exit_code, result.cycles, result.traps, message))
        if result.exit_code != 0:
            break
    return answers
