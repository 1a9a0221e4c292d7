"""Test programs that several labs share. Each tries plain values first, as those make the
clearest failures, then edges, and last values that the core cannot know."""

from collections.abc import Sequence
from itertools import product

from coosca.isa import CSR, Immediate, Instruction, base, multiply
from coosca.teach.cpu.kinds import TIMER_ADDRESS
from coosca.teach.cpu.model import MIE, MPIE, MTIE, decode, size_of
from coosca.teach.cpu.program import A0, A1, A2, DATA, RA, T0, ZERO, Program, encode

COMPUTING = [each for each in (*base.ARITHMETIC, *base.SHIFTS) if not each.xlen]
LOADS = [each for each in base.LOADS if not each.xlen]
STORES = [each for each in base.STORES if not each.xlen]
_EDGES = (0, 1, -1, -(1 << 31), (1 << 31) - 1, 31, 32)
_HANDLER, _DELAYS = 0x8002_0000, 0x8004_0000
_FOR_HANDLER = 29, 30, 31


def _pairs(p: Program, edges: Sequence[int] = _EDGES) -> list[tuple[int, int]]:
    pairs = [(7, 3), (3, 7), (-7, 3), (7, -3), (-7, -3), *((a, b) for a in edges for b in edges)]
    bits = p.secret.getrandbits
    return pairs + [(bits(32), bits(p.secret.choice([5, 12, 32]))) for _ in range(12)]


def registers(p: Program) -> None:
    """Needs only lui, addi and sw."""
    for value in (5, -5, 0x12345000, 0x12345678, -1):
        p.set(A0, value)
        p.keep(A0)
    for number in range(32):
        p.set(number)
    p.keep(*range(32))
    for number in range(32):
        p.add(base.ADDI, 31 - number, number, imm=p.secret.getrandbits(12))
    p.keep(*range(32))


def computing(p: Program, kinds: Sequence[Instruction], edges: Sequence[int] = _EDGES) -> None:
    for a, b in _pairs(p, edges):
        p.set(A1, a)
        p.set(A2, b)
        for kind in kinds:
            p.add(kind, A0, A1, A2, _immediate(kind, b))
            p.keep(A0)


def branches(p: Program, edges: Sequence[int] = _EDGES[:5]) -> None:
    p.set(A0, 0)
    for a, b in [*_pairs(p, edges), *((1 << bit, 0) for bit in range(3, 32, 4))]:
        p.set(A1, a)
        p.set(A2, b)
        for kind in base.BRANCHES:
            land = p.forward(kind, rs1=A1, rs2=A2)
            p.add(base.ADDI, A0, A0, imm=p.secret.getrandbits(12))
            land()
        p.keep(A0)
    _each_distance(p, base.BEQ, 11)


def jumps(p: Program) -> None:
    for upper in (0, 1, 0x80000, 0xFFFFF, p.secret.getrandbits(20)):
        p.add(base.AUIPC, A0, imm=upper << 12)
        p.keep(A0)
    for link, offset, is_odd in (
        (RA, 0, 0),
        (ZERO, 8, 0),
        (RA, -20, 1),
        (T0, 2047, 0),
        (RA, -2048, 0),
    ):
        target = p.here + 0x100 + 4 * p.secret.getrandbits(6)
        p.set(T0, target - offset + is_odd)
        p.add(base.JALR, link, T0, imm=offset)
        p.here = target
        p.keep(link)
    _each_distance(p, base.JAL, 19)


def _each_distance(p: Program, kind: Instruction, top_bit: int) -> None:
    """Each bit of the immediate alone, and then a step backwards."""
    for bit in range(2, top_bit + 1):
        start = p.here
        p.add(kind, RA, imm=1 << bit)
        p.here = start + (1 << bit)
        p.keep(RA * kind.writes_rd)
    to_the_last = p.forward(kind)
    back = p.here
    p.keep(A0)
    leave = p.forward(kind)
    to_the_last()
    p.add(kind, RA, imm=back - p.here)
    leave()
    p.keep(RA * kind.writes_rd)


