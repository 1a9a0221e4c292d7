from dataclasses import replace

import pytest

from coosca.isa.instruction import (
    CUSTOM_0,
    CUSTOM_1,
    CUSTOM_2,
    CUSTOM_3,
    IType,
    RType,
    SType,
    UType,
)
from coosca.software import assemble, build_program
from tests.software.support import design, write

MIX = RType("my.mix", opcode=CUSTOM_0, funct3=5, funct7=0x41)
BUMP = IType("bump", opcode=CUSTOM_1, funct3=1)
PEEK = IType("peek", opcode=CUSTOM_1, funct3=2, syntax="rd, imm(rs1)")
POKE = SType("poke", opcode=CUSTOM_2, funct3=3)
HIGH = UType("high", opcode=CUSTOM_3)


@pytest.fixture
def platform():
    plain = design().platform
    hart = replace(
        plain.hart,
        custom_instructions=(MIX, BUMP, PEEK, POKE, HIGH),
        custom_csrs=(("total", 0x7C0),),
    )
    return replace(plain, hart=hart)


def first_word(program, symbol):
    offset = program.symbols[symbol] - program.segments[0].address
    return int.from_bytes(program.segments[0].data[offset : offset + 4], "little")


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("my.mix x1, x2, x3", MIX.encode(rd=1, rs1=2, rs2=3)),
        ("bump x4, x5, -7", BUMP.encode(rd=4, rs1=5, imm=-7)),
        ("peek x6, 16(x7)", PEEK.encode(rd=6, rs1=7, imm=16)),
        ("poke x8, -40(x9)", POKE.encode(rs2=8, rs1=9, imm=-40)),
        ("high x10, 0x12345", HIGH.encode(rd=10, imm=0x12345000)),
        ("csrr a0, total", 0x7C002573),
    ],
)
def test_assembler_macros(platform, line, word):
    assert first_word(assemble(f"_start: {line}", platform), "_start") == word


@pytest.mark.parametrize(
    ("statement", "word"),
    [
        ("return my_mix(b, a)", MIX.encode(rd=10, rs1=11, rs2=10)),
        ("return bump(b, -7)", BUMP.encode(rd=10, rs1=11, imm=-7)),
        ("return peek(b, 16)", PEEK.encode(rd=10, rs1=11, imm=16)),
        ("poke(a, b, 40); return a", POKE.encode(rs1=10, rs2=11, imm=40)),
        ("return read_total()", 0x7C002573),
        ("return read_csr(CSR_TOTAL)", 0x7C002573),
        ("write_total(a); return a", 0x7C051073),
    ],
)
def test_c_intrinsics(tmp_path, platform, statement, word):
    text = f"""#include <coosca.h>
        __attribute__((noinline)) long use(long a, long b) {{ {statement}; }}
        int main(int n) {{ return use(n, n); }}"""
    assert (
        first_word(build_program(write(tmp_path, "a.c", text), platform, flags=["-w"]), "use")
        == word
    )


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_an_intrinsic_has_the_line_of_its_caller(tmp_path, platform, level):
    source = write(tmp_path, "a.c", "#include <coosca.h>\nint main()\n{ return my_mix(1, 2); }")
    program = build_program(source, platform, flags=[level])
    code = program.segments[0]
    address = next(
        at
        for at in range(program.symbols["main"], code.address + len(code.data), 2)
        if MIX.matches(int.from_bytes(code.data[at - code.address :][:4], "little"))
    )
    assert program.source_line(address) == (str(source), 3)
