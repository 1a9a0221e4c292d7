"""The base integer instructions, with Zicsr, Zifencei and the privileged ones."""

from coosca.isa.instruction import (
    BType,
    Immediate,
    Instruction,
    IType,
    JType,
    RType,
    SType,
    UType,
)

LOAD, MISC_MEM, OP_IMM, OP_IMM_32, STORE, AMO = 0x03, 0x0F, 0x13, 0x1B, 0x23, 0x2F
OP, OP_32, BRANCH, SYSTEM = 0x33, 0x3B, 0x63, 0x73


def shift_immediate(name: str, funct3: int, funct7: int, opcode: int = OP_IMM) -> Instruction:
    """A shift by a constant. The amount has six bits only in a whole-register RV64 shift."""
    word = opcode == OP_IMM_32
    mask = 0xFE00707F if word else 0xFC00707F
    match = funct7 << 25 | funct3 << 12 | opcode
    return Instruction(name, mask, match, "rd, rs1, shamt", Immediate.I, 64 if word else None)


def _load(name: str, funct3: int, xlen: int | None = None) -> Instruction:
    return IType(name, opcode=LOAD, funct3=funct3, syntax="rd, imm(rs1)", xlen=xlen)


def _exactly(name: str, word: int) -> Instruction:
    return Instruction(name, 0xFFFFFFFF, word)


LUI = UType("lui", opcode=0x37)
AUIPC = UType("auipc", opcode=0x17)
JAL = JType("jal", opcode=0x6F)
JALR = IType("jalr", opcode=0x67, funct3=0, syntax="rd, imm(rs1)")

BEQ = BType("beq", opcode=BRANCH, funct3=0)
BNE = BType("bne", opcode=BRANCH, funct3=1)
BLT = BType("blt", opcode=BRANCH, funct3=4)
BGE = BType("bge", opcode=BRANCH, funct3=5)
BLTU = BType("bltu", opcode=BRANCH, funct3=6)
BGEU = BType("bgeu", opcode=BRANCH, funct3=7)
BRANCHES = [BEQ, BNE, BLT, BGE, BLTU, BGEU]

LB = _load("lb", 0)
LH = _load("lh", 1)
LW = _load("lw", 2)
LD = _load("ld", 3, xlen=64)
LBU = _load("lbu", 4)
LHU = _load("lhu", 5)
LWU = _load("lwu", 6, xlen=64)
LOADS = [LB, LH, LW, LD, LBU, LHU, LWU]

SB = SType("sb", opcode=STORE, funct3=0)
SH = SType("sh", opcode=STORE, funct3=1)
SW = SType("sw", opcode=STORE, funct3=2)
SD = SType("sd", opcode=STORE, funct3=3, xlen=64)
STORES = [SB, SH, SW, SD]

ADDI = IType("addi", opcode=OP_IMM, funct3=0)
SLTI = IType("slti", opcode=OP_IMM, funct3=2)
SLTIU = IType("sltiu", opcode=OP_IMM, funct3=3)
XORI = IType("xori", opcode=OP_IMM, funct3=4)
ORI = IType("ori", opcode=OP_IMM, funct3=6)
ANDI = IType("andi", opcode=OP_IMM, funct3=7)
ADD = RType("add", opcode=OP, funct3=0, funct7=0)
SUB = RType("sub", opcode=OP, funct3=0, funct7=0x20)
SLT = RType("slt", opcode=OP, funct3=2, funct7=0)
SLTU = RType("sltu", opcode=OP, funct3=3, funct7=0)
XOR = RType("xor", opcode=OP, funct3=4, funct7=0)
OR = RType("or", opcode=OP, funct3=6, funct7=0)
AND = RType("and", opcode=OP, funct3=7, funct7=0)
ADDIW = IType("addiw", opcode=OP_IMM_32, funct3=0, xlen=64)
ADDW = RType("addw", opcode=OP_32, funct3=0, funct7=0, xlen=64)
SUBW = RType("subw", opcode=OP_32, funct3=0, funct7=0x20, xlen=64)
ARITHMETIC = [LUI, AUIPC, ADDI, SLTI, SLTIU, XORI, ORI, ANDI, ADD, SUB, SLT, SLTU, XOR, OR, AND]
ARITHMETIC += [ADDIW, ADDW, SUBW]

SLLI = shift_immediate("slli", 1, 0)
SRLI = shift_immediate("srli", 5, 0)
SRAI = shift_immediate("srai", 5, 0x20)
SLL = RType("sll", opcode=OP, funct3=1, funct7=0)
SRL = RType("srl", opcode=OP, funct3=5, funct7=0)
SRA = RType("sra", opcode=OP, funct3=5, funct7=0x20)
SLLIW = shift_immediate("slliw", 1, 0, OP_IMM_32)
SRLIW = shift_immediate("srliw", 5, 0, OP_IMM_32)
SRAIW = shift_immediate("sraiw", 5, 0x20, OP_IMM_32)
SLLW = RType("sllw", opcode=OP_32, funct3=1, funct7=0, xlen=64)
SRLW = RType("srlw", opcode=OP_32, funct3=5, funct7=0, xlen=64)
SRAW = RType("sraw", opcode=OP_32, funct3=5, funct7=0x20, xlen=64)
SHIFTS = [SLLI, SRLI, SRAI, SLL, SRL, SRA, SLLIW, SRLIW, SRAIW, SLLW, SRLW, SRAW]

FENCE = Instruction("fence", 0x707F, MISC_MEM)
FENCE_I = Instruction("fence.i", 0x707F, 0x1000 | MISC_MEM)
ECALL = _exactly("ecall", 0x00000073)
EBREAK = _exactly("ebreak", 0x00100073)

CSRRW = IType("csrrw", opcode=SYSTEM, funct3=1, syntax="rd, csr, rs1")
CSRRS = IType("csrrs", opcode=SYSTEM, funct3=2, syntax="rd, csr, rs1")
CSRRC = IType("csrrc", opcode=SYSTEM, funct3=3, syntax="rd, csr, rs1")
CSRRWI = IType("csrrwi", opcode=SYSTEM, funct3=5, syntax="rd, csr, uimm")
CSRRSI = IType("csrrsi", opcode=SYSTEM, funct3=6, syntax="rd, csr, uimm")
CSRRCI = IType("csrrci", opcode=SYSTEM, funct3=7, syntax="rd, csr, uimm")
CSR_ACCESSES = [CSRRW, CSRRS, CSRRC, CSRRWI, CSRRSI, CSRRCI]

MRET = _exactly("mret", 0x30200073)
SRET = _exactly("sret", 0x10200073)
WFI = _exactly("wfi", 0x10500073)
SFENCE_VMA = Instruction("sfence.vma", 0xFE007FFF, 0x12000073, "rs1, rs2")
PRIVILEGED = [MRET, SRET, WFI, SFENCE_VMA]

BASE = [*ARITHMETIC, *SHIFTS, JAL, JALR, *BRANCHES, *LOADS, *STORES, FENCE, ECALL, EBREAK]
