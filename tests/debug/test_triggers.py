"""Triggers that the program sets for itself, with no debugger."""

import pytest

from coosca.core import Triggers
from coosca.errors import DesignError
from coosca.simulate import run
from coosca.verify import verify_isa
from tests.debug.designs import ALL, program_for, with_jtag
from tests.software.support import design

# `expect` runs an instruction, and checks how many traps it took and the last one's mtval.
CASES = """
    la t0, handler; csrw mtvec, t0; la s0, data; li a0, 0
    j begin
.balign 4
handler:
    csrr t0, mcause; li t1, 3; bne t0, t1, exit
    addi s1, s1, 1; csrr s2, mtval; csrr t0, mepc; addi t0, t0, 4; csrw mepc, t0; mret
.macro arm number, address, kinds
    csrwi tselect, \\number; la t0, \\address; csrw tdata2, t0
    li t0, 0x40 | \\kinds; csrw tdata1, t0
.endm
.macro expect traps, value, instruction:vararg
    addi a0, a0, 1; li s1, 0; la s2, \\value
    \\instruction
    li t0, \\traps; bne s1, t0, exit; la t0, \\value; bne s2, t0, exit
.endm
begin:
    arm 0, data + 2, 1
    arm 1, data + 9, 2
later:
    expect 1, data, lw t2, 0(s0)
    expect 1, data + 2, lbu t2, 2(s0)
    expect 1, data + 2, lw t2, 2(s0)  # before its misalignment
    expect 0, data, lh t2, 0(s0)
    expect 0, data, sw t2, 0(s0)
    expect 1, data + 8, sh s0, 8(s0)
    expect 0, data, lw t2, 8(s0)
    bnez t2, exit
#ifdef __riscv_atomic
    expect 1, data, lr.w t2, (s0)
    expect 0, data, sc.w t2, t2, (s0)
    expect 1, data, amoadd.w t2, t2, (s0)
#endif
#ifdef __riscv_flen
    li t0, 0x2000; csrs mstatus, t0
    expect 1, data, flw f1, 0(s0)
    expect 1, data + 8, fsw f1, 8(s0)
#endif
    arm 0, 1f, 4
    addi a0, a0, 1; li s1, 0; li t2, 0
1:  li t2, 1
    beqz s1, exit; bnez t2, exit
    li a0, 0
"""


@pytest.mark.parametrize("name", ALL)
def test_the_breakpoint_test_of_riscv_tests_passes(name):
    report = verify_isa(with_jtag(name), only=["mi-p-breakpoint"], jobs=1)
    assert (report.passed, report.failed) == (1, 0), report.summary()


@pytest.mark.parametrize("how", [{}, {"simulator": "reference"}, {"skip": "later"}], ids=str)
@pytest.mark.parametrize("name", ALL)
def test_each_kind_of_access_traps(name, how):
    soc = with_jtag(name)
    result = run(soc, program_for(soc, CASES), max_cycles=100_000, **how)
    assert result.exit_code == 0, result.message


def test_debug_csrs_are_not_the_programs():
    soc = with_jtag("tiny")
    text = "la t0, 1f; csrw mtvec, t0; li a0, 0; csrr t0, dpc\n.balign 4\n1: csrr a0, mcause"
    assert run(soc, program_for(soc, text)).exit_code == 2


def test_a_program_that_needs_them_is_told_the_option():
    soc = design("tiny")
    result = run(soc, program_for(soc, "csrw tselect, zero"), simulator="reference")
    assert "needs debug triggers" in result.message and "jtag=true" in result.message


@pytest.mark.parametrize("count", [0, 17, "4"])
def test_a_wrong_count_is_refused(count):
    with pytest.raises(DesignError, match="it must be 1 to 16"):
        Triggers(count=count)
