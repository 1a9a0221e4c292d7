"""The M extension, the exceptions and the CSRs."""

import parts as p
from amaranth import Cat, Const, Mux, Signal
from parts import is_, wire

ECALL, EBREAK, MRET, WFI = 0x73, 0x0010_0073, 0x3020_0073, 0x1050_0073


def is_csr(insn):
    return is_(insn, p.SYSTEM) & (insn[12:14] != 0)


def is_exception(m, insn, address, has_bad_target):
    """Whether it raises one, and the cause."""
    funct3, funct7, legal, cause = insn[12:15], insn[25:], Signal(), Signal(4)
    rules = {
        (p.LUI, p.AUIPC, p.JAL): 1,
        (p.JALR, p.FENCE): funct3 == 0,
        (p.BRANCH,): funct3[1:] != 1,
        (p.LOAD,): funct3.matches(0, 1, 2, 4, 5),
        (p.STORE,): funct3 < 3,
        (p.OP_IMM,): (funct3[:2] != 1) | (funct7 == 0) | (funct7 == 32) & (funct3 == 5),
        (p.OP,): (funct7 < 2) | (funct7 == 32) & funct3.matches(0, 5),
        (p.SYSTEM,): is_csr(insn) | insn.matches(ECALL, EBREAK, MRET, WFI),
    }
    with m.Switch(insn[:7]):
        for opcodes, rule in rules.items():
            with m.Case(*opcodes):
                m.d.comb += legal.eq(rule)
    misaligned = Mux(funct3[1], address[:2].any(), funct3[0] & address[0])
    causes = {0: has_bad_target, 3: insn == EBREAK, 11: insn == ECALL}
    causes |= {4: is_(insn, p.LOAD) & misaligned, 6: is_(insn, p.STORE) & misaligned, 2: ~legal}
    for number, holds in causes.items():
        with m.If(holds):
            m.d.comb += cause.eq(number)
    return wire(m, Cat(causes.values()).any()), cause


class Csrs:
    def __init__(self, timer):
        self.timer = timer
        self.mie, self.mpie, self.mtie = Signal(), Signal(), Signal()
        self.mtvec, self.mepc = Signal(32), Signal(32)
        self.mscratch, self.mcause = Signal(32), Signal(32)
        self.interrupt = timer & self.mie & self.mtie

    def access(self, m, insn, rs1, runs):
        """Gives the old value."""
        old, operand = Signal(32), wire(m, Mux(insn[14], insn[15:20], rs1))
        new = wire(m, Mux(insn[13], Mux(insn[12], old & ~operand, old | operand), operand))
        status = 3 << 11 | self.mpie << 7 | self.mie << 3
        table = {
            0x300: (status, [self.mie.eq(new[3]), self.mpie.eq(new[7])]),
            0x304: (self.mtie << 7, self.mtie.eq(new[7])),
            0x305: (self.mtvec, self.mtvec.eq(new & ~3)),
            0x340: (self.mscratch, self.mscratch.eq(new)),
            0x341: (self.mepc, self.mepc.eq(new & ~3)),
            0x342: (self.mcause, self.mcause.eq(new & 0x8000_000F)),
            0x344: (self.timer << 7, []),
        }
        with m.Switch(insn[20:]):
            for number, (value, write) in table.items():
                with m.Case(number):
                    m.d.comb += old.eq(value)
                    with m.If(runs & is_csr(insn)):
                        m.d.sync += write
        with m.If(runs & (insn == MRET)):
            m.d.sync += [self.mie.eq(self.mpie), self.mpie.eq(1)]
        return old

    def trap(self, m, pc, cause):
        m.d.sync += [self.mpie.eq(self.mie), self.mie.eq(0)]
        m.d.sync += [self.mepc.eq(pc), self.mcause.eq(cause)]


def muldiv(m, funct3, rs1, rs2, busy, fast):
    """A bit in each cycle, on the operands' magnitudes. With `fast`, a product takes no time."""
    high, low, operand, steps, negative = Signal(32), Signal(32), Signal(32), Signal(6), Signal()
    divides = Const(1) if fast else funct3[2]
    rs1_negative = wire(m, rs1[31] & funct3.matches(1, 2, 4, 6))
    rs2_negative = wire(m, rs2[31] & funct3.matches(1, 4, 6))
    with m.If(~busy):
        differ = (rs1_negative != rs2_negative) & (rs2 != 0)
        m.d.sync += [
            high.eq(0),
            steps.eq(0),
            negative.eq(Mux(funct3[1:] == 3, rs1_negative, differ)),
        ]
        m.d.sync += [low.eq(Mux(rs1_negative, -rs1, rs1)), operand.eq(Mux(rs2_negative, -rs2, rs2))]
    with m.Else():
        difference = wire(m, Cat(low[31], high) - operand)
        fits = ~difference[-1]
        divided = Cat(fits, low[:31], Mux(fits, difference[:32], Cat(low[31], high[:31])))
        multiplied = Cat(low[1:], high + Mux(low[0], operand, 0))
        m.d.sync += [steps.eq(steps + 1), Cat(low, high).eq(Mux(divides, divided, multiplied))]
    magnitude = wire(m, Mux(Mux(divides, funct3[1], funct3 != 0), high, low))
    serial = Mux(negative, ~magnitude + (divides | (low == 0)), magnitude)
    if not fast:
        return serial, busy & steps[5]
    product = wire(m, Cat(rs1, rs1_negative).as_signed() * Cat(rs2, rs2_negative).as_signed(), 64)
    result = Mux(funct3[2], serial, product.word_select(funct3 != 0, 32))
    return result, ~funct3[2] | busy & steps[5]
