"""The pytest plugin, which installing coosca registers: the `bench` fixture."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from coosca.tools import shipped

if TYPE_CHECKING:
    from coosca.testing.bench import Bench


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--waves", action="store_true", help="coosca: write TEST.fst for each bench")


def pytest_configure() -> None:
    """A test may import a design file, which imports the shipped designs by name."""
    sys.path += [str(shipped("soc")), str(shipped("soc", "examples"))]


@pytest.fixture
def bench(request: pytest.FixtureRequest, tmp_path: Path) -> "Bench":
    """Runs cocotb tests on a unit, a device or a SoC under Verilator."""
    from coosca.testing.bench import Bench

    name = "".join(c if c.isalnum() else "_" for c in request.node.name).rstrip("_")
    wave = Path(f"{name}.fst") if request.config.getoption("--waves") else None
    return Bench(tmp_path, tests_in=request.path, wave=wave)
