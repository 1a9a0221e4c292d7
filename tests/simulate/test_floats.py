"""Floating-point registers in traces, reports and recordings."""

import re
from contextlib import closing

import pytest

from coosca import core as c
from coosca.isa import floating
from coosca.simulate import Retirement, run
from coosca.simulate.float_text import flags_text, float_text
from coosca.simulate.machine import Machine
from coosca.simulate.report import Reporter
from coosca.simulate.viewer import record
from coosca.simulate.viewer.dependencies import Forward, dependencies

THIRD = """
    li t0, 1 << 13; csrs mstatus, t0; fsrmi 1
    li a1, 1; li a2, 3; fcvt.s.w fa1, a1; fcvt.s.w fa2, a2
divide:
    fdiv.s fa0, fa1, fa2
absolute:
    fabs.s fa3, fa0
    fmv.x.w a3, fa3
after:
    fsflagsi 0
    li a0, 0; exit"""
A_THIRD = 0xFFFF_FFFF_3EAA_AAAA


@pytest.mark.parametrize(
    ("bits", "flen", "text"),
    [
        (0x3FF8 << 48, 64, "1.5"),
        (1 << 63, 64, "-0.0"),
        (1, 64, "5e-324"),
        (0x7FF8 << 48, 64, "nan"),
        (A_THIRD, 64, "0.333333313f"),
        (0xFF80_0000, 32, "-inf"),
    ],
)
def test_a_register_in_words(bits, flen, text):
    assert float_text(bits, flen) == f"{bits:#x} ({text})"


def test_flags_in_words():
    assert [flags_text(flags) for flags in (0, 0b10101)] == ["none", "NX OF NV"]


@pytest.mark.slow
def test_a_trace_has_the_registers_and_the_flags(design, program, simulator, tmp_path):
    soc, trace = design("virt"), tmp_path / "trace"
    assert run(soc, program(soc, THIRD), simulator=simulator, trace=trace).exit_code == 0
    assert f"(0x18c5f553) c1_fflags 0x{1:016x} f10 {A_THIRD:#x}\n" in trace.read_text()
    assert f"c2_frm 0x{1:016x}\n" in trace.read_text()


@pytest.mark.slow
def test_a_recording_follows_the_registers(design, program):
    soc = design("virt")
    built = program(soc, THIRD)
    recording = record(soc, built)
    retired = {each.pc: each for each in recording.journeys if each.fate == "retired"}
    divide = retired[built.symbols["divide"]]
    assert (recording.code(divide).writes[0], divide.detail) == ("fa0", A_THIRD)
    assert [value for _, value in recording.fcsr] == [0, 0x20, 0x21, 0x20]
    assert recording.fcsr[2][0] == divide.end - 1
    assert "fa0" in {each.register for each in dependencies(recording) if type(each) is Forward}

    # The division has left the pipeline as this window begins, but its result is yet to come.
    late = record(soc, built, window=(divide.end + 2, None))
    assert (late.registers[32 + 10], late.fcsr[-2]) == (A_THIRD, (late.begin - 1, 0x21))
    assert built.symbols["absolute"] in {j.pc for j in late.journeys if j.fate == "retired"}

    skipped = record(soc, built, skip="after")
    assert (skipped.registers[32 + 13], skipped.fcsr[0][1]) == (A_THIRD, 0x21)


@pytest.mark.slow
def test_a_wrong_operand_is_traced_to_its_writer(design, program):
    soc, batches = design("virt"), []
    built = program(soc, THIRD)
    run(soc, built, simulator="reference", on_retirements=batches.append)
    data = b"".join(batches)
    records = list((Retirement * (len(data) // len(bytes(Retirement())))).from_buffer_copy(data))
    place = [each.pc for each in records].index(built.symbols["divide"])
    with closing(Machine(soc, None, check=False)) as machine:
        hint = Reporter(machine, built)._hint({"frs1_value"}, records[place], records[:place])
    assert hint.startswith("fa1 was wrong as it was read. It was written 2 instructions earlier")


class Negating(c.FloatMover):
    def compute(self, m, rs1, frs1, frs2):
        return super().compute(m, rs1, frs1, frs2) ^ self.is_(*floating.FSGNJX) << 31


@pytest.mark.slow
def test_a_mismatch_shows_numbers(design, program):
    soc = design("five_stage", xlen=32).with_bricks(*c.floating_point(double=False))
    soc = soc.with_bricks(Negating(double=False))
    message = run(soc, program(soc, THIRD)).message
    for pattern in (
        r"<absolute>: fsgnjx.s fa3, fa0, fa0",
        r"with fa0 = 0x3eaaaaaa \(0.333333313f\)\n",
        r"result, in fa3 +0x3eaaaaaa \(0.333333313f\) +0xbeaaaaaa \(-0.333333313f\)",
        r"fdiv.s fa0, fa1, fa2 +fa0 = 0x3eaaaaaa \(0.333333313f\), raises NX",
    ):
        assert re.search(pattern, message), message
