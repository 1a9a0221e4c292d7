"""Zicbom. The reference checks each instruction, and tests/neural checks it against real DMA."""

import pytest

from coosca.simulate import load_design, run
from coosca.software import assemble

CLEAN, FLUSH, INVAL = (f".insn i 0x0f, 2, x0, s0, {number}" for number in (1, 2, 0))
EXIT = "slli a0, a0, 16; li t0, 0x3333; or a0, a0, t0; li t0, 0x100000; sw a0, (t0); 9: j 9b"
ILLEGAL, STORE_FAULT, ECALL = 2, 7, 8
USER, SUPERVISOR = 0, 1


def outcome(body):
    """The program exits with a0, or with the cause of a trap."""
    soc = load_design("edge", {})
    text = f""".globl _start
        _start: la t0, trap; csrw mtvec, t0; li s0, 0x80010008
        {body}
        j end
        .balign 4
        trap: csrr a0, mcause
        end: {EXIT}"""
    result = run(soc, assemble(text, soc.platform), max_cycles=10_000)
    assert result.outcome == "exit", result.message
    return result


@pytest.mark.parametrize(("operation", "refills"), [(CLEAN, 1), (FLUSH, 2), (INVAL, 2)])
def test_a_dirty_line_is_written_back_once(operation, refills):
    result = outcome(f"li t0, 42; sd t0, (s0); {operation}; {operation}; ld a0, (s0)")
    assert result.exit_code == 42
    assert result.counters["data_cache.data_cache_write-back"] == 1
    assert result.counters["data_cache.data_cache_refill"] == refills


def test_the_device_tree_gives_the_size_of_a_block():
    assert load_design("edge", {"cache_line": 128}).platform.hart.cache_block_bytes == 128
    assert "riscv,cbom-block-size" in load_design("edge", {}).device_tree_source
    assert "cbom" not in load_design("standard", {}).device_tree_source


def test_an_address_with_no_device_faults_as_a_store():
    assert outcome(f"li s0, 0x40000000; {CLEAN}").exit_code == STORE_FAULT


@pytest.mark.parametrize(
    ("mode", "menvcfg", "senvcfg", "operation", "allowed"),
    [
        (SUPERVISOR, 0x30, 0x70, FLUSH, False),
        (SUPERVISOR, 0x40, 0x00, FLUSH, True),
        (SUPERVISOR, 0x60, 0x70, INVAL, False),
        (SUPERVISOR, 0x10, 0x00, INVAL, True),
        (USER, 0x70, 0x30, CLEAN, False),
        (USER, 0x30, 0x70, CLEAN, False),
        (USER, 0x30, 0x30, INVAL, True),
    ],
)
def test_envcfg_guards_the_lower_modes(mode, menvcfg, senvcfg, operation, allowed):
    result = outcome(f"""li t0, -1; csrw pmpaddr0, t0; csrwi pmpcfg0, 0x1f
        li t0, {menvcfg}; csrw menvcfg, t0; li t0, {senvcfg}; csrw senvcfg, t0
        csrr t0, menvcfg; csrr t0, senvcfg
        li t0, {mode << 11}; csrw mstatus, t0; la t0, 1f; csrw mepc, t0; mret
        1: {operation}; ecall""")
    assert result.exit_code == (ECALL + mode if allowed else ILLEGAL)
