"""The C extension: each 16-bit encoding, and the 32-bit instruction that it stands for."""

from collections.abc import Collection
from dataclasses import dataclass

from coosca.isa import base, floating
from coosca.isa.instruction import Instruction


@dataclass(frozen=True)
class RegisterBits:
    """A register number in a halfword. Three bits name x8 to x15."""

    bottom: int
    width: int

    def extract(self, halfword: int) -> int:
        number = halfword >> self.bottom & (1 << self.width) - 1
        return number + 8 if self.width == 3 else number


FULL_7, FULL_2 = RegisterBits(7, 5), RegisterBits(2, 5)
SHORT_7, SHORT_2 = RegisterBits(7, 3), RegisterBits(2, 3)
RA, SP = 1, 2


@dataclass(frozen=True)
class Form:
    name: str
    pattern: str
    """Bits 15 to 0, with `-` for any value."""
    expansion: Instruction | None
    """None for a reserved encoding."""
    rd: RegisterBits | int = 0
    rs1: RegisterBits | int = 0
    rs2: RegisterBits | int = 0
    immediate: str = ""
    """For bits 12 down to 2, which bit of the immediate each one is, or `.` for none."""
    signed: bool = False
    xlen: int | None = None
    needs: str | None = None
    """The extension, beside C, that it exists with."""

    @property
    def immediate_bits(self) -> dict[int, int]:
        """For each bit of the immediate, the bit of the halfword that holds it."""
        places = self.immediate.split()
        return {int(place): 12 - n for n, place in enumerate(places) if place != "."}

    def matches(self, halfword: int) -> bool:
        wanted = self.pattern.replace(" ", "")
        return all(want in ("-", bit) for want, bit in zip(wanted, f"{halfword:016b}", strict=True))


_SMALL = "5 . . . . . 4 3 2 1 0"
_WORD = "5 4 3 . . . 2 6 . . ."
_DOUBLE = "5 4 3 . . . 7 6 . . ."
_JUMP = "11 4 9 8 10 6 7 3 2 1 5"
_BRANCH = "8 4 3 . . . 7 6 2 1 5"

