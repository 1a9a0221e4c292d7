"""The Zba, Zbb and Zbs extensions."""

from coosca.isa.base import OP, OP_32, OP_IMM, OP_IMM_32, shift_immediate
from coosca.isa.instruction import Immediate, Instruction, RType


def _unary(name: str, funct12: int, funct3: int, opcode: int, xlen: int | None) -> Instruction:
    match = funct12 << 20 | funct3 << 12 | opcode
    return Instruction(name, 0xFFF0707F, match, "rd, rs1", Immediate.NONE, xlen)


SH1ADD = RType("sh1add", opcode=OP, funct3=2, funct7=0x10)
SH2ADD = RType("sh2add", opcode=OP, funct3=4, funct7=0x10)
SH3ADD = RType("sh3add", opcode=OP, funct3=6, funct7=0x10)
ADD_UW = RType("add.uw", opcode=OP_32, funct3=0, funct7=0x04, xlen=64)
SH1ADD_UW = RType("sh1add.uw", opcode=OP_32, funct3=2, funct7=0x10, xlen=64)
SH2ADD_UW = RType("sh2add.uw", opcode=OP_32, funct3=4, funct7=0x10, xlen=64)
SH3ADD_UW = RType("sh3add.uw", opcode=OP_32, funct3=6, funct7=0x10, xlen=64)
SLLI_UW = Instruction("slli.uw", 0xFC00707F, 0x0800101B, "rd, rs1, shamt", Immediate.I, 64)
ZBA = [SH1ADD, SH2ADD, SH3ADD, ADD_UW, SH1ADD_UW, SH2ADD_UW, SH3ADD_UW, SLLI_UW]

ANDN = RType("andn", opcode=OP, funct3=7, funct7=0x20)
ORN = RType("orn", opcode=OP, funct3=6, funct7=0x20)
XNOR = RType("xnor", opcode=OP, funct3=4, funct7=0x20)
MIN = RType("min", opcode=OP, funct3=4, funct7=0x05)
MINU = RType("minu", opcode=OP, funct3=5, funct7=0x05)
MAX = RType("max", opcode=OP, funct3=6, funct7=0x05)
MAXU = RType("maxu", opcode=OP, funct3=7, funct7=0x05)
ROL = RType("rol", opcode=OP, funct3=1, funct7=0x30)
ROR = RType("ror", opcode=OP, funct3=5, funct7=0x30)
RORI = shift_immediate("rori", 5, 0x30)
ROLW = RType("rolw", opcode=OP_32, funct3=1, funct7=0x30, xlen=64)
RORW = RType("rorw", opcode=OP_32, funct3=5, funct7=0x30, xlen=64)
RORIW = shift_immediate("roriw", 5, 0x30, OP_IMM_32)
CLZ = _unary("clz", 0x600, 1, OP_IMM, None)
CTZ = _unary("ctz", 0x601, 1, OP_IMM, None)
CPOP = _unary("cpop", 0x602, 1, OP_IMM, None)
CLZW = _unary("clzw", 0x600, 1, OP_IMM_32, 64)
CTZW = _unary("ctzw", 0x601, 1, OP_IMM_32, 64)
CPOPW = _unary("cpopw", 0x602, 1, OP_IMM_32, 64)
SEXT_B = _unary("sext.b", 0x604, 1, OP_IMM, None)
SEXT_H = _unary("sext.h", 0x605, 1, OP_IMM, None)
ORC_B = _unary("orc.b", 0x287, 5, OP_IMM, None)
# These two have an encoding for each register width.
ZEXT_H = [_unary("zext.h", 0x080, 4, OP, 32), _unary("zext.h", 0x080, 4, OP_32, 64)]
REV8 = [_unary("rev8", 0x698, 5, OP_IMM, 32), _unary("rev8", 0x6B8, 5, OP_IMM, 64)]
ZBB = [ANDN, ORN, XNOR, MIN, MINU, MAX, MAXU, ROL, ROR, RORI, ROLW, RORW, RORIW]
ZBB += [CLZ, CTZ, CPOP, CLZW, CTZW, CPOPW, SEXT_B, SEXT_H, ORC_B, *ZEXT_H, *REV8]

BCLR = RType("bclr", opcode=OP, funct3=1, funct7=0x24)
BEXT = RType("bext", opcode=OP, funct3=5, funct7=0x24)
BINV = RType("binv", opcode=OP, funct3=1, funct7=0x34)
BSET = RType("bset", opcode=OP, funct3=1, funct7=0x14)
BCLRI = shift_immediate("bclri", 1, 0x24)
BEXTI = shift_immediate("bexti", 5, 0x24)
BINVI = shift_immediate("binvi", 1, 0x34)
BSETI = shift_immediate("bseti", 1, 0x14)
ZBS = [BCLR, BEXT, BINV, BSET, BCLRI, BEXTI, BINVI, BSETI]
