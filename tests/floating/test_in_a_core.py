"""The floating-point bricks in whole cores: hazards, timing, and users' instructions."""

import re
from functools import cache
from pathlib import Path

import pytest
from amaranth import Cat, Mux

from coosca import core as c
from coosca.errors import DesignError
from coosca.isa import CUSTOM_0, IType, R4Type, RType
from coosca.simulate import run
from coosca.software import assemble, build_program
from coosca.verify.random import verify_random
from tests.software.support import design, write

CHOOSE = R4Type("choose", opcode=CUSTOM_0, funct3=0, funct2=0, syntax="frd, rs1, frs2, frs3")
LOW_BITS = RType("low.bits", opcode=CUSTOM_0, funct3=1, funct7=0, syntax="rd, frs1")


class Choose(c.Unit):
    instructions = [CHOOSE]

    def compute(self, m, rs1, frs2, frs3):
        return Mux(rs1, frs2, frs3)

    def model(self, rs1, frs2, frs3):
        return frs2 if rs1 else frs3


class LowBits(c.Unit):
    instructions = [LOW_BITS]

    def compute(self, m, frs1):
        return frs1[:32]

    def model(self, frs1):
        return frs1 & 0xFFFF_FFFF


class Swap(c.Unit):
    """Has an integer result from a stage after the last."""

    instructions = [IType("swap", opcode=CUSTOM_0, funct3=2, syntax="rd, rs1")]
    needs = [c.Scoreboard]
    at = c.Writeback

    def compute(self, m, rs1, rs2):
        (value,) = self.extra_stage(m, rs1)
        return Cat(value[8:16], value[:8])

    def model(self, rs1, rs2):
        return rs1 >> 8 & 0xFF | (rs1 & 0xFF) << 8


@cache
def with_floats(name, xlen):
    bricks = [*c.floating_point(double=xlen == 64), Choose(), LowBits(), Swap()]
    return design(name, xlen=xlen).with_bricks(*bricks)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "xlen"),
    [
        ("five_stage", 32),
        *(
            pytest.param(*each, marks=pytest.mark.campaign)
            for each in [("five_stage", 64), ("tiny", 32), ("standard", 32), ("standard", 64)]
        ),
    ],
)
def test_random_programs(name, xlen, tmp_path):
    soc = with_floats(name, xlen)
    report = verify_random(soc, instructions=200_000, output=tmp_path, shrink=False, jobs=1)
    assert report.ok, report.summary()


CUSTOM_IN_C = """
#include <coosca.h>
float pick(long first, float a, float b);
int main(void) {
    volatile float half = 0.5f;
    if (choose(1, half + 1, 2) * 2 != 3 || choose(0, half, -2) != -2) return 1;
    if (pick(1, half, 2) != 0.5f || pick(0, half, 2) != 2) return 2;
#if __riscv_flen == 64
    if (choose_float(0, 1, half) != 0.5f || low_bits_float(half) != 0x3f000000) return 3;
    return low_bits(1 + 0x1p-52) != 1;
#else
    return low_bits(half) != 0x3f000000;
#endif
}
"""


@pytest.mark.parametrize("xlen", [32, 64])
def test_custom_instructions_take_floats_in_c_and_assembly(xlen, tmp_path):
    soc = with_floats("five_stage", xlen)
    sources = [
        write(tmp_path, "main.c", CUSTOM_IN_C),
        write(tmp_path, "pick.S", ".globl pick\npick: choose fa0, a0, fa0, fa1\nret\n"),
    ]
    result = run(soc, build_program(sources, soc.platform), simulator="reference")
    assert (result.outcome, result.exit_code) == ("exit", 0), result.message


# s0 points at a double. fa1 is 1,000,000 and fa2 is 7, and fs1 and fs2 are the same as singles.
CHAINS = {
    "addition, multiplication or fused multiply-add": "fmadd.d fa0, fa1, fa2, fa0",
    "sign injection": "fneg.d fa0, fa0",
    "minimum or maximum": "fmax.d fa0, fa0, fa1",
    "move to an integer register and back": "fmv.x.d a0, fa0; fmv.d.x fa0, a0",
    "comparison, and a move back": "flt.d a0, fa0, fa1; fmv.d.x fa0, a0",
    "conversion to an integer and back": "fcvt.l.d a0, fa0; fcvt.d.l fa0, a0",
    "load, and a sign injection of its value": "fld fa0, 0(s0); fneg.d fa3, fa0",
    "division of doubles": "fdiv.d fa1, fa1, fa2",
    "square root of a double": "fsqrt.d fa1, fa1",
    "division of singles": "fdiv.s fs1, fs1, fs2",
}


def cycles_for(snippet):
    """For each repeat, once the caches and predictors are warm."""
    soc = design("virt")

    def cycles(repeats, rounds):
        text = f"""
            .option norvc
            _start: li t0, 1 << 13; csrs mstatus, t0; la s0, data; li s1, {rounds}
            li a1, 1000000; fcvt.d.l fa1, a1; fcvt.s.l fs1, a1
            li a2, 7; fcvt.d.l fa2, a2; fcvt.s.l fs2, a2
            again: {"; ".join([snippet] * repeats)}
            addi s1, s1, -1; bnez s1, again
            li t0, 0x100000; li t1, 0x5555; sw t1, 0(t0)
            2: j 2b
            .data; .balign 64
            data: .double 1.5
        """
        result = run(soc, assemble(text, soc.platform), max_cycles=100_000)
        assert result.status == 0, result.message
        return result.cycles

    return ((cycles(3, 14) - cycles(3, 9)) - (cycles(2, 14) - cycles(2, 9))) / 5


@pytest.mark.slow
def test_latencies_are_as_documented():
    page = (Path(__file__).parents[2] / "docs" / "floating-point.md").read_text(encoding="utf-8")
    documented = {
        case: int(re.search(rf"^\| {case} \| (\d+) \|", page, re.M)[1]) for case in CHAINS
    }
    assert {case: cycles_for(text) for case, text in CHAINS.items()} == documented


@pytest.mark.slow
def test_independent_instructions_do_not_wait():
    assert cycles_for("; ".join(f"fmadd.d ft{n}, fa1, fa2, ft{n}" for n in range(4))) == 4
    division = "fdiv.d fa1, fa1, fa2"
    passing = "; fmul.d fa0, fa2, fa2; addi a0, a0, 1" * 10
    assert cycles_for(division + passing) == cycles_for(division)


def test_the_extensions_follow_from_the_bricks():
    assert with_floats("five_stage", 32).core.hart.letters == "imafc"
    assert with_floats("five_stage", 64).core.hart.letters == "imafdc"


def test_what_cannot_be_built_is_refused():
    with pytest.raises(
        DesignError, match=r"The D extension needs .*floating_point\(double=False\)"
    ):
        design("tiny").with_bricks(*c.floating_point())
    with pytest.raises(DesignError, match="bits_per_cycle=0; give 1 to 4"):
        c.FloatDivider(bits_per_cycle=0)
    with pytest.raises(DesignError, match=r"FloatDivider has .* the same `double`"):
        with_floats("five_stage", 32).with_bricks(c.FloatDivider())
    with pytest.raises(DesignError, match="needs a FloatStatus brick"):
        with_floats("five_stage", 32).core.without(c.FloatStatus)
    with pytest.raises(DesignError, match="no bank of registers called f"):
        design("tiny").with_bricks(Choose())
    with pytest.raises(DesignError, match="calls extra_stage in Execute, which is not the last"):
        design("five_stage").with_bricks(Swap(at=c.Execute), c.Scoreboard()).circuit()
