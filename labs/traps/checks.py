from collections.abc import Callable
from functools import partial
from itertools import product

from coosca.isa import CSR, base, multiply
from coosca.teach import Score, Work, check
from coosca.teach.cpu import exercises
from coosca.teach.cpu.judging import try_program
from coosca.teach.cpu.kinds import WITH_TRAPS
from coosca.teach.cpu.model import MIE, MPIE, MTIE, MULDIV
from coosca.teach.cpu.program import A0, A1, A2, A3, APART, DATA, T0, ZERO, Program, encode
from coosca.teach.cpu.whole import check_in_computer

EDGES = (0, 1, -1, -(1 << 31))
NEVER = 1 << 30


def run(work: Work, write: Callable[[Program], None], spacing: int = 0) -> Score | None:
    return try_program(work, WITH_TRAPS, write, spacing=spacing)


@check("multiplication", points=10)
def products(work: Work) -> Score | None:
    return run(work, partial(exercises.computing, kinds=MULDIV[:4], edges=EDGES), APART)


@check("division", points=10)
def quotients(work: Work) -> Score | None:
    return run(work, partial(exercises.computing, kinds=MULDIV[4:], edges=EDGES), APART)


@check("hazards of slow instructions", points=10)
def slow_hazards(work: Work) -> Score | None:
    def write(p: Program) -> None:
        p.fill_data(1)
        p.set(T0, DATA)
        for kind, gap in product((multiply.MULH, multiply.REMU), range(3)):
            p.add(base.LW, A1, T0)
            p.add(base.ADDI, A2, ZERO, imm=p.secret.randrange(3, 2000))
            p.pause(gap)
            p.add(kind, A0, A1, A2)
            p.pause(gap)
            p.add(multiply.MUL, A3, A0, A2)
            p.keep(A3, A0)
            land = p.forward(base.BEQ)
            p.add(kind, A0, A2, A1)
            land()
            p.add(kind, A3, A1, A0)
            p.keep(A3)
        exercises.mix(p, 200, MULDIV)

    return run(work, write)


@check("CSR instructions", points=10)
def csrs(work: Work) -> Score | None:
    def write(p: Program) -> None:
        legal = {CSR.MSCRATCH: -1, CSR.MTVEC: -4, CSR.MEPC: -4, CSR.MCAUSE: 3}
        legal |= {CSR.MSTATUS: MIE | MPIE, CSR.MIE: MTIE}
        for number, bits in legal.items():
            p.add(base.CSRRW, ZERO, ZERO, imm=number)
            for kind in base.CSR_ACCESSES * 3:
                operand = p.secret.getrandbits(32) & bits
                p.set(A1, operand)
                p.add(kind, A0, A1 if kind.reads_rs1 else operand % 32, imm=number)
                p.add(base.CSRRS, A2, ZERO, imm=number)
                p.keep(A2, A0)
        for number in (CSR.MSCRATCH, CSR.MTVEC, CSR.MEPC, CSR.MTVAL, CSR.MHARTID):
            land = p.forward(base.BEQ)
            p.add(base.CSRRW, A0, ZERO, imm=number)
            land()
            p.add(base.CSRRS, A0, ZERO, imm=number)
            p.keep(A0)
        writes = [encode(base.CSRRWI, ZERO, MIE, imm=n) for n in (CSR.MSTATUS, CSR.MCAUSE)]
        exercises.flushed(p, writes)
        exercises.mix(p, 200, base.CSR_ACCESSES)

    return run(work, write)


@check("ecall, ebreak and mret", points=10)
def calls(work: Work) -> Score | None:
    def write(p: Program) -> None:
        exercises.handler(p)
        for enable, kind in product((0, MIE), (base.ECALL, base.EBREAK)):
            p.add(base.CSRRWI, ZERO, enable, imm=CSR.MSTATUS)
            exercises.surrounded(p, kind.match)
            p.add(base.CSRRS, A0, imm=CSR.MSTATUS)
            p.keep(A0)
        exercises.flushed(p, [base.ECALL.match, base.EBREAK.match, base.MRET.match])
        p.set(A0, p.here + 0x40)
        p.add(base.CSRRW, ZERO, A0, imm=CSR.MEPC)
        p.add(base.MRET)
        p.pause(16)

    return run(work, write)


@check("illegal instructions", points=10)
def illegal(work: Work) -> Score | None:
    return run(work, exercises.illegal_instructions)


@check("misaligned addresses", points=10)
def misaligned(work: Work) -> Score | None:
    return run(work, exercises.misaligned)


@check("the timer and its enables", points=10)
def timer(work: Work) -> Score | None:
    def write(p: Program) -> None:
        exercises.handler(p, [NEVER] * 8)
        for enable, timer_enable, delay in product((0, MIE), (0, MTIE), (NEVER, 0)):
            p.add(base.CSRRWI, ZERO, 0, imm=CSR.MSTATUS)
            exercises.set_timer(p, delay)
            p.set(A0, timer_enable)
            p.add(base.CSRRW, ZERO, A0, imm=CSR.MIE)
            p.pause(6)
            p.add(base.CSRRS, A0, imm=CSR.MIP)
            p.keep(A0)
            p.add(base.CSRRWI, ZERO, enable, imm=CSR.MSTATUS)
            for _ in range(12):
                p.add(base.ADDI, A0, A0, imm=p.secret.getrandbits(12))
                p.keep(A0)
        # It comes just as interrupts are turned off, in each of the cycles round that.
        for delay in range(12):
            exercises.set_timer(p, delay)
            p.pause(6)
            p.add(base.CSRRCI, ZERO, MIE, imm=CSR.MSTATUS)
            p.pause(8)
            exercises.set_timer(p, NEVER)
            p.pause(6)
            p.add(base.CSRRSI, ZERO, MIE, imm=CSR.MSTATUS)

    return run(work, write)


@check("interrupts at any moment", points=10)
def any_moment(work: Work) -> Score | None:
    more = [multiply.MUL, multiply.DIV, base.ECALL, *base.CSR_ACCESSES]
    return run(work, partial(exercises.interrupted_mix, count=800, more=more))


@check("compiled programs", points=10, needs=[products, quotients, csrs, calls, any_moment])
def compiled(work: Work) -> None:
    check_in_computer(work, WITH_TRAPS)
