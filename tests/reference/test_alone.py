"""The reference by itself: the corner cases, every kind of CSR choice, and its devices."""

import pytest

from coosca.simulate import run
from coosca.software import assemble
from coosca.verify import verify_isa
from coosca.verify.mutation.cases import build_case, case_sources
from tests.software.support import design

START = """
#define EXPECT(n, reg, want) li gp, n; li t6, want; bne reg, t6, fail
.equ CLINT, 0x2000000; .equ PLIC, 0xc000000; .equ UART, 0x10000000
.globl _start
_start:
"""
END = """
li gp, 0
fail: slli gp, gp, 16; li t0, 0x3333; or gp, gp, t0; li t0, 0x100000; sw gp, 0(t0); j .
"""
BOTH = pytest.mark.parametrize("simulator", ["reference", "verilator"])


def execute(text, simulator="reference", soc=None, **more):
    soc = soc or design("standard")
    program = assemble(START + text + END, soc.platform)
    return run(soc, program, simulator=simulator, **{"max_cycles": 1_000_000, **more})


@pytest.mark.parametrize("source", case_sources(), ids=lambda path: path.stem)
def test_corner_case(source):
    program = build_case(source, design("standard").platform)
    result = run(design("standard"), program, simulator="reference", max_cycles=20_000_000)
    assert (result.outcome, result.exit_code) == ("exit", 0)


@pytest.mark.parametrize(
    ("name", "only"),
    [("standard", ["rv64?i-p-", "rv64ua-v-"]), ("tiny", ["rv32um", "rv32uc", "rv32mi"])],
)
def test_riscv_tests(name, only):
    report = verify_isa(design(name), only=only, simulator="reference", jobs=1)
    assert report.ok, report.summary()


def test_a_failed_expectation_is_seen():
    assert execute("li a0, 1; EXPECT(7, a0, 2)").exit_code == 7


@BOTH
@pytest.mark.parametrize(
    ("csr", "kept"),
    [
        ("mie", 0xAAA),
        ("medeleg", 0xB3FF),
        ("mideleg", 0x222),
        ("mtvec", -3),
        ("mepc", -2),
        ("mcause", 1 << 63 | 31),
        ("mcounteren", 0xFFFF_FFFF),
        ("pmpaddr0", 0x3FFF_FC00),
        ("pmpaddr63", 0),
        ("mhpmcounter31", 0),
        ("satp", 0),
        ("sstatus", 0x2_000C_0122),
    ],
)
def test_the_bits_that_a_csr_keeps(simulator, csr, kept):
    text = f"li a0, -1; csrw {csr}, a0; csrr a0, {csr}; EXPECT(1, a0, {kept})"
    assert execute(text, simulator).exit_code == 0


@BOTH
def test_a_counter_stops_once_the_instruction_that_stops_it_is_counted(simulator):
    text = """
        csrwi minstret, 10; csrr a0, minstret; EXPECT(1, a0, 10)
        csrwi minstret, 0; csrwi mcountinhibit, 4; nop; csrwi mcountinhibit, 0
        csrr a0, minstret; EXPECT(2, a0, 1)
    """
    assert execute(text, simulator).exit_code == 0


def test_time_in_wfi_is_skipped():
    text = """
        li t0, CLINT + 0x4000; li t1, 1000000000; sd t1, 0(t0)
        li t0, 0x80; csrw mie, t0; wfi
        csrr a0, time; sub a0, a0, t1; sltiu a0, a0, 5; EXPECT(1, a0, 1)
    """
    result = execute(text, max_cycles=None)
    assert (result.exit_code, result.instructions < 50) == (0, True)
    assert result.cycles // 1000 == 5_000_000


def test_wfi_with_nothing_to_wait_for_ends_the_run():
    assert execute("wfi", max_cycles=None).outcome == "timeout"


@BOTH
def test_a_received_byte_interrupts_through_the_plic(simulator):
    text = """
        li s0, UART; li s1, PLIC + 0x200000
        li t0, PLIC; li t1, 3; sw t1, 40(t0)
        li t0, PLIC + 0x2000; li t1, 1 << 10; sw t1, 0(t0)
        li t1, 1; sb t1, 1(s0)
        li t0, 0x800; csrw mie, t0; wfi
        lbu a0, 2(s0); EXPECT(1, a0, 4)
        li t1, 3; sw t1, 0(s1)
        1: csrr a0, mip; bnez a0, 1b            // The threshold hides it from the hart,
        lw a1, 4(s1); EXPECT(2, a1, 10)         // but not from a claim.
        lw a0, 4(s1); EXPECT(3, a0, 0)
        lbu a0, 0(s0); addi a0, a0, 1; sb a0, 0(s0)
        lbu a0, 2(s0); EXPECT(4, a0, 1)
        sw a1, 4(s1); lw a0, 4(s1); EXPECT(5, a0, 0)
    """
    result = execute(text, simulator, input=b"a")
    assert (result.exit_code, result.output) == (0, b"b"), result.message


def test_an_instruction_that_the_design_lacks_is_illegal():
    text = """
        la t0, 1f; csrw mtvec, t0; .4byte 0x0000202f; li gp, 1; j fail
        .balign 4
        1: csrr a0, mcause; EXPECT(2, a0, 2); csrr a0, mtval; EXPECT(3, a0, 0x202f)
    """
    assert execute(text, soc=design("tiny")).exit_code == 0


PAGED = """
    li t0, -1; csrw pmpaddr0, t0; csrwi pmpcfg0, 0x1f
    li s0, 0x80100000; li t0, 0x200000cf; sd t0, 0(s0)  // Address 0 is RAM's first gigapage.
    li s1, 8 << 60 | 0x80100; csrw satp, s1; sfence.vma
    la t0, 1f; csrw mtvec, t0
    li t0, 1 << 17 | 1 << 11; csrw mstatus, t0
    lw a0, 0(zero)
    csrc mstatus, t0; sd zero, 0(s0); csrw satp, s1; {fence}; csrs mstatus, t0
    li a1, 0; lw a0, 0(zero); li a1, 1
    .balign 4
    1: csrw mstatus, zero
"""


def test_a_mapping_may_be_used_until_its_fence_and_no_longer():
    assert execute(PAGED.format(fence="nop"), "verilator").exit_code == 0
    fenced = PAGED.format(fence="sfence.vma") + "EXPECT(1, a1, 0)"
    assert execute(fenced, "verilator").exit_code == 0