def accesses(p: Program, kinds: Sequence[Instruction]) -> None:
    p.words |= {DATA: 0x4433_2211, DATA + 4: 0x8899_AABB, DATA + 8: 0x807F_7F80}
    p.fill_data(5, DATA + 12)
    for offset in (0, -4, 2044, -2048, 1, *(p.secret.randrange(-2048, 2000) for _ in range(2))):
        p.set(A1, DATA - offset)
        p.set(A2, 0x1234_5678 if not offset else None)
        for kind in kinds:
            for at in range(0, min(32 if offset in (0, 1) else 8, 2048 - offset), size_of(kind)):
                p.add(kind, A0, A1, A2, offset + at)
                p.keep(*[A0] * kind.writes_rd)


def mix(p: Program, count: int, more: Sequence[Instruction] = ()) -> None:
    """Anything after anything, on so few registers that most instructions meet a hazard."""
    chance = p.secret
    p.fill_data(16)
    for _ in range(count // 50):
        pointer, counter, *working = chance.sample(range(1, _FOR_HANDLER[0]), 6)
        p.set(pointer, DATA)
        p.set(counter, 2)
        for number in working:
            p.set(number)
        top, landings = p.here, []
        for _ in range(50):
            rd, rs1, rs2 = chance.choices([*working, ZERO], [3, 3, 3, 3, 1], k=3)
            jumping = [*base.BRANCHES, base.JAL, base.JALR, base.FENCE]
            classes: list[Sequence[Instruction]]
            classes = [COMPUTING, COMPUTING, LOADS, STORES, jumping, more or LOADS]
            kind = chance.choice(chance.choice(classes))
            if kind is base.JALR:
                p.add(base.AUIPC, working[0])
                p.add(kind, rd, working[0], imm=12)
                p.add(base.SW, rs1=pointer, rs2=rs2)
            elif kind in base.BRANCHES or kind is base.JAL:
                landings.append(p.forward(kind, rd, rs1, rs2))
            elif kind in LOADS or kind in STORES:
                p.add(kind, rd, pointer, rs2, chance.randrange(0, 16, size_of(kind)))
            elif kind in base.CSR_ACCESSES:
                p.add(kind, rd, rs1, imm=CSR.MSCRATCH)
            else:
                p.add(kind, rd, rs1, rs2, _immediate(kind, chance.getrandbits(32)))
            if landings and chance.random() < 0.5:
                landings.pop()()
        for land in landings:
            land()
        p.add(base.ADDI, counter, counter, imm=-1)
        p.add(base.BNE, rs1=counter, imm=top - p.here)
        p.keep(*working)


def handler(p: Program, delays: Sequence[int] = ()) -> None:
    """Sets up a handler that stores the trap's CSRs. After an exception it goes on with the next
    instruction. After an interrupt it sets the timer to the next of `delays`, and then never."""
    table, value, address = _FOR_HANDLER
    p.words |= {_DELAYS + 4 * n: delay for n, delay in enumerate([*delays, *[1 << 30] * 2])}
    with p.close_together():
        p.set(table, _DELAYS)
        p.set(value, _HANDLER)
        p.add(base.CSRRW, ZERO, value, imm=CSR.MTVEC)
        p.add(base.CSRRW, ZERO, ZERO, imm=CSR.MSTATUS)
        resume, p.here = p.here, _HANDLER
        for csr, register in ((CSR.MSTATUS, value), (CSR.MCAUSE, value), (CSR.MEPC, address)):
            p.add(base.CSRRS, register, imm=csr)
            p.keep(register)
        to_the_timer = p.forward(base.BLT, rs1=value)
        p.add(base.ADDI, address, address, imm=4)
        p.add(base.CSRRW, ZERO, address, imm=CSR.MEPC)
        p.add(base.MRET)
        p.keep(value)  # Nothing after an mret may happen.
        to_the_timer()
        p.add(base.LW, value, table)
        p.add(base.ADDI, table, table, imm=4)
        p.set(address, TIMER_ADDRESS)
        p.add(base.SW, rs1=address, rs2=value)
        p.pause(4)
        p.add(base.MRET)
        p.here = resume


def surrounded(p: Program, word: int) -> None:
    """The instructions before a trap must finish, and those after it must wait for the handler."""
    p.set(A0)
    p.keep(A0)
    p.word(word)
    p.keep(A0)
    p.add(base.ADDI, A0, A0, imm=1)
    p.keep(A0)


def flushed(p: Program, words: Sequence[int]) -> None:
    """Each word is fetched twice behind a jump or a taken branch, and must change no CSR."""
    for word, jump, status in product(words, (base.JAL, base.BEQ), (0, MIE, MPIE)):
        p.set(A0, status)
        for csr, register in ((CSR.MSTATUS, A0), (CSR.MCAUSE, ZERO), (CSR.MEPC, ZERO)):
            p.add(base.CSRRW, ZERO, register, imm=csr)
        land = p.forward(jump)
        p.word(word)
        p.word(word)
        land()
        for csr in (CSR.MSTATUS, CSR.MCAUSE, CSR.MEPC):
            p.add(base.CSRRS, A0, imm=csr)
            p.keep(A0)


def illegal_instructions(p: Program) -> None:
    handler(p)
    p.set(T0, DATA)
    # Each opcode with each funct3, and then each bit of funct7.
    words = [opcode << 2 | 3 for opcode in range(32)] + [0x10, 0x11, 0x12]
    used = base.LOAD, base.STORE, base.BRANCH, base.JALR.match, base.SYSTEM, base.MISC_MEM
    words += [opcode | funct3 << 12 for opcode in used for funct3 in range(8)]
    kinds = base.ADD, base.SUB, base.XOR, base.SLL, base.SLLI, base.SRLI, multiply.MUL
    words += [kind.match | 1 << bit for kind in kinds for bit in range(25, 32)]
    words = [0, (1 << 32) - 1, *(word | A0 << 7 | T0 << 15 for word in words), base.SRET.match]
    for word in words:
        if not decode(word) and not base.FENCE_I.matches(word):
            surrounded(p, word)
    flushed(p, [0])


def misaligned(p: Program) -> None:
    handler(p)
    p.fill_data(2)
    p.set(T0, DATA + 1)
    for kind, offset in product(LOADS + STORES, range(4)):
        if size_of(kind) > 1:
            surrounded(p, encode(kind, A0, T0, A0, offset))
    for kind in (base.JAL, base.BEQ, base.BNE):
        surrounded(p, encode(kind, A0, imm=6))
    p.add(base.AUIPC, RA)
    surrounded(p, encode(base.JALR, A0, RA, imm=2))
    flushed(p, [encode(kind, A0, T0, A0) for kind in (base.LW, base.SW)])


def set_timer(p: Program, delay: int) -> None:
    p.set(A1, TIMER_ADDRESS)
    p.set(A2, delay)
    p.add(base.SW, rs1=A1, rs2=A2)


def interrupted_mix(p: Program, count: int, more: Sequence[Instruction]) -> None:
    handler(p, [p.secret.randrange(6, 45) for _ in range(count // 3)])
    set_timer(p, 20)
    p.set(A0, MTIE)
    p.add(base.CSRRW, ZERO, A0, imm=CSR.MIE)
    p.word(encode(base.CSRRSI, ZERO, MIE, imm=CSR.MSTATUS))
    mix(p, count, more)
    p.word(encode(base.CSRRCI, ZERO, MIE, imm=CSR.MSTATUS))


def _immediate(kind: Instruction, value: int) -> int:
    if "shamt" in kind.syntax:
        return value % 32
    return value << 12 if kind.immediate is Immediate.U else value
