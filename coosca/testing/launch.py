"""Builds Verilog into a program that hosts cocotb, and runs tests in it."""

import os
import pickle
import re
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cocotb
from cocotb_tools import config
from find_libpython import find_libpython

from coosca.errors import CooscaError
from coosca.simulate.verilate import compile_design, recipe
from coosca.system.advice import advice_on
from coosca.tools import ToolError, cached, run_tool

ORDERS_VARIABLE = "COOSCA_BENCH"
ADVICE = "Advice: "


@dataclass(frozen=True)
class Orders:
    """What the simulator's process is told. It runs a Python of its own."""

    tests: Sequence[tuple[Path, str | None]]
    """Each is a file, and the name of a cocotb test in it or None for them all."""
    facts: dict[str, Any]
    """What the driver needs to know of the hardware."""

    @staticmethod
    def received() -> "Orders":
        return pickle.loads(Path(os.environ[ORDERS_VARIABLE]).read_bytes())


def build_simulator(verilog: str, top: str, ports: Sequence[str], *, wave: bool) -> Path:
    # cocotb's own runner makes every signal visible, which multiplies the time to compile.
    visible = [f'public_flat_rw -module "{top}" -var "{port}"\n' for port in ports]
    files = {"ports.vlt": "".join(["`verilator_config\n", *visible]), "top.v": verilog}
    options = ["--vpi", "--prefix", "Vtop", "--top-module", top, "--timescale", "1ns/1ps"]
    libraries = config.libs_dir
    link = ["-rdynamic", f"-L{libraries}", "-lcocotbvpi_verilator", "-ldl"]
    link += ["-Xlinker", "-rpath", "-Xlinker", str(libraries)]
    if sys.platform == "linux":  # cocotb's libraries find their own needs as they are loaded.
        link.append("-Wl,--allow-shlib-undefined")
    main = config.share_dir / "lib" / "verilator" / "verilator.cpp"

    def build(folder: Path) -> None:
        output = folder / "simulator"
        compile_design(files, options, main, output, wave="fst" if wave else None, link=link)

    key = [files, options, link, wave, cocotb.__version__, recipe()]
    return cached("bench", key, build) / "simulator"


def run_tests(
    simulator: Path, top: str, orders: Orders, folder: Path, *, seed: int, wave: Path | None
) -> list[str]:
    """Gives the names of the tests that passed, or raises AssertionError."""
    __tracebackhide__ = True
    if not (python := os.environ.get("LIBPYTHON_LOC") or find_libpython()):
        raise CooscaError("cocotb needs Python's shared library. On Debian: apt install libpython3")
    results, orders_file = folder.absolute() / "results.xml", folder.absolute() / "orders.pickle"
    results.unlink(missing_ok=True)
    orders_file.write_bytes(pickle.dumps(orders))
    environment = {
        ORDERS_VARIABLE: str(orders_file),
        "GPI_USERS": f"{python};{config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(sys.path),
        "TOPLEVEL_LANG": "verilog",
        "COCOTB_TOPLEVEL": top,
        "COCOTB_TEST_MODULES": "coosca.testing.entry",
        "COCOTB_RESULTS_FILE": str(results),
        "COCOTB_RANDOM_SEED": os.environ.get("COCOTB_RANDOM_SEED", str(seed)),
        "COCOTB_TRUST_INERTIAL_WRITES": "1",
    }
    tracing = ["--trace", "--trace-file", str(wave.absolute())] if wave else []
    try:
        log = run_tool([simulator, *tracing], environment=environment, on_line=sys.stdout.write)
    except ToolError as error:
        raise AssertionError(f"The simulator ended early. {error}") from None
    if not results.exists():
        raise AssertionError(f"cocotb ran no test:\n{log[-3000:]}")

    cases = list(ElementTree.parse(results).iter("testcase"))
    failures = [
        f"{case.get('name')} failed: {(fault.text or fault.get('message') or '').strip()}"
        for case in cases
        for fault in (*case.iter("failure"), *case.iter("error"))
    ]
    passed = [case.get("name", "") for case in cases if case.find("skipped") is None]
    advice = _advice(orders, log)
    if failures or not passed:
        raise AssertionError(
            "\n\n".join([*(failures or ["Every cocotb test was skipped."]), *advice])
        )
    for line in advice:
        warnings.warn(line, stacklevel=2)
    return passed


def _advice(orders: Orders, log: str) -> list[str]:
    """What the tests' source shows, and what the simulator noticed as they ran."""
    found = advice_on({str(file): file.read_bytes() for file, _ in orders.tests})
    noticed = re.findall(f"^{ADVICE}.*", log, re.MULTILINE)
    return list(dict.fromkeys([*(ADVICE + line for line in found), *noticed]))
