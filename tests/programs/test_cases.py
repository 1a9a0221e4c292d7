"""Rules of the specification that shipped cores have broken. cases/case.h explains the macros."""

from pathlib import Path

import pytest

from coosca.simulate import run
from coosca.software import Toolchain, read_elf
from tests.software.support import design

FOLDER = Path(__file__).parent / "cases"


def build(source, folder):
    toolchain = Toolchain(design("standard").platform.hart)
    toolchain.compile(source, folder / "case.o", ["-DSTRICT_TVAL", f"-I{FOLDER}"])
    toolchain.link([folder / "case.o"], FOLDER / "link.ld", folder / "case.elf")
    return read_elf(folder / "case.elf")


@pytest.mark.parametrize("source", sorted(FOLDER.glob("*.S")), ids=lambda path: path.stem)
def test_case_passes_on_standard(source, tmp_path):
    result = run(design("standard"), build(source, tmp_path), max_cycles=20_000_000)
    assert result.outcome == "exit", result.message
    assert result.exit_code == 0, "this is the failed check, plus 100 for an unexpected trap"


def test_a_wrong_expectation_fails(tmp_path):
    source = tmp_path / "wrong.S"
    source.write_text('#include "case.h"\nmain: li a0, 1; CHECK(7, a0, 2); j pass\n')
    assert run(design("standard"), build(source, tmp_path), max_cycles=100_000).exit_code == 7
