"""A skipped run must be the end of a whole run, wherever it is cut."""

import json
from pathlib import Path

import numpy as np
import pytest

from coosca.cli.main import main
from coosca.errors import CooscaError
from coosca.simulate import Retirement, run
from coosca.simulate.viewer import record
from coosca.software import assemble, build_program
from coosca.verify.random.generate import generate
from tests.simulate.test_tohost import WORDS

COMPARED = ["pc", "mode", "trap", "rd", "rd_value", "store", "address"]
TOUR = Path(__file__).with_name("tour.S")


def traced(soc, program, **settings):
    batches = []
    result = run(soc, program, on_retirements=batches.append, **settings)
    records = np.frombuffer(b"".join(batches), dtype=np.dtype(Retirement))
    return result, [row if not row[2] else row[:3] for row in records[COMPARED].tolist()]


def check_every_cut(soc, program, *, first=0, **settings):
    whole, steps = traced(soc, program, **settings)
    assert whole.outcome == "exit", whole.message
    for cut in range(first, whole.instructions - 1):
        result, rest = traced(soc, program, skip=cut, **settings)
        assert (result.exit_code, result.output) == (whole.exit_code, whole.output), result.message
        assert (result.skipped_instructions, result.notes) == (cut, ())
        assert result.instructions == whole.instructions - cut
        assert rest == steps[-len(rest) :], cut


def test_every_cut_of_a_tour_of_the_state(design):
    soc = design("standard")
    check_every_cut(soc, build_program(TOUR, soc.platform))


@pytest.mark.slow
def test_every_cut_through_floating_point_and_the_supervisors_timer(design, program):
    soc = design("virt")
    text = """
        li t0, 1 << 13; csrs mstatus, t0; fsrmi 3; li t0, 3
        fcvt.d.w f31, t0; fcvt.s.w f0, t0; fsqrt.d f1, f31
        li t0, 3 << 13; csrc mstatus, t0; csrr a0, mstatus  # Off keeps the registers,
        li t0, 2 << 13; csrs mstatus, t0; csrr a0, mstatus  # and clean stays clean.
        frcsr a0; fmv.x.d a0, f0; fdiv.d f2, f1, f31; fmv.x.d a0, f2
        li t0, 1 << 63; csrw menvcfg, t0; li t0, 50000; csrw stimecmp, t0
        li t0, 1 << 5; csrw mie, t0; csrr a0, mip; wfi; csrr a0, mip; csrr a0, stimecmp
        li a0, 0; exit"""
    check_every_cut(soc, program(soc, text))


def test_the_viewer_starts_with_the_floating_point_registers(design, program):
    soc = design("virt")
    built = program(soc, "li t0, 1 << 13; csrs mstatus, t0; fmv.d.x f3, t0; here: exit")
    assert record(soc, built, skip="here").registers[32 + 3] == 1 << 13


@pytest.mark.parametrize("name", ["tiny", "five_stage", "standard", "virt"])
def test_random_programs_go_on_in_lock_step(design, name):
    soc = design(name)
    program = assemble(generate(soc, 1, lines=400).text(), soc.platform)
    length = run(soc, program, simulator="reference").instructions
    for cut in range(50, length - 50, length // 10):
        result = run(soc, program, skip=cut, max_cycles=2_000_000)
        assert result.exit_code == 0, (cut, result.message)


def test_a_cut_between_the_halves_of_tohost(design, program):
    soc = design("tiny")
    text = """
        la t0, tohost; li t1, 'x'; li t2, 0x01010000; sw t1, 0(t0); sw t2, 4(t0)
    1:  lw t1, 0(t0); bnez t1, 1b
        li a0, 3; exit"""
    built = program(soc, text + WORDS)
    for cut in range(20):
        result = run(soc, built, skip=cut)
        assert (result.exit_code, result.output) == (3, b"x"), cut


def test_a_wfi_that_only_input_ends_is_run_again(five_stage, program):
    text = "li t0, 0x800; csrw mie, t0; asleep: wfi; after: li a0, 1; exit"
    built = program(five_stage, text)
    before, after = (run(five_stage, built, skip=name) for name in ("asleep", "after"))
    assert after.outcome == "timeout" and after.message == before.message
    assert after.skipped_instructions == before.skipped_instructions


def test_input_and_arguments_cross_the_cut(five_stage):
    text = bytes(range(97, 123)) * 3 + b"\n"
    whole = run(five_stage, "echo", input=text, simulator="reference")
    for cut in (10, whole.instructions // 2):
        assert run(five_stage, "echo", input=text, skip=cut).output == whole.output


def test_it_stops_at_a_symbol_an_address_or_a_text(five_stage, program):
    built = program(five_stage, "print 'a'; print 'b'; here: print 'a'; print 'c'; li a0, 0; exit")
    here = built.symbols["here"]
    for skip in ("here", f"*{here:#x}", b"ab"):
        result, steps = traced(five_stage, built, skip=skip)
        assert (steps[0][0], result.output) == (here, b"abac")


def test_counts_limits_and_instruments_start_at_the_hand_over(five_stage, program, tmp_path):
    built = program(five_stage, "li s0, 100000; 1: addi s0, s0, -1; bnez s0, 1b; late: nop; exit")
    trace = tmp_path / "trace.log"
    result = run(five_stage, built, skip="late", max_cycles=100, profile=True, trace=trace)
    assert result.outcome == "exit" and result.skipped_instructions > 200_000
    assert sum(result.profile.reasons.values()) == result.cycles
    assert sum(each.instructions for each in result.profile.functions) == result.instructions
    assert len(trace.read_text().splitlines()) == result.instructions < 10
    recording = record(five_stage, built, skip=1000)
    assert 99_400 < recording.registers[8] < 99_600
    assert recording.journeys[0].pc in range(built.entry, built.symbols["late"])


def test_a_fault_after_the_cut_is_found_and_one_before_it_is_explained(design, program):
    soc = design("oddities")
    built = program(soc, "li a1, 13; bad: .insn r 0x0b, 0, 0, a0, a1, a2; after: exit")
    assert run(soc, built, skip="bad").fault.pc == built.symbols["bad"]
    assert run(soc, built, skip="after").exit_code == 13
    assert run(soc, built, skip="bad", check=False).exit_code == 14
    with pytest.raises(CooscaError, match=r"(?s)before it reached after.*illegal"):
        run(soc, program(soc, ".word 0; after: exit"), skip="after")


@pytest.mark.parametrize(
    ("skip", "message"),
    [
        ("mian", "has no symbol mian. Did you mean main"),
        ("stdout", "it is data"),
        ("*nowhere", "not the address of an instruction"),
        (-1, "Give a number of instructions"),
        (10**9, "exited with 0 after .* before it had run 1,000,000,000, so nothing ran"),
    ],
)
def test_goals_that_will_not_do(five_stage, skip, message):
    with pytest.raises(CooscaError, match=message):
        run(five_stage, "hello", skip=skip)


def test_the_command_line(tmp_path, capfd):
    words = ["hello", "--design", "five_stage", "--json", str(report := tmp_path / "r.json")]
    for command in (["run"], ["view", "-o", str(tmp_path / "page.html")]):
        assert main([*command, *words, "--skip", "0.2k"]) == 0
        assert json.loads(report.read_text())["skipped_instructions"] == 200
        assert "the reference ran 200 instructions" in capfd.readouterr().err
    assert main(["run", *words, "--skip", "main", "--sim", "reference"]) == 125
