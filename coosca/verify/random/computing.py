"""Pieces that compute, and words that are not instructions at all."""

import re
from collections.abc import Sequence

from coosca.isa import Instruction, decode, floating
from coosca.isa.base import OP, OP_32, OP_IMM, OP_IMM_32
from coosca.verify.random.choices import SHORT_REGISTERS, Choices

_COMPUTING_OPCODES = (OP, OP_32, OP_IMM, OP_IMM_32, 0x37, 0x17)
_FLOATING = {*floating.SINGLE, *floating.DOUBLE}
_OPERAND = re.compile(r"\w+")


def computes(instruction: Instruction) -> bool:
    return instruction.match & 0x7F in _COMPUTING_OPCODES


def operation(c: Choices, among: Sequence[Instruction]) -> str:
    instruction = c.pick(among)
    names = _OPERAND.findall(instruction.syntax)[1:]
    operands = ", ".join([_operand(c, name, instruction) for name in names])
    return f"{instruction.name} {c.target()}, {operands}"


def _operand(c: Choices, name: str, instruction: Instruction) -> str:
    if name in ("rs1", "rs2"):
        return c.source()
    if name == "shamt":
        return str(c.number(5 if instruction.mask >> 25 & 1 or c.xlen == 32 else 6))
    return hex(c.number(20)) if name == "upper" else str(c.signed(12))


def constant(c: Choices) -> str:
    return f"li {c.scratch()}, {c.number(c.xlen):#x}"


def at_the_edges(c: Choices, among: Sequence[Instruction]) -> str:
    """An operation on two fresh constants, which random results would seldom be."""
    first = c.scratch()
    second = c.scratch(first)
    return (
        f"li {first}, {c.number(c.xlen):#x}\nli {second}, {c.number(c.xlen):#x}\n"
        f"{c.pick(among).name} {c.target()}, {first}, {second}"
    )


def compressed(c: Choices) -> str:
    wide = c.xlen == 64
    kind = c.bits(4)
    if kind < 5:
        name = c.pick(("sub", "xor", "or", "and", *(("subw", "addw") if wide else ())))
        source = c.source()
        source = source if source in SHORT_REGISTERS else c.pick(SHORT_REGISTERS)
        return f"rvc c.{name} {c.scratch(among=SHORT_REGISTERS)}, {source}"
    if kind < 8:
        name = c.pick(("srli", "srai", "andi"))
        value = c.signed(6) if name == "andi" else c.number(6) % c.xlen or 1
        return f"rvc c.{name} {c.scratch(among=SHORT_REGISTERS)}, {value}"
    if kind < 11:
        source = c.source()
        source = c.resume if source == "zero" else source
        return f"rvc c.{c.pick(('mv', 'add'))} {c.target()}, {source}"
    if kind < 14:
        name = c.pick(("li", "addi", "addiw" if wide else "addi"))
        return f"rvc c.{name} {c.scratch()}, {c.signed(6) or 1}"
    return c.pick(_RARER_COMPRESSED)(c)


def _adjust_stack(c: Choices) -> str:
    step = 16 * (c.signed(6) or 1)
    if "sp" in c.free and "sp" not in c.held:
        c.recent.append("sp")
        return f"rvc c.addi16sp sp, {step}"
    return f"addi {c.scratch()}, sp, {step}"


def _hint(c: Choices) -> str:
    """C.ADDI, C.LI, C.LUI or C.SLLI to x0, which do nothing."""
    halfword = c.pick((0x0001, 0x4001, 0x6001, 0x0002)) | (c.bits(5) or 1) << 2
    return f".2byte {halfword:#06x} // a hint"


_RARER_COMPRESSED = (
    lambda c: f"rvc c.slli {c.scratch()}, {c.number(6) % c.xlen or 1}",
    lambda c: f"rvc c.lui {c.scratch('sp')}, {(c.signed(6) or 1) % (1 << 20):#x}",
    lambda c: f"rvc c.addi4spn {c.scratch(among=SHORT_REGISTERS)}, sp, {4 * (c.number(8) or 1)}",
    lambda c: "rvc c.nop",
    _adjust_stack,
    _hint,
)


def illegal(c: Choices) -> str:
    """Most often a legal instruction with one bit wrong, which a careless decoder would run."""
    while True:
        if c.compressed and c.chance(0.3):
            word = c.pick((0, c.bits(14) << 2 | c.bits(8) % 3, c.bits(3) << 13 | c.bits(1) + 1))
        elif c.chance(0.8):
            near = c.pick(c.instructions)
            word = (near.match | c.bits(32) & ~near.mask) ^ (1 << c.bits(5) & near.mask) | 3
        else:
            word = c.bits(32) | 3
        if c.portable and word & 0x1F == 0x1F:  # Spike reads on, for a longer instruction.
            continue
        meaning = decode(word, c.hart)
        is_optional = meaning and ((computes(meaning) and word & 3 == 3) or meaning in _FLOATING)
        if meaning is None or (is_optional and meaning not in c.implemented):
            return f".{4 if word & 3 == 3 else 2}byte {word:#x} // illegal"
