from functools import partial

from coosca.isa import Instruction, base
from coosca.teach import Score, Work, check
from coosca.teach.cpu import exercises
from coosca.teach.cpu.judging import try_program
from coosca.teach.cpu.kinds import SINGLE_CYCLE
from coosca.teach.cpu.whole import check_in_computer


def computing(work: Work, *kinds: Instruction) -> Score | None:
    return try_program(work, SINGLE_CYCLE, partial(exercises.computing, kinds=kinds))


@check("lui, addi and sw", points=10)
def first_steps(work: Work) -> Score | None:
    return try_program(work, SINGLE_CYCLE, exercises.registers)


@check("sums and logic", points=10)
def sums(work: Work) -> Score | None:
    logic = base.AND, base.OR, base.XOR, base.ANDI, base.ORI, base.XORI
    return computing(work, base.ADD, base.SUB, base.ADDI, *logic)


@check("comparisons", points=10)
def comparisons(work: Work) -> Score | None:
    return computing(work, base.SLT, base.SLTU, base.SLTI, base.SLTIU)


@check("shifts", points=10)
def shifts(work: Work) -> Score | None:
    return computing(work, base.SLL, base.SRL, base.SRA, base.SLLI, base.SRLI, base.SRAI)


@check("branches", points=10)
def branches(work: Work) -> Score | None:
    return try_program(work, SINGLE_CYCLE, exercises.branches)


@check("jumps and auipc", points=10)
def jumps(work: Work) -> Score | None:
    return try_program(work, SINGLE_CYCLE, exercises.jumps)


@check("loads", points=10)
def loads(work: Work) -> Score | None:
    return try_program(work, SINGLE_CYCLE, partial(exercises.accesses, kinds=exercises.LOADS))


@check("stores", points=10)
def stores(work: Work) -> Score | None:
    return try_program(work, SINGLE_CYCLE, partial(exercises.accesses, kinds=exercises.STORES))


@check("random programs", points=10)
def random_programs(work: Work) -> Score | None:
    return try_program(work, SINGLE_CYCLE, partial(exercises.mix, count=1500))


@check("compiled programs", points=10, needs=[random_programs])
def compiled(work: Work) -> None:
    check_in_computer(work, SINGLE_CYCLE)