# The first form that matches counts, so each special case stands before its general one.
# fmt: off
FORMS = [
    Form("c.fld",      "001 -------- --- 00", floating.FLD, SHORT_2, SHORT_7, 0, _DOUBLE,
         needs="d"),
    Form("c.fsd",      "101 -------- --- 00", floating.FSD, 0, SHORT_7, SHORT_2, _DOUBLE,
         needs="d"),
    Form("c.fldsp",    "001 - ----- ----- 10", floating.FLD, FULL_7, SP, 0, "5 . . . . . 4 3 8 7 6",
         needs="d"),
    Form("c.fsdsp",    "101 ------ ----- 10", floating.FSD, 0, SP, FULL_2, "5 4 3 8 7 6 . . . . .",
         needs="d"),
    Form("c.flw",      "011 -------- --- 00", floating.FLW, SHORT_2, SHORT_7, 0, _WORD,
         xlen=32, needs="f"),
    Form("c.fsw",      "111 -------- --- 00", floating.FSW, 0, SHORT_7, SHORT_2, _WORD,
         xlen=32, needs="f"),
    Form("c.flwsp",    "011 - ----- ----- 10", floating.FLW, FULL_7, SP, 0, "5 . . . . . 4 3 2 7 6",
         xlen=32, needs="f"),
    Form("c.fswsp",    "111 ------ ----- 10", floating.FSW, 0, SP, FULL_2, "5 4 3 2 7 6 . . . . .",
         xlen=32, needs="f"),

    Form("reserved",   "000 00000000 --- 00", None),
    Form("c.addi4spn", "000 -------- --- 00", base.ADDI, SHORT_2, SP, 0, "5 4 9 8 7 6 2 3 . . ."),
    Form("c.lw",       "010 -------- --- 00", base.LW, SHORT_2, SHORT_7, 0, _WORD),
    Form("c.ld",       "011 -------- --- 00", base.LD, SHORT_2, SHORT_7, 0, _DOUBLE, xlen=64),
    Form("c.sw",       "110 -------- --- 00", base.SW, 0, SHORT_7, SHORT_2, _WORD),
    Form("c.sd",       "111 -------- --- 00", base.SD, 0, SHORT_7, SHORT_2, _DOUBLE, xlen=64),

    Form("c.addi",     "000 - ----- ----- 01", base.ADDI, FULL_7, FULL_7, 0, _SMALL, True),
    Form("c.jal",      "001 - ----- ----- 01", base.JAL, RA, 0, 0, _JUMP, True, xlen=32),
    Form("reserved",   "001 - 00000 ----- 01", None),
    Form("c.addiw",    "001 - ----- ----- 01", base.ADDIW, FULL_7, FULL_7, 0, _SMALL, True),
    Form("c.li",       "010 - ----- ----- 01", base.ADDI, FULL_7, 0, 0, _SMALL, True),
    Form("reserved",   "011 0 ----- 00000 01", None),
    Form("c.addi16sp", "011 - 00010 ----- 01", base.ADDI, SP, SP, 0, "9 . . . . . 4 6 8 7 5", True),
    Form("c.lui",      "011 - ----- ----- 01", base.LUI, FULL_7, 0, 0,
         "17 . . . . . 16 15 14 13 12", True),
    Form("reserved",   "100 1 0- --- ----- 01", None, xlen=32),
    Form("c.srli",     "100 - 00 --- ----- 01", base.SRLI, SHORT_7, SHORT_7, 0, _SMALL),
    Form("c.srai",     "100 - 01 --- ----- 01", base.SRAI, SHORT_7, SHORT_7, 0, _SMALL),
    Form("c.andi",     "100 - 10 --- ----- 01", base.ANDI, SHORT_7, SHORT_7, 0, _SMALL, True),
    Form("c.sub",      "100 0 11 --- 00 --- 01", base.SUB, SHORT_7, SHORT_7, SHORT_2),
    Form("c.xor",      "100 0 11 --- 01 --- 01", base.XOR, SHORT_7, SHORT_7, SHORT_2),
    Form("c.or",       "100 0 11 --- 10 --- 01", base.OR, SHORT_7, SHORT_7, SHORT_2),
    Form("c.and",      "100 0 11 --- 11 --- 01", base.AND, SHORT_7, SHORT_7, SHORT_2),
    Form("c.subw",     "100 1 11 --- 00 --- 01", base.SUBW, SHORT_7, SHORT_7, SHORT_2, xlen=64),
    Form("c.addw",     "100 1 11 --- 01 --- 01", base.ADDW, SHORT_7, SHORT_7, SHORT_2, xlen=64),
    Form("c.j",        "101 --- --- ----- 01", base.JAL, 0, 0, 0, _JUMP, True),
    Form("c.beqz",     "110 --- --- ----- 01", base.BEQ, 0, SHORT_7, 0, _BRANCH, True),
    Form("c.bnez",     "111 --- --- ----- 01", base.BNE, 0, SHORT_7, 0, _BRANCH, True),

    Form("reserved",   "000 1 ----- ----- 10", None, xlen=32),
    Form("c.slli",     "000 - ----- ----- 10", base.SLLI, FULL_7, FULL_7, 0, _SMALL),
    Form("reserved",   "01- - 00000 ----- 10", None),
    Form("c.lwsp",     "010 - ----- ----- 10", base.LW, FULL_7, SP, 0, "5 . . . . . 4 3 2 7 6"),
    Form("c.ldsp",     "011 - ----- ----- 10", base.LD, FULL_7, SP, 0, "5 . . . . . 4 3 8 7 6",
         xlen=64),
    Form("reserved",   "100 0 00000 00000 10", None),
    Form("c.jr",       "100 0 ----- 00000 10", base.JALR, 0, FULL_7),
    Form("c.mv",       "100 0 ----- ----- 10", base.ADD, FULL_7, 0, FULL_2),
    Form("c.ebreak",   "100 1 00000 00000 10", base.EBREAK),
    Form("c.jalr",     "100 1 ----- 00000 10", base.JALR, RA, FULL_7),
    Form("c.add",      "100 1 ----- ----- 10", base.ADD, FULL_7, FULL_7, FULL_2),
    Form("c.swsp",     "110 ------ ----- 10", base.SW, 0, SP, FULL_2, "5 4 3 2 7 6 . . . . ."),
    Form("c.sdsp",     "111 ------ ----- 10", base.SD, 0, SP, FULL_2, "5 4 3 8 7 6 . . . . .",
         xlen=64),
]
# fmt: on


def forms_at(xlen: int, extensions: Collection[str] = ()) -> list[Form]:
    """The forms of a hart with this register width and these other extensions."""
    return [f for f in FORMS if f.xlen in (None, xlen) and f.needs in (None, *extensions)]


def expand(halfword: int, xlen: int) -> int | None:
    """The 32-bit instruction that `halfword` stands for, or None when no hart has it."""
    form = next((form for form in forms_at(xlen, ("f", "d")) if form.matches(halfword)), None)
    if form is None or form.expansion is None:
        return None
    bits = form.immediate_bits
    immediate = sum((halfword >> source & 1) << place for place, source in bits.items())
    if form.signed and halfword >> 12 & 1:
        immediate -= 2 << max(bits)
    rd, rs1, rs2 = (
        register if isinstance(register, int) else register.extract(halfword)
        for register in (form.rd, form.rs1, form.rs2)
    )
    return form.expansion.encode(rd=rd, rs1=rs1, rs2=rs2, imm=immediate)
