import json
import subprocess
import sys

import pytest

from coosca.errors import CooscaError
from coosca.measure import comparison, rocket
from coosca.measure.comparison import compare_with_rocket
from coosca.simulate import load_design
from coosca.simulate.compiler import find_compiler
from coosca.software import assemble, build_program
from coosca.tools import run_tool, shipped
from tests.software.support import design


def test_only_exit_differs_in_the_image_for_rocket():
    program = build_program("hello", design("standard").platform)
    image, start = rocket.memory_image(program), program.symbols["_exit"] - program.entry
    code = program.segments[0].data
    changed = [n for n, (a, b) in enumerate(zip(code, image, strict=False)) if a != b]
    assert changed and start <= changed[0] and changed[-1] < start + 12


def test_a_program_that_rocket_cannot_run_is_refused():
    endless = assemble(".globl _start\n_start: j _start", design("standard").platform)
    for program in (endless, build_program("hello", design("tiny").platform)):
        with pytest.raises(CooscaError, match="Rocket cannot run"):
            rocket.memory_image(program)


def test_a_design_with_no_file_is_refused_before_anything_is_built(monkeypatch):
    monkeypatch.setitem(sys.modules, "pythondata_cpu_rocket", None)
    soc = design("five_stage").with_bricks()
    with pytest.raises(CooscaError, match="loaded from a file"):
        compare_with_rocket(soc, [build_program("hello", soc.platform)])


@pytest.mark.parametrize("name", ["five_stage", "dual"])
def test_the_edit_that_is_timed_fits_the_design(name, tmp_path):
    text = comparison._EDITED_DESIGN.format(
        csr=0x7FF, never_built_before=1, design=name, settings={}
    )
    (tmp_path / "edited.py").write_text(text)
    assert 0x7FF in dict(load_design(tmp_path / "edited.py").platform.hart.custom_csrs).values()


def test_a_missing_package_gives_the_install_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "pythondata_cpu_rocket", None)
    with pytest.raises(CooscaError, match="coosca doctor --install rocket"):
        rocket.SMALL.sources()


def test_only_big_rocket_is_given_a_program_with_floats():
    for name, peers in (("standard", [True, True]), ("virt", [False, True])):
        program = build_program("hello", design(name).platform)
        assert [rocket.SMALL.runs(program), rocket.BIG.runs(program)] == peers


@pytest.mark.campaign
def test_small_rocket_runs_our_dhrystone_and_its_harness_has_no_warnings(tmp_path):
    simulator, platform = rocket.SMALL.build_simulator(tmp_path), design("standard").platform
    score, speed = rocket.run_on(simulator, build_program("dhrystone", platform), 20, 10_000_000)
    assert score.unit == "DMIPS/MHz" and 0.4 < score.ipc < 0.7 and speed > 0
    with pytest.raises(CooscaError, match="TIMEOUT"):
        rocket.run_on(simulator, build_program("dhrystone", platform), 20, 1000)

    compiler = find_compiler()
    include = compiler.root / "include"
    headers = [f"-isystem{folder}" for folder in (tmp_path, include, include / "vltstd")]
    strict = ["-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    source = shipped("sim", "rocket", "harness.cpp")
    run_tool([*compiler.command, *strict, *headers, source])


@pytest.mark.campaign
def test_standard_needs_fewer_cycles_than_either_rocket(tmp_path):
    command = ["bench", "dhrystone", "--against", "rocket", "--json", tmp_path / "result.json"]
    subprocess.run([sys.executable, "-m", "coosca", *command], check=True)
    rows = json.loads((tmp_path / "result.json").read_text())["comparison"]
    cycles = next(row for row in rows if row["measure"] == "dhrystone, cycles")
    assert cycles["design"] < cycles["big_rocket"] < cycles["small_rocket"]


@pytest.mark.campaign
def test_virt_computes_with_doubles_in_no_more_cycles_than_big_rocket(tmp_path):
    command = ["bench", "matrix_product", "spmv", "--design", "virt", "--against", "rocket"]
    command += ["--json", tmp_path / "result.json"]
    subprocess.run([sys.executable, "-m", "coosca", *command], check=True)
    rows = json.loads((tmp_path / "result.json").read_text())["comparison"]
    cycles = [row for row in rows if row["measure"].endswith(", cycles")]
    assert len(cycles) == 2 and all(row["small_rocket"] is None for row in rows)
    assert all(row["design"] <= row["big_rocket"] for row in cycles), cycles
