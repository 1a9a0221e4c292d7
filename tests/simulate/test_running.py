import ctypes
import pickle

import pytest

from coosca.errors import CooscaError
from coosca.simulate import Retirement, run

RAM = 0x8000_0000
SLEEP = """
    li t0, 0x2004000; li t1, {ticks}; sd t1, 0(t0); li t0, 0x80; csrw mie, t0
    wfi
    li t0, 0x200bff8; ld a0, 0(t0); li t1, {ticks}; sub a0, a0, t1
    exit
"""


@pytest.mark.parametrize("name", ["tiny", "five_stage", "standard"])
def test_both_simulators_print_the_same(design, name):
    hardware, reference = (
        run(design(name), "hello", simulator=s) for s in ("verilator", "reference")
    )
    assert hardware.output == reference.output == b"Hello from coosca!\n"
    assert hardware.status == reference.status == 0
    assert hardware.cycles > hardware.instructions > 100


@pytest.mark.parametrize(("code", "status"), [(0, 0), (7, 7), (123, 123), (124, 123), (256, 123)])
def test_exit_codes(five_stage, program, simulator, code, status):
    result = run(five_stage, program(five_stage, f"li a0, {code}; exit"), simulator=simulator)
    assert (result.outcome, result.exit_code, result.status) == ("exit", code, status)
    assert pickle.loads(pickle.dumps(result)) == result


@pytest.mark.parametrize("name", ["tiny", "five_stage", "standard"])
def test_the_run_ends_exactly_at_the_finisher(design, program, name):
    soc = design(name)
    text = """
        li t0, 0x10000000; li t1, 'a'; li t2, 0x100000; li t3, 0x5555; li t4, 'z'
        sb t1, 0(t0); sb t1, 0(t0); sw t3, 0(t2); sb t4, 0(t0); sb t4, 0(t0); j ."""
    hardware, reference = (
        run(soc, program(soc, text), simulator=s) for s in ("verilator", "reference")
    )
    assert hardware.output == b"aa"
    assert hardware.instructions == reference.instructions


def test_the_limit_is_exact_and_names_the_place(five_stage, program, simulator):
    endless = program(five_stage, "nop\nspin: j spin")
    result = run(five_stage, endless, max_cycles=54_321, simulator=simulator)
    assert (result.outcome, result.status, result.cycles) == ("timeout", 124, 54_321)
    assert "0x80000004 <spin>" in result.message


def test_time_in_wfi_is_skipped(five_stage, program, simulator):
    ticks = 3_000_000_000
    result = run(five_stage, program(five_stage, SLEEP.format(ticks=ticks)), simulator=simulator)
    assert result.exit_code < 10  # ticks late
    assert 0 <= result.cycles - 5 * ticks < 100
    assert result.cycles - result.skipped_cycles < 10_000


def test_the_limit_holds_in_wfi(five_stage, program, simulator):
    sleeper = program(five_stage, SLEEP.format(ticks=10**9))
    result = run(five_stage, sleeper, max_cycles=1_000_003, simulator=simulator)
    assert (result.status, result.cycles) == (124, 1_000_003)


def test_input_and_its_end(five_stage, simulator):
    text = b"a line of input\n" * 400
    assert run(five_stage, "echo", input=text, simulator=simulator).output == text.upper()


def test_input_waits_for_its_marker(five_stage, program, simulator):
    text = """
        li t0, 0x10000000; lbu s0, 5(t0); andi s0, s0, 1
        print '>'
    1:  lbu t1, 5(t0); andi t1, t1, 1; beqz t1, 1b
        lbu a0, 0(t0); add a0, a0, s0
        exit"""
    asker = program(five_stage, "li t0, 100\n2: addi t0, t0, -1; bnez t0, 2b" + text)
    settings = {"simulator": simulator, "input": b"\x10"}
    assert run(five_stage, asker, **settings).exit_code == 0x11
    held = run(five_stage, asker, input_after=b">", hide_marker=True, **settings)
    assert (held.exit_code, held.output) == (0x10, b"")


@pytest.mark.parametrize("name", ["five_stage", "standard"])
def test_images_start_registers_and_signature(design, program, simulator, name):
    soc = design(name)
    adder = program(soc, """
        unimp
    here: ld t0, 0(a1); add t0, t0, a2; la t1, begin_signature; sd t0, 0(t1); li a0, 0; exit
    .data; .balign 8
    begin_signature: .dword 0, 0x1122
    end_signature:""")  # fmt: skip
    result = run(
        *(soc, adder),
        simulator=simulator,
        images={RAM + 0x10000: (40).to_bytes(8, "little")},
        start=adder.symbols["here"],
        registers={11: RAM + 0x10000, 12: 2},
        signature=True,
    )
    assert result.signature == (42 | 0x1122 << 64).to_bytes(16, "little")
    assert result.traps == 0


def test_retirements_come_in_order(five_stage, program, simulator):
    batches = []
    loop = program(five_stage, "li a0, 2000\n1: addi a0, a0, -1; bnez a0, 1b; exit")
    result = run(five_stage, loop, simulator=simulator, on_retirements=batches.append)
    data = b"".join(batches)
    assert len(data) == result.instructions * ctypes.sizeof(Retirement)
    retired = (Retirement * result.instructions).from_buffer_copy(data)
    assert [r.rd_value for r in retired if r.pc == RAM + 4] == list(range(1999, -1, -1))


def test_bus_delays_change_only_the_timing(five_stage):
    plain, one, again, two = (run(five_stage, "hello", bus_delay_seed=s) for s in (None, 1, 1, 2))
    assert plain.output == one.output == two.output
    assert plain.cycles < one.cycles == again.cycles != two.cycles


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"simulator": "referense"}, "Did you mean reference"),
        ({"wave": "a.txt"}, "End it in .fst or .vcd"),
        ({"wave": "a.fst", "simulator": "reference"}, "no signals"),
        ({"wave_window": (0, 5)}, "needs a wave"),
        ({"images": {0x1000: b"x"}}, "do not fit in RAM"),
        ({"signature": True}, "no symbols begin_signature"),
    ],
)
def test_refusals(five_stage, settings, words):
    with pytest.raises(CooscaError, match=words):
        run(five_stage, "hello", **settings)
