from collections.abc import Callable, Iterable
from functools import partial
from itertools import product

from coosca.isa import base
from coosca.teach import Score, Work, check
from coosca.teach.cpu import exercises
from coosca.teach.cpu.judging import try_program
from coosca.teach.cpu.kinds import PIPELINE
from coosca.teach.cpu.program import A0, A1, A2, A3, APART, DATA, RA, T0, T1, ZERO, Program
from coosca.teach.cpu.whole import check_in_computer


def spaced(work: Work, write: Callable[[Program], None]) -> Score | None:
    """Its instructions are far apart, except where it puts them `close_together`."""
    return try_program(work, PIPELINE, write, spacing=APART)


def fresh(p: Program, *registers: int) -> None:
    for number in registers:
        p.set(number)


def unrelated(p: Program, count: int) -> None:
    for _ in range(count):
        p.add(base.ADDI, T1, ZERO, imm=p.secret.getrandbits(11))


def sources_of(written: int) -> Iterable[tuple[int, int]]:
    return (written, A2), (A2, written), (written, written)


def results_from(p: Program, back: int) -> None:
    for writer, (rs1, rs2) in product((base.ADD, base.LUI, base.AUIPC), sources_of(A1)):
        fresh(p, A1, A2, A3)
        with p.close_together():
            p.add(writer, A1, A2, A3, imm=p.secret.getrandbits(32))
            unrelated(p, back - 1)
            p.add(base.ADD if rs1 == rs2 else base.SUB, A0, rs1, rs2)
        p.keep(A0, A1)
    for number in range(1, 32):
        with p.close_together():
            p.add(base.LUI, number, imm=p.secret.getrandbits(32))
            p.pause(back - 1)
            p.add(base.ADD, A0, number, number)
        p.keep(A0)


@check("no hazards: arithmetic", points=5)
def arithmetic(work: Work) -> Score | None:
    def write(p: Program) -> None:
        exercises.registers(p)
        exercises.computing(p, exercises.COMPUTING, edges=())

    return spaced(work, write)


@check("no hazards: loads and stores", points=5)
def memory(work: Work) -> Score | None:
    return spaced(work, partial(exercises.accesses, kinds=exercises.LOADS + exercises.STORES))


@check("a result from one instruction back", points=10)
def one_back(work: Work) -> Score | None:
    return spaced(work, partial(results_from, back=1))


@check("a result from two back", points=5)
def two_back(work: Work) -> Score | None:
    return spaced(work, partial(results_from, back=2))


@check("a result from three back", points=5)
def three_back(work: Work) -> Score | None:
    return spaced(work, partial(results_from, back=3))


@check("the newest result, and none for x0", points=10)
def newest(work: Work) -> Score | None:
    def write(p: Program) -> None:
        for *targets, source in product([A1, ZERO], repeat=4):
            fresh(p, A1, A2)
            with p.close_together():
                for rd in targets:
                    p.add(base.ADDI, rd, A2, imm=p.secret.getrandbits(12))
                p.add(base.ADD, A0, source, source)
            p.keep(A0)
        for back in (1, 2, 3):
            with p.close_together():  # A store has bits of its offset where others have rd.
                p.add(base.SB, rs1=ZERO, rs2=A2, imm=A1)
                unrelated(p, back - 1)
                p.add(base.ADD, A0, A1, A1)
            p.keep(A0)

    return spaced(work, write)


@check("addresses and data for memory", points=10)
def into_memory(work: Work) -> Score | None:
    def write(p: Program) -> None:
        p.fill_data(64)
        p.set(T0, DATA)
        for back, (kind, rd) in product((1, 2, 3), ((base.SW, A1), (base.SW, A2), (base.LW, A1))):
            p.set(A1, DATA)
            fresh(p, A2)
            with p.close_together():
                p.add(base.ADDI, rd, T0, imm=4 * p.secret.randrange(1, 60))
                unrelated(p, back - 1)
                p.add(kind, A0, A1, A2, imm=4)
                p.add(base.LW, A3, A1, imm=4)
            p.keep(A0, A3)

    return spaced(work, write)


