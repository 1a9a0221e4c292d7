"""Checks on a core in its SoC, under Verilator and in lock step with the reference.

The SoC is built round the student's netlist, in a process that runs none of their Python. So the
hardware that is timed and measured is the hardware that the other checks tried.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from coosca.errors import CooscaError
from coosca.measure.bench import score_of
from coosca.netlist.plain import between_pins
from coosca.netlist.rtlil import to_rtlil
from coosca.sandbox.yosys import lend_yosys
from coosca.simulate import Model, run, verilate
from coosca.software import Program, build_program
from coosca.synthesize.report import Area
from coosca.synthesize.toolchains import ECP5
from coosca.teach.checks import Wrong
from coosca.teach.cpu.computer import computer_with
from coosca.teach.cpu.judging import core_of
from coosca.teach.cpu.kinds import Kind
from coosca.teach.netlist import Netlist
from coosca.teach.netlist.rebuilding import Rebuilt
from coosca.teach.work import Work
from coosca.tools import require_tool

_MOST_CYCLES = 3_000_000
# ABC's own script takes as long as all the rest, and saves two LUTs in a hundred.
_SYNTHESIS = """
read_rtlil core.il
scratchpad -set abc9.script +&sweep;&dc2;&dch;&if,-W,300
scratchpad -set abc9.verify false
synth_ecp5 -top top -nowidelut -nobram -run :check
tee -o cells.json stat -json
"""


def check_in_computer(work: Work, kind: Kind) -> None:
    """Raises Wrong unless some of the shipped examples run."""
    _run(work, kind, {name: [] for name in ["hello", "towers", *["timer"] * kind.has_traps]})


def run_coremark(work: Work, kind: Kind) -> tuple[int, float]:
    """The cycles of a whole run of one iteration, and CoreMark/MHz. Raises Wrong unless it is
    right. Give marks for the first: the second rests on what the core says that a timer read."""
    ran = work.once("coremark", partial(_run, work, kind, {"coremark": ["-DITERATIONS=1"]}))
    try:
        return ran["cycles"], score_of("coremark", ran["output"], 0, 0).per_mhz or 0.0
    except CooscaError as error:
        raise Wrong(str(error)) from None


def area_of(work: Work, kind: Kind) -> Area:
    """On an ECP5, without what only the reports need, and with no block RAM."""
    netlist = core_of(work, kind).netlist
    outputs = {pin: netlist.outputs[pin] for pin in kind.outputs if not pin.startswith("rvfi_")}
    job = partial(_count_cells, replace(netlist, outputs=outputs, names={}))
    return ECP5.area(work.call(job, doing="Synthesizing your core", **lend_yosys()))


def _run(work: Work, kind: Kind, flags: Mapping[str, list[str]]) -> dict[str, Any]:
    netlist = core_of(work, kind).netlist
    outputs = {pin: netlist.outputs[pin] for pin in kind.outputs}
    make_core = partial(Rebuilt, replace(netlist, outputs=outputs, names={}))
    platform = computer_with(kind, make_core).platform
    programs = {name: build_program(name, platform, flags=each) for name, each in flags.items()}
    job = partial(_simulate, kind, make_core, programs)
    ran: dict[str, Any] = work.simulate(job, doing="Simulating your core")
    if ran["fault"]:
        look = f"coosca run {ran['name']} --design design.py"
        raise Wrong(f"{ran['fault']}\n", given=f"the program {ran['name']}", look=look)
    return ran


def _simulate(kind: Kind, make_core: Any, programs: Mapping[str, Program]) -> dict[str, Any]:
    """Tells of the first program that fails, or else of the last."""
    from coosca.export import simulation_verilog

    soc = computer_with(kind, make_core)
    exported = simulation_verilog(soc, flat=True)
    model = Model(verilate(exported.text, runs="brief"), (), exported.stages)
    for name, program in programs.items():
        result = run(soc, program, model=model, max_cycles=_MOST_CYCLES, tuning="off")
        fault = result.exit_code != 0 and (result.message or f"It exits with {result.exit_code}.")
        output = result.output.decode(errors="replace").replace("\r\n", "\n")
        answer = {"name": name, "fault": fault, "output": output, "cycles": result.cycles}
        if fault:
            break
    return answer


def _count_cells(netlist: Netlist) -> dict[str, int]:
    folder = Path(mkdtemp())
    (folder / "core.il").write_text(to_rtlil(between_pins(Rebuilt(netlist))))
    (folder / "area.ys").write_text(_SYNTHESIS)
    require_tool("yosys").run("-q", "area.ys", cwd=folder)
    totals = json.loads((folder / "cells.json").read_bytes())["modules"]["\\top"]
    return dict(totals["num_cells_by_type"])
