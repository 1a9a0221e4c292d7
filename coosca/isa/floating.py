"""The F and D extensions (unprivileged specification, "Single-Precision Floating-Point" and on).

Most operations exist in both precisions, so a name such as `FADD` is a list: `fadd.s`, `fadd.d`.
In their syntax, `rm` is the rounding mode, which takes the place of funct3.
"""

from enum import IntEnum, IntFlag

from coosca.isa import syntax
from coosca.isa.instruction import Instruction, IType, SType

BANK = "f"
"""The letter of the floating-point registers, as in `frd`."""
LOAD_FP, STORE_FP, OP_FP = 0x07, 0x27, 0x53
MADD, MSUB, NMSUB, NMADD = 0x43, 0x47, 0x4B, 0x4F

FLOAT_REGISTER_NAMES = (
    *(f"ft{n}" for n in range(8)),
    *("fs0", "fs1"),
    *(f"fa{n}" for n in range(8)),
    *(f"fs{n}" for n in range(2, 12)),
    *(f"ft{n}" for n in range(8, 12)),
)


class Rounding(IntEnum):
    """The rounding modes, as an instruction's `rm` and the CSR `frm` number them."""

    RNE = 0  # to the nearest, and a tie to the even one
    RTZ = 1  # towards zero
    RDN = 2  # down
    RUP = 3  # up
    RMM = 4  # to the nearest, and a tie away from zero
    DYN = 7  # in an instruction: as frm says


class FloatFlag(IntFlag):
    """The bits of the CSR `fflags`."""

    NX = 1  # inexact
    UF = 2  # underflow
    OF = 4  # overflow
    DZ = 8  # division by zero
    NV = 16  # invalid operation


def _operation(
    name: str,
    funct5: int,
    operands: str,
    *,
    funct3: int | None = None,
    rs2: int | None = None,
    xlen: int | None = None,
    formats: str = "sd",
) -> list[Instruction]:
    """One for each format, whose letter replaces the `*`. Without a funct3, it has an `rm`."""
    mask, match = 0xFE00007F, funct5 << 27 | OP_FP
    if rs2 is not None:
        mask, match = mask | 31 << 20, match | rs2 << 20
    if funct3 is None:
        operands += ", rm"
    else:
        mask, match = mask | 7 << 12, match | funct3 << 12
    return [
        Instruction(name.replace("*", f), mask, match | "sd".index(f) << 25, operands, xlen=xlen)
        for f in formats
    ]


def _fused(name: str, opcode: int) -> list[Instruction]:
    operands = "frd, frs1, frs2, frs3, rm"
    return [
        Instruction(f"{name}.{f}", 0x0600007F, n << 25 | opcode, operands)
        for n, f in enumerate("sd")
    ]


FLW = IType("flw", opcode=LOAD_FP, funct3=2, syntax="frd, imm(rs1)")
FLD = IType("fld", opcode=LOAD_FP, funct3=3, syntax="frd, imm(rs1)")
FSW = SType("fsw", opcode=STORE_FP, funct3=2, syntax="frs2, imm(rs1)")
FSD = SType("fsd", opcode=STORE_FP, funct3=3, syntax="frs2, imm(rs1)")
LOADS, STORES = [FLW, FLD], [FSW, FSD]

FMADD, FMSUB = _fused("fmadd", MADD), _fused("fmsub", MSUB)
FNMSUB, FNMADD = _fused("fnmsub", NMSUB), _fused("fnmadd", NMADD)
FUSED = [*FMADD, *FMSUB, *FNMSUB, *FNMADD]

_TWO = "frd, frs1, frs2"
FADD = _operation("fadd.*", 0x00, _TWO)
FSUB = _operation("fsub.*", 0x01, _TWO)
FMUL = _operation("fmul.*", 0x02, _TWO)
FDIV = _operation("fdiv.*", 0x03, _TWO)
FSQRT = _operation("fsqrt.*", 0x0B, "frd, frs1", rs2=0)

