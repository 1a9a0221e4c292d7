"""The designs that the debugger is tried on. Each is one more build, so few run on every change."""

from functools import cache

import pytest

from coosca.core import jtag_debugging
from coosca.software import assemble
from tests.software.support import design

WITH_PAGING = [
    pytest.param("standard", marks=pytest.mark.slow),
    pytest.param("virt", marks=pytest.mark.campaign),
    pytest.param("dual", marks=pytest.mark.campaign),
]
ALL = ["tiny", pytest.param("five_stage", marks=pytest.mark.campaign), *WITH_PAGING]

# The program ends at `exit`, with the code in a0.
_FRAME = """
.option norvc
.option norelax
.globl _start
_start:
{}
.text
exit:
    slli a0, a0, 16; li t6, 0x3333; or a0, a0, t6; li t6, 0x100000; sw a0, 0(t6)
    j .
.data
.balign 8
data: .fill 8, 4, 0
"""


@cache
def with_jtag(name):
    if name == "five_stage":
        return design(name).with_bricks(*jtag_debugging())
    return design(name, jtag=True)


def program_for(soc, text):
    return assemble(_FRAME.format(text), soc.platform)
