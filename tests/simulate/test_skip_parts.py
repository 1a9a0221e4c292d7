"""What --skip does with the state inside users' devices and units."""

from functools import cache
from pathlib import Path

import pytest
from amaranth import Signal

from coosca import core as c
from coosca.errors import CooscaError
from coosca.isa import CUSTOM_1, RType
from coosca.neural import Accelerator
from coosca.simulate import load_design, run
from coosca.simulate.skipping import journal
from coosca.software import assemble, build_program
from coosca.system import Device, Gpio, Plic, Register
from coosca.verify.random.generate import generate
from tests.core import extensions
from tests.simulate.test_python_models import TALLY
from tests.simulate.test_skip import check_every_cut, traced


class Summer(Device):
    """Takes a few cycles to add a number to a total that software cannot write."""

    base, interrupt_source = 0x1003_0000, 3
    addend, total, done = Register(0), Register(4, stored=False), Register(8, bits=1)
    cycles = Register(12, stored=False)

    def build(self, m):
        left = Signal(5)
        m.d.sync += self.cycles.value.eq(self.cycles.value + 1)
        with m.If(self.addend.written):
            m.d.sync += left.eq(25)
        with m.Elif(left != 0):
            m.d.sync += left.eq(left - 1)
        with m.If(left == 1):
            m.d.sync += self.total.value.eq(self.total.value + self.addend.value)
            m.d.sync += self.done.value.eq(1)
        m.d.comb += [self.busy.eq(left != 0), self.interrupt.eq(self.done.value)]

    class Model:
        total, interrupt = 0, False

        def read(self, offset, size):
            return self.total if offset == 4 else 0

        def write(self, offset, size, value):
            self.total += value if offset == 0 else 0
            self.interrupt = offset == 0

    def model(self):
        return self.Model()


class QuickSummer(Summer):
    name, base, interrupt_source = "quick_summer", 0x1004_0000, 4

    class Model(Summer.Model):
        def hand_over(self, hardware):
            hardware.write(0, 4, self.total)
            hardware.wait()
            hardware.write(8, 4, self.interrupt)


GROW = RType("grow", opcode=CUSTOM_1, funct3=7, funct7=0)


class Forgetful(c.Unit):
    """Its model keeps state without a reset_model, and its CSR has no model."""

    instructions = [GROW]
    at = c.Commit
    total = 0

    def declare(self):
        self.seen = Signal(16)
        self.csr_view(0xCC1, self.seen, "seen")

    def compute(self, m, rs1, rs2):
        with m.If(self.finishing):
            m.d.sync += self.seen.eq(self.seen + rs1)
        return self.seen

    def model(self, rs1, rs2):
        before, self.total = self.total, (self.total + rs1) % (1 << 16)
        return before


@cache
def rig():
    soc = load_design("five_stage").with_bricks(*extensions.everything(), Forgetful())
    return soc.with_devices(Summer(), QuickSummer(), Gpio(), Plic())


def test_a_units_state_and_csr_are_rebuilt(design, program):
    soc = design("oddities")
    text = f"{TALLY} li t0, 10; csrw 0x800, t0; {TALLY * 2} csrwi 0x800, 3; {TALLY * 2} exit"
    check_every_cut(soc, program(soc, text))


def test_a_device_without_a_model_is_refused_only_once_it_is_used(design, program):
    soc = design("oddities")
    built = program(soc, "li t0, 0x10020000; use: lw a0, 0(t0); after: exit")
    count = run(soc, built, skip="use").skipped_instructions
    with pytest.raises(CooscaError, match=f"the device stamper, .* with --skip {count}, or give"):
        run(soc, built, skip="after")


def test_a_unit_that_is_used_too_often_needs_a_hand_over(design, program, monkeypatch):
    soc = design("oddities")
    monkeypatch.setattr(journal, "MOST_ENTRIES", 5)
    plus = ".insn r 0x0b, 0, 0, a0, x0, x0;"
    assert run(soc, program(soc, f"{plus * 9} {TALLY} end: {TALLY} exit"), skip="end").status == 1
    built = program(soc, f"{TALLY * 9} end: {TALLY} exit")
    with pytest.raises(CooscaError, match=r"the brick Tally, more than .* `hand_over`"):
        run(soc, built, skip="end")

    def hand_over(self, hardware):
        for _ in range(self.total):
            hardware.execute(self.instructions[0], rs1=0)

    tally = next(brick for brick in soc.core.bricks if type(brick).__name__ == "Tally")
    monkeypatch.setattr(type(tally), "hand_over", hand_over, raising=False)
    assert run(soc, built, skip="end").exit_code == 9


@pytest.mark.slow
def test_the_accelerator_keeps_its_scratchpad_and_sums():
    soc = load_design("edge", {})
    built = build_program(Path(__file__).parents[1] / "neural" / "on_board.c", soc.platform)
    whole, steps = traced(soc, built, simulator="reference")
    start = Accelerator.base + Accelerator.command_3.offset
    commands = [n + 1 for n, step in enumerate(steps) if step[5:] == (True, start)]
    assert len(commands) > 10
    for cut in commands[:: len(commands) // 6]:
        result = run(soc, built, skip=cut)
        assert (result.exit_code, result.output) == (0, whole.output), (cut, result.message)


@pytest.mark.slow
@pytest.mark.parametrize(("base", "source"), [(Summer.base, 3), (QuickSummer.base, 4)])
def test_devices_keep_their_state_and_their_claims(program, base, source):
    serve = "wfi; lw t1, 4(s2); sw zero, 8(s0); lw a0, 4(s0); sw t1, 4(s2); lw a1, 0(s3);"
    text = f"""
        li s0, {base}; li s1, 0x0c000000; li s2, 0x0c200000; li s3, 0x0c001000; li s4, 0x10020000
        li t0, 1; sw t0, {4 * source}(s1); li t0, -1; li t1, 0x0c002000; sw t0, 0(t1)
        li t0, 0x800; csrw mie, t0; li t0, 0x1a5; sw t0, 0(s4)
        li t0, 20; sw t0, 0(s0); {serve} li t0, 22; sw t0, 0(s0); {serve} lw a1, 0(s4); exit"""
    check_every_cut(rig(), program(rig(), text))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("li t0, 0x10030000; lw a0, 12(t0)", "the device summer, whose hardware gives 0x"),
        ("csrr a0, 0xcc1", "the CSR seen, which has no model"),
    ],
)
def test_state_that_no_model_follows_is_refused(program, text, message):
    with pytest.raises(CooscaError, match=message):
        run(rig(), program(rig(), f"{text}; end: exit"), skip="end")


@pytest.mark.slow
def test_state_is_found_in_a_model_that_does_not_declare_it(program, monkeypatch):
    monkeypatch.setattr(rig().core[Forgetful], "total", 0)
    grow = ".insn r 0x2b, 7, 0, a0, a1, x0;"
    built = program(rig(), f"li a1, 7; {grow * 2} end: {grow} exit")
    assert run(rig(), built, skip="end").exit_code == 14


@pytest.mark.slow
def test_banks_memory_units_and_late_results(monkeypatch):
    soc = rig()
    built = assemble(generate(soc, 2, lines=1500).text(), soc.platform)
    for cut in range(100, 6000, 590):
        monkeypatch.setattr(soc.core[Forgetful], "total", 0)
        result = run(soc, built, skip=cut, max_cycles=2_000_000)
        assert result.exit_code == 0, (cut, result.message)
