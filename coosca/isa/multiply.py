"""The M extension."""

from coosca.isa.base import OP, OP_32
from coosca.isa.instruction import RType

MUL = RType("mul", opcode=OP, funct3=0, funct7=1)
MULH = RType("mulh", opcode=OP, funct3=1, funct7=1)
MULHSU = RType("mulhsu", opcode=OP, funct3=2, funct7=1)
MULHU = RType("mulhu", opcode=OP, funct3=3, funct7=1)
MULW = RType("mulw", opcode=OP_32, funct3=0, funct7=1, xlen=64)
MULTIPLICATIONS = [MUL, MULH, MULHSU, MULHU, MULW]

DIV = RType("div", opcode=OP, funct3=4, funct7=1)
DIVU = RType("divu", opcode=OP, funct3=5, funct7=1)
REM = RType("rem", opcode=OP, funct3=6, funct7=1)
REMU = RType("remu", opcode=OP, funct3=7, funct7=1)
DIVW = RType("divw", opcode=OP_32, funct3=4, funct7=1, xlen=64)
DIVUW = RType("divuw", opcode=OP_32, funct3=5, funct7=1, xlen=64)
REMW = RType("remw", opcode=OP_32, funct3=6, funct7=1, xlen=64)
REMUW = RType("remuw", opcode=OP_32, funct3=7, funct7=1, xlen=64)
DIVISIONS = [DIV, DIVU, REM, REMU, DIVW, DIVUW, REMW, REMUW]
