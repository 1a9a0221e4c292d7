"""The example designs run their programs, in lock step, and use only the public API."""

import ast
from importlib import import_module

import pytest

from coosca.simulate import load_design, run
from coosca.software import build_program
from coosca.tools import shipped
from coosca.verify.random import verify_random

FILES = [
    file for folder in ("examples", "templates") for file in shipped("soc", folder).glob("*.py")
]


def running(program, design, **options):
    soc = load_design(design, options)
    result = run(soc, build_program(program, soc.platform, flags=["-Wall", "-Wextra", "-Werror"]))
    assert result.exit_code == 0, result.message
    return result


@pytest.mark.parametrize("file", sorted(FILES), ids=lambda file: file.name)
def test_only_exported_names_are_imported(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("coosca."):
            assert {alias.name for alias in node.names} <= set(import_module(node.module).__all__)


def test_a_one_cycle_instruction_takes_15_lines_at_most():
    tree = ast.parse(shipped("soc", "examples", "popcount.py").read_bytes())
    assert tree.body[-1].end_lineno - tree.body[-2].lineno < 15


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "design", "output"),
    [
        ("popcount", "popcount", "The 256 bytes have 1024 ones.\n"),
        ("crc", "crc", "CRC-32  cbf43926\nCRC-32C e3069283\n"),
        ("alarm", "alarm", "The alarm rang after 5 thousand cycles.\n"),
        ("bubbles", "five_stage", "0 after a sum, 1 after a load, 2 after a taken branch.\n"),
        ("bubbles", "six_stage", "0 after a sum, 1 after a load, 3 after a taken branch.\n"),
    ],
)
def test_program(program, design, output):
    assert running(program, design).output.decode().endswith(output)


@pytest.mark.slow
def test_gshare_learns_what_plain_counters_cannot():
    event = "branches.branch_mispredicted"
    plain = running("patterns", "five_stage", predictor="btb").counters[event]
    assert running("patterns", "gshare").counters[event] < plain - 400


@pytest.mark.slow
@pytest.mark.parametrize("design", ["gshare", "six_stage"])
def test_random_programs(design, tmp_path):
    report = verify_random(load_design(design), instructions=50_000, output=tmp_path, jobs=1)
    assert report.to_json()["failed"] == 0
