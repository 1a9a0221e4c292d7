"""The table of stall cycles in docs/designs.md is what the hardware does."""

import re
from pathlib import Path

import pytest

from coosca.simulate import run
from coosca.software import assemble
from tests.software.support import design

DESIGNS = ("tiny", "five_stage", "standard")
# s0 points at a word that holds its own address; a1 is 1,000,000 and a2 is 7.
SNIPPETS = {
    "ALU instruction, used at once": "add a0, a0, a2; add a0, a0, a2",
    "load": "lw a0, 0(s0)",
    "load, used at once by an addition": "lw a0, 0(s0); add a3, a0, a2",
    "load, used at once as an address": "LOAD a0, 0(s0); lw a3, 0(a0)",
    "store": "sw a1, 16(s0)",
    "store, then a load of the same word": "sw a1, 16(s0); lw a0, 16(s0)",
    "branch not taken": "bne zero, zero, 1f; 1:",
    "taken branch or jump": "beq zero, zero, 1f; .word 0; 1:",
    "multiplication": "mul a0, a1, a2",
    "multiplication, used at once by an addition": "mul a0, a1, a2; add a3, a0, a2",
    "division of a million by seven": "div a0, a1, a2",
    "CSR read": "csrr a0, mscratch",
    "CSR write": "csrw mscratch, a1",
}


def extra_cycles(soc, snippet):
    """Cycles beyond one for each instruction, once the caches and predictors are warm."""
    snippet = snippet.replace("LOAD", "ld" if soc.core.xlen == 64 else "lw")

    def lost(repeats, rounds):
        text = f"""
            .option norvc
            .globl _start
            _start: la s0, data; li a1, 1000000; li a2, 7; li s1, {rounds}
            again: {"; nop; ".join([snippet] * repeats)}
            nop; addi s1, s1, -1; bnez s1, again
            li t0, 0x100000; li t1, 0x5555; sw t1, 0(t0)
            2: j 2b
            .data; .balign 64
            data: .{soc.core.xlen // 8}byte data; .zero 56
        """
        result = run(soc, assemble(text, soc.platform), max_cycles=1_000_000)
        assert result.status == 0, result.message
        return result.cycles - result.instructions

    def lost_in_40_warm_rounds(repeats):
        return lost(repeats, 80) - lost(repeats, 40)

    return (lost_in_40_warm_rounds(4) - lost_in_40_warm_rounds(2)) / 80


def documented(case, name):
    page = (Path(__file__).parents[2] / "docs" / "designs.md").read_text(encoding="utf-8")
    row = re.search(rf"^\| {re.escape(case)} \|(.*)\|$", page, re.M)
    return int(row[1].split("|")[DESIGNS.index(name)])


@pytest.mark.parametrize("name", DESIGNS)
def test_stall_cycles_are_as_documented(name):
    measured = {case: extra_cycles(design(name), text) for case, text in SNIPPETS.items()}
    assert measured == {case: documented(case, name) for case in SNIPPETS}


@pytest.mark.parametrize(
    ("case", "bubbles"),
    [
        ("ALU instruction, used at once", 0),
        ("load, used at once by an addition", 1),
        ("branch not taken", 0),
        ("taken branch or jump", 2),
    ],
)
def test_five_stage_has_the_textbook_timing(case, bubbles):
    assert extra_cycles(design("five_stage"), SNIPPETS[case]) == bubbles
