"""A single-cycle core with no CSRs, which reports only pc, instruction and register write."""

from pathlib import Path

import pytest

from coosca.errors import CooscaError
from coosca.measure.bench import bench
from coosca.simulate import load_design, run
from coosca.software import assemble, build_program
from coosca.verify import verify_isa
from coosca.verify.random import generate

HERE = Path(__file__).parent
# Each needs its own odd instruction, so that one model can hold them all.
FAULTS = {
    "4: alu = a ^ b;": "4: alu = b == 77 ? a | b : a ^ b;",
    "rs2 << 8 * address[1:0];": "(rs2 == 78 ? 79 : rs2) << 8 * address[1:0];",
    "strobes = opcode != STORE ? 0 :": (
        "strobes = i == 32'h04f40013 ? 1 : opcode != STORE || rs2 == 80 ? 0 : rs2 == 81 ? 15 :"
    ),
    "funct3[1] ? below : less);": "funct3[1] ? below : less || a == 82);",
}
START = ".globl _start\n_start: lla s0, data\n"
END = "\n.rept 20\nnop\n.endr\nli t0, 0x100000\nli t1, 0x5555\nsw t1, 0(t0)\nj .\ndata: .zero 128"


@pytest.fixture(scope="module")
def soc():
    return load_design(HERE / "single_cycle.py")


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    text = (HERE / "single_cycle.v").read_text()
    for right, wrong in FAULTS.items():
        assert right in text
        text = text.replace(right, wrong)
    copy = tmp_path_factory.mktemp("faulty") / "copy.v"
    copy.write_text(text)
    return load_design(HERE / "single_cycle.py", {"verilog": str(copy)})


def program_of(soc, body):
    return assemble(START + body + END, soc.platform)


@pytest.mark.parametrize("check", [True, False])
def test_a_c_program_runs_at_one_instruction_a_cycle(soc, check, tmp_path):
    result = run(soc, "hello", check=check, trace=tmp_path / "trace.log", profile=True)
    assert (result.exit_code, result.output) == (0, b"Hello from coosca!\n")
    assert result.cycles == result.instructions == sum(result.profile.reasons.values())
    assert "mem 0x10000000 0x48" in (tmp_path / "trace.log").read_text()


@pytest.mark.parametrize("simulator", ["verilator", "reference"])
def test_a_program_times_itself_without_counters(soc, simulator, tmp_path):
    source = tmp_path / "timed.c"
    source.write_text("""#include <coosca/hart.h>
        static unsigned spent(unsigned turns, unsigned long long (*read)(void)) {
            unsigned before = read();
            __asm__ volatile("1: addi %0, %0, -1; bnez %0, 1b" : "+r"(turns));
            return read() - before;
        }
        unsigned (*volatile timed)(unsigned, unsigned long long (*)(void)) = spent;
        int main(void) {
            return timed(31, read_cycles) - timed(1, read_cycles) +
                   timed(11, read_instructions) - timed(1, read_instructions);
        }""")
    assert run(soc, build_program(source, soc.platform), simulator=simulator).exit_code == 80


def test_the_isa_tests_need_no_traps(soc):
    report = verify_isa(soc, only=["ui-p-sb", "ui-p-jalr", "mi-p-scall"], jobs=1)
    assert sorted(test.status for test in report.tests) == ["passed", "passed", "skipped"]


def test_a_random_program_needs_no_traps(soc):
    program = assemble(generate(soc, 1, lines=1500).text(), soc.platform)
    result = run(soc, program, bus_delay_seed=1)
    assert (result.exit_code, result.traps) == (0, 0) and result.instructions > 1000


@pytest.mark.parametrize(
    ("body", "differences"),
    [
        ("li a0, 1\nwrong: xori a1, a0, 77", [("rd_value", 76, 77)]),
        ("li a0, 78\nwrong: sw a0, 0(s0)", [("store_value", 78, 79)]),
        ("li a0, 81\nwrong: sb a0, 0(s0)", [("bytes written", 1, 4)]),
        ("li a0, 80\nwrong: sw a0, 0(s0)\nlw a1, 0(s0)", [("store", 1, 0)]),
        ("wrong: addi zero, s0, 79", ["stray write"]),
        ("wrong: addi zero, s0, 79\nsw s0, 0(s0)", ["stray write"]),
        ("li a0, 82\nblt a0, zero, wrong\nnop\nwrong:", ["pc"]),
    ],
)
def test_a_fault_is_reported_at_its_instruction(soc, faulty, body, differences):
    program = program_of(soc, body)
    assert run(soc, program).exit_code == 0
    fault = run(faulty, program).fault
    assert (fault.kind, fault.pc) == ("mismatch", program.symbols["wrong"])
    assert differences in (list(fault.differences), [each[0] for each in fault.differences])


def test_a_trap_is_blamed_on_the_program(soc):
    message = run(soc, program_of(soc, "lw a0, 1(s0)")).message
    assert "a core without Zicsr has no traps" in message and 'misaligned="allow"' in message


def test_a_signature_is_what_the_hardware_wrote(faulty):
    program = program_of(faulty, "li a0, 78\nsw a0, 0(s0)")
    start = program.symbols["data"]
    assert run(faulty, program, check=False, signature=(start, start + 1)).signature == bytes([79])


def test_what_would_halt_the_core_is_refused(soc):
    with pytest.raises(CooscaError, match=r"setting a register, needs a core that is made of"):
        run(soc, "hello", registers={10: 1})


@pytest.mark.slow
def test_a_wave_shows_the_cores_own_cycles(soc, tmp_path):
    wave = tmp_path / "wave.vcd"
    run(soc, "hello", wave=wave, wave_window=(0, 10))
    text = wave.read_text()
    assert " imm_b " in text and "\n#90\n" in text and "\n#100\n" not in text


@pytest.mark.slow
def test_benchmarks_need_no_counters(soc):
    (score,) = bench(soc, ["dhrystone"], jobs=1)
    assert score.error is None and score.per_mhz > 0.5
    assert score.cycles == pytest.approx(score.instructions, abs=20)
