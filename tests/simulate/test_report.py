import re

from coosca.simulate import run

PLUS = "li a1, {}; li a2, 4\nsum: .insn r 0x0b, 0, 0, a0, a1, a2\nexit"


def test_a_mismatch_tells_what_and_where(design, program):
    soc = design("oddities")
    result = run(soc, program(soc, PLUS.format(13)))
    assert (result.outcome, result.status, result.exit_code) == ("mismatch", 126, None)
    for pattern in (
        r"0x80000008 <sum>: plus a0, a1, a2",
        r"\.S:\d+",
        r"executed by the brick adder, Adder \(.*oddities\.py:\d+\)",
        r"with a1 = 0xd, a2 = 0x4",
        r"result, in a0 +0x11 +0x12",
        r"Adder\.model \(.*oddities\.py:\d+\)",
        r"addi a2, zero, 4 +a2 = 0x4",
    ):
        assert re.search(pattern, result.message), result.message
    assert result.last_cycles == (0, result.cycles)


def test_without_the_check_the_fault_goes_through(design, program):
    soc = design("oddities")
    assert run(soc, program(soc, PLUS.format(13)), check=False).exit_code == 18


def test_a_stuck_core_names_the_stage_and_the_reason(design, program):
    soc = design("oddities")
    for limit in (None, 5000):
        result = run(soc, program(soc, PLUS.format(99)), max_cycles=limit)
        assert result.status == 124
        assert re.search(r"execute +0x80000008 <sum>, stalled: adder busy", result.message)
        assert result.last_cycles[1] < 500


def test_a_loop_of_traps_is_stuck(five_stage, program, simulator):
    result = run(five_stage, program(five_stage, "nop\nbad: unimp"), simulator=simulator)
    assert result.status == 124
    assert "traps again and again at 0x0, with fetch access fault" in result.message
    if simulator == "verilator":
        assert re.search("began with illegal instruction .* <bad>", result.message)


def test_wfi_that_nothing_can_end_is_stuck(five_stage, program, simulator):
    result = run(five_stage, program(five_stage, "nop\nnap: wfi; j nap"), simulator=simulator)
    assert result.status == 124
    assert re.search("waits in WFI at 0x80000004 <nap>", result.message)


def test_a_clear_accessed_bit_suggests_the_brick(design, program, simulator):
    soc = design("standard")
    text = """
        li t0, -1; csrw pmpaddr0, t0; li t0, 0x1f; csrw pmpcfg0, t0
        la t0, table; srli t0, t0, 12; li t1, 8 << 60; or t0, t0, t1; csrw satp, t0
        la t0, panic; csrw mtvec, t0; csrw mepc, t0; li t0, 1 << 11; csrw mstatus, t0; mret
    panic: j panic
    .data; .balign 4096
    table: .dword 0, 0, 0x80000000 >> 2 | {flags}"""
    for flags, suggested in ((0x0F, True), (0x00, False)):
        kernel = program(soc, text.format(flags=flags))
        result = run(soc, kernel, max_cycles=3000, simulator=simulator)
        assert (result.traps, result.cycles) == (1, 3000)
        assert ("AccessedDirtyUpdate" in result.message) == suggested
