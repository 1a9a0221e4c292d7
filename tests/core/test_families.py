"""Any member of a family replaces any other: each mix passes the same random programs."""

import pytest

from coosca import core as c
from coosca.system import Ram
from coosca.verify.random import verify_random
from tests.software.support import design

SMALL = {"size": 512, "ways": 2, "line": 16}


def changed(name, *bricks, without=()):
    soc = design(name)
    return soc.with_devices(core=soc.core.without(*without).with_bricks(*bricks))


def aliasing_buffer():
    """So small that it often predicts non-branches, and the middles of instructions."""
    return c.BranchTargetBuffer(entries=8, tag_bits=1)


MIXES = {
    "stalling_serial_static": lambda: changed(
        "five_stage", c.Stalling(), c.SerialMultiplier(), c.EarlyOutDivider(), c.StaticPredictor()
    ),
    "five_stage_predicting": lambda: changed(
        "five_stage", aliasing_buffer(), c.TwoBitCounters(entries=16), c.ReturnStack(depth=2)
    ),
    "five_stage_tournament_radix_4": lambda: changed(
        "five_stage",
        aliasing_buffer(),
        c.Tournament(entries=16, plain_entries=8),
        c.Radix4Divider(),
    ),
    "rv32_radix_4": lambda: design("five_stage", xlen=32).with_bricks(c.Radix4Divider()),
    "five_stage_rv32": lambda: design("five_stage", xlen=32),
    "five_stage_uncompressed": lambda: changed("five_stage", without=[c.Compressed]),
    "tiny_forwarding_predicting": lambda: changed(
        "tiny", c.Forwarding(), c.Atomics(), aliasing_buffer(), c.TwoBitCounters(entries=16)
    ),
    "tiny_rv64_protected": lambda: design("tiny", xlen=64).with_bricks(
        c.UserMode(), c.Pmp(entries=4)
    ),
    "standard_aliasing": lambda: changed(
        "standard",
        aliasing_buffer(),
        c.InstructionCache(size=64, ways=1, line=32),
        c.DataCache(**SMALL, replacement=c.PseudoLru()),
        c.Shifter(late=c.MemoryAccess),
        c.SerialDivider(),
    ),
    "five_stage_cached": lambda: changed(
        "five_stage", c.DataCache(**SMALL), c.InstructionCache(**SMALL), c.Aligner()
    ),
    "standard_rv32_static": lambda: design("standard", xlen=32).with_bricks(c.StaticPredictor()),
    "standard_plain_forwarding": lambda: changed("standard", c.Forwarding()),
    "standard_uncached": lambda: changed("standard", c.DirectFetch(), c.DirectData()).with_devices(
        Ram(latency=8)
    ),
    "standard_stalling_unpaged": lambda: changed(
        "standard",
        c.Stalling(),
        c.StaticPredictor(),
        c.InstructionCache(**SMALL, replacement=c.RoundRobin()),
        without=[c.Sv39, c.PageWalker, c.Pmp],
    ),
}
QUICK = ("stalling_serial_static", "five_stage_predicting")


@pytest.mark.parametrize(
    "mix", [pytest.param(mix, marks=[] if mix in QUICK else pytest.mark.slow) for mix in MIXES]
)
def test_mix_passes_random_programs(mix, tmp_path):
    report = verify_random(MIXES[mix](), instructions=80_000, output=tmp_path, shrink=False, jobs=1)
    assert report.ok, report.summary()
