import random
from itertools import combinations

import pytest

from coosca.errors import DesignError
from coosca.isa import CUSTOM_0, CUSTOM_1, Hart, Immediate, IType, RType, base, disassemble
from coosca.isa.extensions import STANDARD, at_width

MINE = RType("mine", opcode=CUSTOM_0, funct3=1, funct7=2)
HART = Hart(64, frozenset("ic"), custom_instructions=(MINE,), custom_csrs=(("knob", 0x800),))


@pytest.mark.parametrize("xlen", [32, 64])
def test_no_two_standard_instructions_overlap(xlen):
    assert [(a, b) for a, b in combinations(at_width(STANDARD, xlen), 2) if a.overlaps(b)] == []


def test_an_immediate_overlaps_every_funct7():
    assert MINE.overlaps(IType("other", opcode=CUSTOM_0, funct3=1))
    assert not MINE.overlaps(IType("other", opcode=CUSTOM_1, funct3=1))
    assert not MINE.overlaps(RType("other", opcode=CUSTOM_0, funct3=1, funct7=3))


@pytest.mark.parametrize(
    ("form", "bits", "step"),
    [("I", 12, 1), ("S", 12, 1), ("B", 13, 2), ("J", 21, 2), ("U", 32, 4096)],
)
def test_an_immediate_comes_back_out(form, bits, step):
    values = range(-1 << bits - 1, 1 << bits - 1, step)
    for value in [values[0], values[-1], *random.Random(1).sample(values, 100)]:
        assert Immediate[form].extract(Immediate[form].insert(value)) == value


@pytest.mark.parametrize(
    ("word", "text"),
    [
        (base.ADDI.encode(rd=10, rs1=2, imm=-16), "addi a0, sp, -16"),
        (base.SD.encode(rs1=8, rs2=31, imm=24), "sd t6, 24(s0)"),
        (base.BNE.encode(rs1=5, imm=-8), "bne t0, zero, 0xff8"),
        (0x3000_2573, "csrrs a0, mstatus, zero"),
        (0x8000_2573, "csrrs a0, knob, zero"),
        (0x4505, "addi a0, zero, 1"),
        (MINE.encode(rd=10, rs1=11, rs2=12), "mine a0, a1, a2"),
        (0x0000_002B, ".word 0x0000002b"),
        (0x0000, ".half 0x0000"),
    ],
)
def test_disassembly(word, text):
    assert disassemble(word, HART, pc=0x1000) == text


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"opcode": 0}, "bad has opcode 0x0, which is not that of a 32-bit instruction."),
        ({"funct3": 8}, "bad has funct3=8; it must be 0 to 7."),
        ({"funct7": -1}, "bad has funct7=-1; it must be 0 to 127."),
    ],
)
def test_an_impossible_encoding(fields, message):
    with pytest.raises(DesignError) as caught:
        RType("bad", **{"opcode": CUSTOM_0, "funct3": 0, "funct7": 0} | fields)
    assert str(caught.value).startswith(message)


def test_the_isa_string_is_in_canonical_order():
    hart = Hart(64, frozenset({"c", "a", "m", "i", "zbb", "zifencei", "zba", "zicsr"}))
    assert hart.isa == "rv64imac_zicsr_zifencei_zba_zbb"
