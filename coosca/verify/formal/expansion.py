"""What each 16-bit instruction stands for, from the "C" chapter of the unprivileged specification.

This shares nothing with `coosca.isa`, so that a mistake would have to be made twice.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from amaranth import Cat, Const, Module, Signal, Value

LOAD, OP_IMM, AUIPC, OP_IMM_32, STORE, AMO, OP = 0x03, 0x13, 0x17, 0x1B, 0x23, 0x2F, 0x33
LUI, OP_32, BRANCH, JALR, JAL, SYSTEM = 0x37, 0x3B, 0x63, 0x67, 0x6F, 0x73
LOAD_FP, STORE_FP = 0x07, 0x27
_ZERO, _RA, _SP = (Const(number, 5) for number in range(3))


class Row(NamedTuple):
    name: str
    pattern: str
    word: Value | None
    """None for a reserved encoding."""


def expansion(m: Module, half: Value, xlen: int, flen: int = 0) -> tuple[Signal, dict[str, Signal]]:
    """The 32-bit word, which is 0 if there is none, and for each row's name whether it applies."""
    word, chosen = Signal(32, name="expected_expansion"), dict[str, Signal]()
    with m.Switch(half):
        for row in _rows(half, xlen, flen):
            with m.Case(row.pattern):
                m.d.comb += chosen.setdefault(row.name, Signal()).eq(1)
                m.d.comb += word.eq(0 if row.word is None else row.word)
    return word, chosen


