"""Running from cached blocks must leave just the state that running step by step does."""

from contextlib import closing
from random import Random

import pytest

from coosca.simulate.machine import FIRST_CSR, Machine
from coosca.simulate.native import Stop
from coosca.software import assemble
from coosca.verify.random.generate import generate
from tests.reference.test_alone import END, START
from tests.software.support import design


def states(soc, program, *, stepwise):
    """The state after each of many slices, which end at the same steps on every call."""
    rng, found = Random(0), []
    with closing(Machine(soc, None, check=False)) as machine:
        for segment in program.segments:
            machine.load(segment.address, segment.data)
        if tohost := program.symbols.get("tohost"):
            machine.call.watch_tohost(tohost)
        machine.call.keep_retirements(stepwise)  # which only single steps can make
        numbers = [n for n in range(FIRST_CSR + 4096) if machine.read_register(n) is not None]
        for _ in range(200):
            stop = machine.run(rng.choice([97, 300, 1000, 5000]))
            status = machine.status
            counts = status.cycles, status.instructions, status.traps
            found.append((counts, {number: machine.read_register(number) for number in numbers}))
            if stop in (Stop.EXIT, Stop.TOHOST):
                code = machine.call.take_tohost() >> 1 if tohost else status.exit_code
                memory = [machine.read_memory(s.address, len(s.data)) for s in program.segments]
                return [*found, memory, machine.call.first_rewritten_code(), code]
    pytest.fail("The program does not end.")


def same_either_way(soc, program):
    """Gives the exit code."""
    quick, slow = (states(soc, program, stepwise=each) for each in (False, True))
    for ours, wanted in zip(quick, slow, strict=True):
        assert ours == wanted
    return quick[-1]


@pytest.mark.parametrize("seeds", [3, pytest.param(200, marks=pytest.mark.campaign)])
@pytest.mark.parametrize("name", ["tiny", "five_stage", "standard", "virt", "virt32"])
def test_random_programs(name, seeds):
    soc = design("virt", xlen=32) if name == "virt32" else design(name)
    for seed in range(seeds):
        program = assemble(generate(soc, seed, lines=1500).text(), soc.platform)
        assert same_either_way(soc, program) == 0, seed


SKIP_ON_TRAP = """
    la t0, 1f; csrw mtvec, t0; j 2f
    .balign 4
1:  addi s1, s1, 1; csrr t0, mepc; addi t0, t0, 4; csrw mepc, t0; mret
2:
"""
LOOPS = {
    "a store changes the next instruction of its own block": """
        .option norvc
        la s0, 2f; li s2, 1 << 20; li s3, 1000
    1:  lw t0, 0(s0); add t0, t0, s2; sw t0, 0(s0)
    2:  addi a0, a0, 0; addi s3, s3, -1; bnez s3, 1b
        EXPECT(1, a0, 500500)""",
    "an instruction lies across two pages": """
        li s3, 1000; j 1f
        .balign 4096; .skip 4092
    1:  c.addi a0, 1; addi a0, a0, 1000; addi s3, s3, -1; bnez s3, 1b
        EXPECT(1, a0, 1001000)""",
    "the timer interrupts a long block": """
        la t0, 3f; csrw mtvec, t0; li t0, 0x80; csrw mie, t0; csrsi mstatus, 8
        li s0, CLINT + 0x4000; sd zero, 0(s0); li s2, 50
    1:  .rept 150; addi a0, a0, 1; .endr; bnez s2, 1b; j 4f
        .balign 4
    3:  csrr t0, mepc; add a1, a1, t0; add a2, a2, a0; addi s2, s2, -1
        csrr t0, time; addi t0, t0, 61; sd t0, 0(s0); mret
    4:""",
    "floating point is turned off, and made clean, between turns": f"""
        {SKIP_ON_TRAP} .option norvc; la s0, 3f; li s3, 600
    1:  andi t1, s3, 3; slli t1, t1, 13; csrw mstatus, t1
        flw fa0, 0(s0); csrr t2, mstatus; add a1, a1, t2; csrw mstatus, t1
        fsd fa0, 8(s0); fadd.s fa1, fa1, fa0; csrr t2, mstatus; add a1, a1, t2
        addi s3, s3, -1; bnez s3, 1b
        EXPECT(1, s1, 450); j 4f
        .data; .balign 8
    3:  .float 0.1, 0, 0, 0
        .text
    4:""",
    "the rounding mode changes, and is sometimes no mode": f"""
        {SKIP_ON_TRAP} li t0, 1 << 13; csrs mstatus, t0; li s3, 800; li t0, 3; fcvt.d.l fa1, t0
    1:  fsrm s3; fcvt.d.w fa0, s3; fdiv.d fa0, fa0, fa1; fmv.x.d t1, fa0; add a1, a1, t1
        addi s3, s3, -1; bnez s3, 1b
        EXPECT(1, s1, 300)""",
}


@pytest.mark.parametrize("text", LOOPS.values(), ids=LOOPS)
def test_loops_in_which_something_changes(text):
    soc = design("virt")
    assert same_either_way(soc, assemble(START + text + END, soc.platform)) == 0


def test_rewritten_code_is_noted_either_way():
    soc = design("standard")
    program = assemble(START + next(iter(LOOPS.values())) + END, soc.platform)
    assert same_either_way(soc, program) == 0
    assert states(soc, program, stepwise=False)[-2] > program.entry