@check("using a load", points=10)
def load_use(work: Work) -> Score | None:
    def write(p: Program) -> None:
        p.fill_data(64)
        p.set(T0, DATA)
        for back, load, (rs1, rs2) in product((1, 2, 3), (base.LW, base.LB), sources_of(A1)):
            fresh(p, A1)
            with p.close_together():  # The other operand must outlast the stall.
                p.add(base.LUI, A2, imm=p.secret.getrandbits(32))
                p.add(load, A1, T0, imm=4 * p.secret.randrange(64))
                unrelated(p, back - 1)
                p.add(base.ADD, A0, rs1, rs2)
                p.add(base.ADDI, A3, A3, imm=1)
            p.keep(A0, A3)
        p.words |= {DATA + 256: DATA + 260, DATA + 260: DATA + 4 * p.secret.randrange(64)}
        with p.close_together():
            for rd, rs1, offset in ((A1, T0, 256), (A1, A1, 0), (A0, A1, 0)):
                p.add(base.LW, rd, rs1, imm=offset)
            p.keep(A0)

    return spaced(work, write)


@check("no needless stall after a load", points=5, needs=[load_use])
def no_needless_stall(work: Work) -> Score | None:
    def write(p: Program) -> None:
        p.fill_data(4)
        p.set(T0, DATA)
        fresh(p, A2)
        # The immediates have a1's number where other instructions have rs1 or rs2.
        others = (base.ADD, A2, 0), (base.ADDI, A2, A1), (base.LUI, 0, A1 << 15 | A1 << 20)
        for rd, (kind, rs, immediate) in [*product([A1], others), (ZERO, (base.ADD, ZERO, 0))]:
            with p.close_together():
                p.add(base.LW, rd, T0)
                p.add(kind, A0, rs, rs, immediate)
            p.keep(A0, A1)

    return spaced(work, write)


@check("branches and jumps flush", points=10)
def flushes(work: Work) -> Score | None:
    def write(p: Program) -> None:
        exercises.branches(p, edges=())
        exercises.jumps(p)
        shadows = (base.ADDI, A0, A0), (base.SW, 0, ZERO), (base.LW, A0, ZERO), (base.JAL, A0, 0)
        for jump, (kind, rd, rs1), gap in product((base.BEQ, base.JAL), shadows, (0, 1)):
            fresh(p, A0)
            with p.close_together():
                land = p.forward(jump)
                p.pause(gap)
                p.add(kind, rd, rs1, A0, imm=64)
                p.add(base.ADD, A1, A0, A0)
                land()
                p.add(base.ADD, A1, A0, A0)
            p.keep(A0, A1)

    return spaced(work, write)


@check("operands of branches and jumps", points=5)
def jump_operands(work: Work) -> Score | None:
    def write(p: Program) -> None:
        for back, is_load, kind in product((1, 2, 3), (0, 1), (base.BEQ, base.BNE, base.JALR)):
            for rs1, rs2 in ((A1, A2), (A2, A1))[: 1 + kind.reads_rs2]:
                p.set(A1, 0)
                p.set(A2, target := p.here + 0x100 + 4 * p.secret.getrandbits(5))
                p.add(base.SW, rs1=ZERO, rs2=A2, imm=-4)
                with p.close_together():
                    p.add(*((base.LW, A1, ZERO, 0, -4) if is_load else (base.ADDI, A1, A2)))
                    unrelated(p, back - 1)
                    p.add(kind, RA, rs1, rs2, imm=0 if kind is base.JALR else target - p.here)
                    p.here = p.here if kind is base.BNE else target
                    p.add(base.ADD, A0, RA, A1)
                p.keep(A0)

    return spaced(work, write)


@check("random programs", points=10)
def random_programs(work: Work) -> Score | None:
    return try_program(work, PIPELINE, partial(exercises.mix, count=2500))


@check("compiled programs", points=10, needs=[random_programs])
def compiled(work: Work) -> None:
    check_in_computer(work, PIPELINE)