FSGNJ = _operation("fsgnj.*", 0x04, _TWO, funct3=0)
FSGNJN = _operation("fsgnjn.*", 0x04, _TWO, funct3=1)
FSGNJX = _operation("fsgnjx.*", 0x04, _TWO, funct3=2)
SIGN_INJECTIONS = [*FSGNJ, *FSGNJN, *FSGNJX]

FMIN = _operation("fmin.*", 0x05, _TWO, funct3=0)
FMAX = _operation("fmax.*", 0x05, _TWO, funct3=1)
FLE = _operation("fle.*", 0x14, "rd, frs1, frs2", funct3=0)
FLT = _operation("flt.*", 0x14, "rd, frs1, frs2", funct3=1)
FEQ = _operation("feq.*", 0x14, "rd, frs1, frs2", funct3=2)
FCLASS = _operation("fclass.*", 0x1C, "rd, frs1", funct3=1, rs2=0)
COMPARISONS = [*FMIN, *FMAX, *FLE, *FLT, *FEQ, *FCLASS]

_INTEGERS = (("w", None), ("wu", None), ("l", 64), ("lu", 64))
TO_W, TO_WU, TO_L, TO_LU = (
    _operation(f"fcvt.{kind}.*", 0x18, "rd, frs1", rs2=n, xlen=xlen)
    for n, (kind, xlen) in enumerate(_INTEGERS)
)
FROM_W, FROM_WU, FROM_L, FROM_LU = (
    _operation(f"fcvt.*.{kind}", 0x1A, "frd, rs1", rs2=n, xlen=xlen)
    for n, (kind, xlen) in enumerate(_INTEGERS)
)
TO_INTEGER = [*TO_W, *TO_WU, *TO_L, *TO_LU]
FROM_INTEGER = [*FROM_W, *FROM_WU, *FROM_L, *FROM_LU]
[FCVT_S_D] = _operation("fcvt.s.d", 0x08, "frd, frs1", rs2=1, formats="s")
[FCVT_D_S] = _operation("fcvt.d.s", 0x08, "frd, frs1", rs2=0, formats="d")

[FMV_X_W] = _operation("fmv.x.w", 0x1C, "rd, frs1", funct3=0, rs2=0, formats="s")
[FMV_W_X] = _operation("fmv.w.x", 0x1E, "frd, rs1", funct3=0, rs2=0, formats="s")
[FMV_X_D] = _operation("fmv.x.d", 0x1C, "rd, frs1", funct3=0, rs2=0, formats="d", xlen=64)
[FMV_D_X] = _operation("fmv.d.x", 0x1E, "frd, rs1", funct3=0, rs2=0, formats="d", xlen=64)
MOVES = [FMV_X_W, FMV_W_X, FMV_X_D, FMV_D_X]

_EVERY = [
    *(*LOADS, *STORES, *FUSED, *FADD, *FSUB, *FMUL, *FDIV, *FSQRT, *SIGN_INJECTIONS),
    *(*COMPARISONS, *TO_INTEGER, *FROM_INTEGER, FCVT_S_D, FCVT_D_S, *MOVES),
]
DOUBLE = [each for each in _EVERY if each in (FLD, FSD) or "d" in each.name.split(".")]
"""The D extension."""
SINGLE = [each for each in _EVERY if each not in DOUBLE]
"""The F extension."""
EXACT = [FCVT_D_S, FROM_W[1], FROM_WU[1]]
"""These never round. They have an `rm` all the same, which assemblers leave at RNE."""


def has_rounding_mode(instruction: Instruction) -> bool:
    return "rm" in syntax.words(instruction.syntax) and instruction in _EVERY


def uses_floats(instruction: Instruction) -> bool:
    """Whether a standard or custom instruction names a floating-point register."""
    return BANK in map(syntax.bank_of, (*instruction.sources, *instruction.destinations))
