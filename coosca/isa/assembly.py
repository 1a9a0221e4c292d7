"""Instruction words as assembly text."""

import re

from coosca.isa import floating, syntax
from coosca.isa.compressed import expand
from coosca.isa.extensions import STANDARD, at_width
from coosca.isa.hart import Hart
from coosca.isa.instruction import Instruction
from coosca.isa.privileged import CSR_NAMES

REGISTER_NAMES = (
    *("zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"),
    *(f"a{n}" for n in range(8)),
    *(f"s{n}" for n in range(2, 12)),
    *(f"t{n}" for n in range(3, 7)),
)
_BANKS = {syntax.INTEGER_BANK: REGISTER_NAMES, floating.BANK: floating.FLOAT_REGISTER_NAMES}


def widen(word: int, xlen: int) -> int:
    """The 32-bit form of an instruction of either length; 0 for an illegal compressed one."""
    return word if word & 3 == 3 else expand(word & 0xFFFF, xlen) or 0


def decode(word: int, hart: Hart) -> Instruction | None:
    """The standard or custom instruction that `word` is, whether or not `hart` executes it."""
    word = widen(word, hart.xlen)
    known = at_width([*hart.custom_instructions, *STANDARD], hart.xlen)
    return next((each for each in known if each.matches(word, hart.xlen)), None)


def disassemble(word: int, hart: Hart, pc: int = 0) -> str:
    """One line of assembly. A compressed instruction is shown as what it stands for."""
    instruction = decode(word, hart)
    if instruction is None:
        return f".word {word:#010x}" if word & 3 == 3 else f".half {word & 0xFFFF:#06x}"
    word = widen(word, hart.xlen)
    immediate, csr = instruction.immediate.extract(word), word >> 20
    rounds = floating.has_rounding_mode(instruction)
    operands = {
        "shamt": str(immediate & 63),
        "uimm": str(word >> 15 & 31),
        "upper": f"{word >> 12:#x}",
        "target": f"{(pc + immediate) % (1 << hart.xlen):#x}",
        "csr": CSR_NAMES.get(csr) or {n: name for name, n in hart.custom_csrs}.get(csr, hex(csr)),
    }

    def spell(name: str) -> str:
        if not syntax.is_register(name):
            return operands.get(name, str(immediate))
        bank, number = syntax.bank_of(name), syntax.number_in(word, name)
        return _BANKS[bank][number] if bank in _BANKS else f"{bank}{number}"

    form = instruction.syntax.removesuffix(", rm") if rounds else instruction.syntax
    text = re.sub(r"(\w+)!?", lambda found: spell(found[1]), form)
    return f"{instruction.name} {text}{_rounding(instruction, word) if rounds else ''}".rstrip()


def _rounding(instruction: Instruction, word: int) -> str:
    """The last operand, unless it is what an assembler chooses when given none."""
    mode, names = word >> 12 & 7, {int(each): each.name.lower() for each in floating.Rounding}
    usual = floating.Rounding.RNE if instruction in floating.EXACT else floating.Rounding.DYN
    return "" if mode == usual else f", {names.get(mode, mode)}"
