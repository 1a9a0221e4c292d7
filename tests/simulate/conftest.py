from functools import cache
from pathlib import Path

import pytest

from coosca.simulate import load_design
from coosca.software import assemble

# `exit` ends the program with the code in a0.
PRELUDE = """
.option norvc
.macro exit
    slli a0, a0, 16; li t6, 0x3333; or a0, a0, t6; li t6, 0x100000; sw a0, 0(t6)
    j .
.endm
.macro print character
    li t5, \\character; li t6, 0x10000000; sb t5, 0(t6)
.endm
.globl _start
_start:
"""
ODDITIES = Path(__file__).with_name("oddities.py")


@cache
def _design(name, **settings):
    return load_design(ODDITIES if name == "oddities" else name, settings)


@pytest.fixture
def design():
    return _design


@pytest.fixture
def five_stage():
    return _design("five_stage")


@pytest.fixture
def program():
    return lambda soc, text: assemble(PRELUDE + text + "\n", soc.platform, flags=["-g"])


@pytest.fixture(params=["verilator", "reference"])
def simulator(request):
    return request.param