def _rows(half: Value, xlen: int, flen: int) -> Iterator[Row]:
    """The first row that matches counts. Patterns split as 15:13, 12, 11:7, 6:2 and 1:0."""
    rd, rs2 = half[7:12], half[2:7]
    upper, lower = Cat(half[7:10], Const(1, 2)), Cat(half[2:5], Const(1, 2))  # x8 to x15

    def gather(*places: int | None, signed: bool = False) -> Value:
        """`places` tells which bit of the immediate each of the bits 12 down to 2 holds."""
        bits = {place: half[12 - n] for n, place in enumerate(places) if place is not None}
        return Cat(
            half[12] if signed and n > max(bits) else bits.get(n, Const(0, 1)) for n in range(32)
        )

    _ = None
    small = gather(5, _, _, _, _, _, 4, 3, 2, 1, 0, signed=True)
    shift = gather(5, _, _, _, _, _, 4, 3, 2, 1, 0)
    word_offset = gather(5, 4, 3, _, _, _, 2, 6)
    double_offset = gather(5, 4, 3, _, _, _, 7, 6)
    jump = gather(11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5, signed=True)
    branch = gather(8, 4, 3, _, _, _, 7, 6, 2, 1, 5, signed=True)

    def reserved(pattern: str) -> Row:
        return Row("a reserved encoding", pattern, None)

    word_load = gather(5, _, _, _, _, _, 4, 3, 2, 7, 6)
    double_load = gather(5, _, _, _, _, _, 4, 3, 8, 7, 6)
    word_store, double_store = gather(5, 4, 3, 2, 7, 6), gather(5, 4, 3, 8, 7, 6)
    floats = [("d", "01", 3, double_offset, double_load, double_store)] if flen == 64 else []
    floats += [("w", "11", 2, word_offset, word_load, word_store)] if flen and xlen == 32 else []
    for size, code, funct3, offset, load, store in floats:
        loading, storing = f"0{code} - ----- ----- ", f"1{code} - ----- ----- "
        yield Row(f"c.fl{size}", loading + "00", _i(LOAD_FP, funct3, lower, upper, offset))
        yield Row(f"c.fs{size}", storing + "00", _s(funct3, upper, lower, offset, STORE_FP))
        yield Row(f"c.fl{size}sp", loading + "10", _i(LOAD_FP, funct3, rd, _SP, load))
        yield Row(f"c.fs{size}sp", storing + "10", _s(funct3, _SP, rs2, store, STORE_FP))

    yield reserved("000 0 00000 00--- 00")
    spread = gather(5, 4, 9, 8, 7, 6, 2, 3)
    yield Row("c.addi4spn", "000 - ----- ----- 00", _i(OP_IMM, 0, lower, _SP, spread))
    yield Row("c.lw", "010 - ----- ----- 00", _i(LOAD, 2, lower, upper, word_offset))
    yield Row("c.sw", "110 - ----- ----- 00", _s(2, upper, lower, word_offset))

    yield Row("c.addi", "000 - ----- ----- 01", _i(OP_IMM, 0, rd, rd, small))
    yield Row("c.li", "010 - ----- ----- 01", _i(OP_IMM, 0, rd, _ZERO, small))
    yield reserved("011 0 ----- 00000 01")
    stack = gather(9, _, _, _, _, _, 4, 6, 8, 7, 5, signed=True)
    yield Row("c.addi16sp", "011 - 00010 ----- 01", _i(OP_IMM, 0, _SP, _SP, stack))
    yield Row("c.lui", "011 - ----- ----- 01", Cat(Const(LUI, 7), rd, small[:20]))
    if xlen == 32:
        yield reserved("100 1 0---- ----- 01")  # shifts by 32 or more
        yield reserved("000 1 ----- ----- 10")
    yield Row("c.srli", "100 - 00--- ----- 01", _i(OP_IMM, 5, upper, upper, shift))
    yield Row("c.srai", "100 - 01--- ----- 01", _i(OP_IMM, 5, upper, upper, shift | 0x400))
    yield Row("c.andi", "100 - 10--- ----- 01", _i(OP_IMM, 7, upper, upper, small))
    yield Row("c.sub", "100 0 11--- 00--- 01", _r(OP, 0, upper, upper, lower, 0x20))
    yield Row("c.xor", "100 0 11--- 01--- 01", _r(OP, 4, upper, upper, lower))
    yield Row("c.or", "100 0 11--- 10--- 01", _r(OP, 6, upper, upper, lower))
    yield Row("c.and", "100 0 11--- 11--- 01", _r(OP, 7, upper, upper, lower))
    yield Row("c.j", "101 - ----- ----- 01", _j(_ZERO, jump))
    yield Row("c.beqz", "110 - ----- ----- 01", _b(0, upper, branch))
    yield Row("c.bnez", "111 - ----- ----- 01", _b(1, upper, branch))

    yield Row("c.slli", "000 - ----- ----- 10", _i(OP_IMM, 1, rd, rd, shift))
    yield reserved("01- - 00000 ----- 10")
    yield Row("c.lwsp", "010 - ----- ----- 10", _i(LOAD, 2, rd, _SP, word_load))
    yield reserved("100 0 00000 00000 10")
    yield Row("c.jr", "100 0 ----- 00000 10", _i(JALR, 0, _ZERO, rd, Const(0, 12)))
    yield Row("c.mv", "100 0 ----- ----- 10", _r(OP, 0, rd, _ZERO, rs2))
    yield Row("c.ebreak", "100 1 00000 00000 10", _i(SYSTEM, 0, _ZERO, _ZERO, Const(1, 12)))
    yield Row("c.jalr", "100 1 ----- 00000 10", _i(JALR, 0, _RA, rd, Const(0, 12)))
    yield Row("c.add", "100 1 ----- ----- 10", _r(OP, 0, rd, rd, rs2))
    yield Row("c.swsp", "110 - ----- ----- 10", _s(2, _SP, rs2, word_store))

    if xlen == 32:
        yield Row("c.jal", "001 - ----- ----- 01", _j(_RA, jump))
    else:
        yield Row("c.ld", "011 - ----- ----- 00", _i(LOAD, 3, lower, upper, double_offset))
        yield Row("c.sd", "111 - ----- ----- 00", _s(3, upper, lower, double_offset))
        yield reserved("001 - 00000 ----- 01")
        yield Row("c.addiw", "001 - ----- ----- 01", _i(OP_IMM_32, 0, rd, rd, small))
        yield Row("c.subw", "100 1 11--- 00--- 01", _r(OP_32, 0, upper, upper, lower, 0x20))
        yield Row("c.addw", "100 1 11--- 01--- 01", _r(OP_32, 0, upper, upper, lower))
        yield Row("c.ldsp", "011 - ----- ----- 10", _i(LOAD, 3, rd, _SP, double_load))
        yield Row("c.sdsp", "111 - ----- ----- 10", _s(3, _SP, rs2, double_store))
    yield reserved("--- - ----- ----- --")  # with those of floating point that the core lacks


def _r(opcode: int, funct3: int, rd: Any, rs1: Any, rs2: Any, funct7: int = 0) -> Value:
    return Cat(Const(opcode, 7), rd, Const(funct3, 3), rs1, rs2, Const(funct7, 7))


def _i(opcode: int, funct3: int, rd: Any, rs1: Any, imm: Value) -> Value:
    return Cat(Const(opcode, 7), rd, Const(funct3, 3), rs1, imm[:12])


def _s(funct3: int, rs1: Any, rs2: Any, imm: Value, opcode: int = STORE) -> Value:
    return Cat(Const(opcode, 7), imm[:5], Const(funct3, 3), rs1, rs2, imm[5:12])


def _b(funct3: int, rs1: Any, imm: Value) -> Value:
    return Cat(
        Const(BRANCH, 7), imm[11], imm[1:5], Const(funct3, 3), rs1, _ZERO, imm[5:11], imm[12]
    )


def _j(rd: Any, imm: Value) -> Value:
    return Cat(Const(JAL, 7), rd, imm[12:20], imm[11], imm[1:11], imm[20])
