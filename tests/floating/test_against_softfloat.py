"""Each unit's results and flags against Berkeley SoftFloat's, in every rounding mode."""

import numpy as np
import pytest

from coosca.isa import floating
from tests.floating.bench import bench
from tests.floating.judge import expected
from tests.floating.operands import operands

UNITS = ["FloatMultiplyAdd", "FloatDivider", "FloatToInteger", "FloatComparer", "FloatMover"]
_BATCH = 100_000


def check(unit, total, hardware):
    """Shares at least `total` operands out among the unit's instructions and rounding modes."""
    xlen, flen, random = hardware.xlen, hardware.flen, np.random.default_rng(total)
    jobs = [
        (instruction, mode)
        for instruction, brick in hardware.instructions.items()
        if type(brick).__name__ == unit
        for mode in range(5 if floating.has_rounding_mode(instruction) else 1)
    ]
    share, raised = -(-total // len(jobs)), 0
    for instruction, mode in jobs:
        for done in range(0, share, _BATCH):
            rows = operands(instruction, min(_BATCH, share - done), random, xlen, flen)
            ours, _ = hardware.run(instruction.encode(rd=1) | mode << 12, rows)
            theirs = np.array(expected(instruction, mode, rows, xlen, flen), np.uint64)
            if "frd" in instruction.destinations:
                theirs[:, 0] &= np.uint64((1 << flen) - 1)
            for row in np.flatnonzero((ours != theirs).any(axis=1))[:1]:
                shown = [" ".join(map(hex, each[row].tolist())) for each in (rows, ours, theirs)]
                pytest.fail(
                    "{} in mode {} of {} gives {}, not {}".format(instruction, mode, *shown)
                )
            raised |= int(np.bitwise_or.reduce(theirs[:, 1]))
    possible = dict(zip(UNITS, (0b10111, 0b11111, 0b10001, 0b10000, 0), strict=True))
    assert raised == possible[unit]


@pytest.mark.parametrize("unit", UNITS)
def test_a_sample(unit):
    check(unit, 150_000 if unit == "FloatMultiplyAdd" else 30_000, bench())


@pytest.mark.slow
@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize(("xlen", "bits_per_cycle"), [(32, 1), (64, 3)])
def test_a_sample_with_singles_alone(unit, xlen, bits_per_cycle):
    check(unit, 100_000, bench(xlen, False, bits_per_cycle))


@pytest.mark.campaign
@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize(("xlen", "double"), [(64, True), (32, False)])
def test_ten_million(unit, xlen, double):
    check(unit, 10_000_000, bench(xlen, double))


def test_a_fused_multiply_add_starts_in_every_cycle():
    instruction = floating.FMADD[1]
    rows = operands(instruction, 1000, np.random.default_rng(0), 64, 64)
    assert bench().run(instruction.encode(), rows)[1] == 1000 + 3
