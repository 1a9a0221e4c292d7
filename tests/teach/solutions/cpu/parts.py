"""The combinational parts that all the cores share."""

from amaranth import Cat, Const, Mux, Signal
from amaranth.lib.memory import Memory

LUI, AUIPC, JAL, JALR, BRANCH = 0x37, 0x17, 0x6F, 0x67, 0x63
LOAD, STORE, OP_IMM, OP, FENCE, SYSTEM = 0x03, 0x23, 0x13, 0x33, 0x0F, 0x73


def wire(m, value, width=None):
    signal = Signal(width or len(value), src_loc_at=1)
    m.d.comb += signal.eq(value)
    return signal


def is_(insn, *opcodes):
    return insn[:7].matches(*opcodes)


def immediate(m, i):
    value, zero = Signal(32), Const(0, 1)
    with m.Switch(i[:7]):
        with m.Case(LUI, AUIPC):
            m.d.comb += value.eq(i[12:] << 12)
        with m.Case(JAL):
            m.d.comb += value.eq(Cat(zero, i[21:31], i[20], i[12:20], i[31]).as_signed())
        with m.Case(BRANCH):
            m.d.comb += value.eq(Cat(zero, i[8:12], i[25:31], i[7], i[31]).as_signed())
        with m.Case(STORE):
            m.d.comb += value.eq(Cat(i[7:12], i[25:]).as_signed())
        with m.Default():
            m.d.comb += value.eq(i[20:].as_signed())
    return value


def register_fields(m, insn):
    """rd, rs1 and rs2, where 0 stands for none."""
    rd = wire(m, Mux(is_(insn, BRANCH, STORE, FENCE), 0, insn[7:12]))
    rs1 = wire(m, Mux(is_(insn, LUI, AUIPC, JAL), 0, insn[15:20]))
    rs2 = wire(m, Mux(is_(insn, OP, BRANCH, STORE), insn[20:25], 0))
    return rd, rs1, rs2


def register_file(m, rs1, rs2, rd, value):
    m.submodules.x = x = Memory(shape=32, depth=32, init=[])
    first, second, write = x.read_port(domain="comb"), x.read_port(domain="comb"), x.write_port()
    m.d.comb += [first.addr.eq(rs1), second.addr.eq(rs2)]
    m.d.comb += [write.addr.eq(rd), write.data.eq(value), write.en.eq(rd != 0)]
    return first.data, second.data


def execute(m, insn, pc, rs1, rs2):
    """The result or the address, whether it jumps, and where to."""
    imm, funct3, result = immediate(m, insn), insn[12:15], Signal(32)
    b = wire(m, Mux(is_(insn, OP, BRANCH), rs2, imm))
    subtracts = wire(m, is_(insn, OP) & insn[30])
    total = wire(m, rs1 + Mux(subtracts, ~b, b) + subtracts, 32)
    less, below = wire(m, rs1.as_signed() < b.as_signed()), wire(m, rs1 < b)
    relative = wire(m, pc + imm, 32)
    right = Cat(rs1, insn[30] & rs1[31]).as_signed() >> b[:5]
    with m.Switch(Mux(is_(insn, OP, OP_IMM), funct3, 0)):
        for n, value in enumerate([total, rs1 << b[:5], less, below, rs1 ^ b, right, rs1 | b]):
            with m.Case(n):
                m.d.comb += result.eq(value)
        with m.Default():
            m.d.comb += result.eq(rs1 & b)
    for opcodes, value in (([LUI], imm), ([AUIPC], relative), ([JAL, JALR], pc + 4)):
        with m.If(is_(insn, *opcodes)):
            m.d.comb += result.eq(value)
    holds = Mux(funct3[2], Mux(funct3[1], below, less), rs1 == b)
    jumps = wire(m, is_(insn, JAL, JALR) | is_(insn, BRANCH) & (holds != funct3[0]))
    target = wire(m, Mux(is_(insn, JALR), total[1:] << 1, relative))
    return result, jumps, target


def access(m, cpu, insn, address, value, loads, stores):
    size = insn[12:14]
    mask = Mux(size == 0, 0b0001, Mux(size == 1, 0b0011, 0b1111)) << address[:2]
    data = Mux(size == 0, value[:8].replicate(4), Mux(size == 1, value[:16].replicate(2), value))
    m.d.comb += [cpu.dmem_addr.eq(address), cpu.dmem_read.eq(loads)]
    m.d.comb += [cpu.dmem_wmask.eq(Mux(stores, mask, 0)), cpu.dmem_wdata.eq(data)]


def loaded(m, insn, address, word):
    half = wire(m, word.word_select(address[1], 16))
    part = Mux(insn[12], half.as_signed(), half.word_select(address[0], 8).as_signed())
    unsigned = Mux(insn[12], half, half.word_select(address[0], 8))
    return wire(m, Mux(insn[13], word, Mux(insn[14], unsigned, part)), 32)


def report(m, cpu, valid, pc, insn, rd, value):
    m.d.comb += [cpu.rvfi_valid.eq(valid), cpu.rvfi_pc_rdata.eq(pc), cpu.rvfi_insn.eq(insn)]
    m.d.comb += [cpu.rvfi_rd_addr.eq(rd), cpu.rvfi_rd_wdata.eq(value)]
