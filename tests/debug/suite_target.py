"""Describes a design to riscv-tests/debug, which imports this file. test_suite.py starts it."""

import json
import os

import targets
import testlib

FACTS = json.loads(os.environ["COOSCA_TARGET"])

_compile = testlib.compile
testlib.compile = lambda arguments: _compile([*arguments, *FACTS["flags"]])


class Hart(targets.Hart):
    xlen = FACTS["xlen"]
    misa = FACTS["misa"]
    ram = FACTS["ram"]
    ram_size = 32 << 10  # DownloadTest sends as much as this.
    bad_address = ram - 8
    instruction_hardware_breakpoint_count = FACTS["triggers"]
    reset_vectors = [FACTS["reset_address"]]
    link_script_path = FACTS["link_script"]


class Coosca(targets.Target):
    harts = [Hart()]
    openocd_config_path = FACTS["config"]
    timeout_sec = 120
    skip_tests = FACTS["left_out"]
