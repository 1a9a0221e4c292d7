"""riscv-tests/debug, the standard suite for a debug module, through OpenOCD and GDB."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from coosca.software.toolchain import vendor_folder
from tests.debug.designs import with_jtag
from tests.debug.support import need_tools, simulator
from tests.software.support import need

HERE = Path(__file__).parent
# docs/jtag.md gives the reasons.
LEFT_OUT = ["EtriggerTest", "ItriggerTest", "MemorySampleMixed", "MemorySampleSingle"]
LEFT_OUT += ["RepeatReadTest", "SemihostingFileio"]
PREAMBLE = "source {}\nriscv expose_csrs 2288\ninit\nreset halt\narm semihosting enable\n"


def run_suite(name, folder, only=()):
    """Gives the suite's verdict on each test."""
    need_tools()
    need(shutil.which("riscv64-unknown-elf-gcc"), "RISC-V GCC")
    soc, suite = with_jtag(name), vendor_folder() / "riscv-tests" / "debug"
    hart = soc.core.hart
    script = (suite / "targets" / "RISC-V" / "spike64.lds").read_text()
    (folder / "link.ld").write_text(script.replace("0x1212340000", hex(soc.ram.base)))
    letters = hart.letters + hart.modes[1:]
    facts = {
        "xlen": hart.xlen,
        "misa": hart.xlen // 32 << hart.xlen - 2 | sum(1 << ord(c) - ord("a") for c in letters),
        "ram": soc.ram.base,
        "triggers": hart.triggers,
        "reset_address": soc.reset_address,
        "link_script": str(folder / "link.ld"),
        "config": str(folder / "suite.cfg"),
        "left_out": LEFT_OUT,
        "flags": ["--specs=picolibc.specs", "-misa-spec=2.2", "-Wl,--no-gc-sections"],
    }
    facts["flags"].append(f"-I{vendor_folder() / 'riscv-test-env'}")
    (idle := folder / "idle.s").write_text("_start: j _start\n")
    (settings := folder / "settings.gdb").write_text("set osabi none\n")
    command = [sys.executable, "-B", suite / "gdbserver.py", HERE / "suite_target.py", *only]
    with simulator(folder, idle, "--design", name, "--set", "jtag=true") as coosca:
        (folder / "suite.cfg").write_text(PREAMBLE.format(coosca.config))
        with (folder / "suite.log").open("w") as log:
            subprocess.run(
                [*command, "--gdb", f"gdb-multiarch -nx -ix {settings}"],
                cwd=folder,
                env=os.environ | {"COOSCA_TARGET": json.dumps(facts)},
                stdout=log,
                stderr=log,
                check=False,
            )
        assert coosca.poll() is None, coosca.log.read_text()
    return dict(re.findall(r"^\[(\w+)\] (\w+) in ", (folder / "suite.log").read_text(), re.M))


@pytest.mark.slow
def test_a_sample_passes(tmp_path):
    sample = ["MemTest64", "PrivChange", "TriggerStoreAddressInstant"]
    assert run_suite("standard", tmp_path, sample) == dict.fromkeys(sample, "pass")


@pytest.mark.campaign
def test_all_that_apply_pass_and_the_manual_lists_the_rest(tmp_path):
    verdicts = run_suite("standard", tmp_path)
    listed = set(re.findall(r"`(\w+)`", (HERE / "../../docs/jtag.md").read_text()))
    others = {name: verdict for name, verdict in verdicts.items() if verdict != "pass"}
    assert len(verdicts) - len(others) == 49
    assert others == dict.fromkeys(others.keys() & listed, "not_applicable")
