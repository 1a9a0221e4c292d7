"""The design with two lanes, and the data cache that does not block."""

import re

import pytest

from coosca.measure.bench import bench
from coosca.simulate import load_design, run
from coosca.simulate.viewer import html_page, konata_log, record
from coosca.simulate.viewer.dependencies import Forward, dependencies
from coosca.software import assemble
from coosca.verify import verify_isa
from coosca.verify.formal import verify_formal
from coosca.verify.random import verify_random
from tests.software.support import design

slow, campaign = pytest.mark.slow, pytest.mark.campaign
SMALL = {"cache_size": 256, "cache_ways": 2, "cache_line": 16, "tlb_entries": 2}
COREMARK_CYCLES = 549_000
PAIRS = """.globl _start
.option norvc
_start:
    auipc s1, 0x10; li s0, 40
loop:
    addi t0, t0, 1; ld t1, 0(s1)
    sd t0, 64(s1); addi s0, s0, -1
    add t2, t0, t0; bnez s0, loop
    li t0, 0x100000; li t1, 0x5555; sw t1, 0(t0); j ."""


@pytest.fixture(scope="module")
def dual():
    return design("dual", fpu=False)


def timed_cycles(soc, program):
    result = run(soc, program)
    assert result.exit_code == 0
    return int(re.search(rb"cycles (\d+)", result.output)[1])


@slow
def test_coremark_is_no_slower(dual):
    (score,) = bench(dual, ["coremark"], flags=["-DITERATIONS=2"])
    assert 0.98 * COREMARK_CYCLES < score.cycles <= COREMARK_CYCLES


@slow
@pytest.mark.parametrize("program", ["long_copy", "long_sum"])
def test_memory_is_twice_as_fast_as_on_standard(dual, program):
    assert 2 * timed_cycles(dual, program) < timed_cycles(design("standard"), program)


@pytest.mark.parametrize(
    ("name", "options", "instructions"),
    [
        pytest.param("dual", {"fpu": False}, 1_500_000, marks=slow),
        pytest.param("dual", {**SMALL, "memory_latency": 3}, 5_000_000, marks=campaign),
        pytest.param(
            "standard",
            {**SMALL, "xlen": 32, "non_blocking": True, "instruction_prefetch": True},
            5_000_000,
            marks=campaign,
        ),
    ],
)
def test_random_programs_pass_with_every_kind_of_pair(name, options, instructions, tmp_path):
    soc = design(name, **options)
    report = verify_random(soc, instructions=instructions, output=tmp_path, shrink=False)
    assert report.ok, report.summary()
    pairs = report.extra["coverage"]["pairs"]
    assert len(pairs) >= 17 * (name == "dual") and [p for p in pairs if not p["count"]] == []


@slow
def test_the_viewer_follows_both_lanes(dual):
    program = assemble(PAIRS, dual.platform)
    recording, result = record(dual, program), run(dual, program)
    retired = [each for each in recording.journeys if each.fate == "retired"]
    assert len(retired) == result.instructions
    turn = [n for n, each in enumerate(retired) if each.pc == program.symbols["loop"]][-3]
    six = retired[turn : turn + 6]
    assert [each.pc - six[0].pc for each in six] == [0, 4, 8, 12, 16, 20]
    assert [each.lane for each in six] == [1, 0, 0, 1, 1, 0]
    assert [each.end - six[0].end for each in six] == [0, 0, 1, 1, 2, 2]
    assert all(sorted(each.spans) == list(range(6)) for each in six)
    journeys = recording.journeys
    forwards = {
        (journeys[link.producer], journeys[link.consumer])
        for link in dependencies(recording)
        if isinstance(link, Forward)
    }
    assert {(six[0], six[2]), (six[0], six[4]), (six[3], six[5])} <= forwards
    assert '"widths":[1,2,2,2,2,2]' in html_page(recording) and "Kanata" in konata_log(recording)


@slow
def test_the_profile_says_why_the_second_lane_was_empty(dual):
    result = run(dual, "primes", profile=True)
    alone = {name: n for name, n in result.counters.items() if name.startswith("pairing.alone")}
    assert len(alone) == 5 and alone["pairing.alone_as_the_next_depends_on_it"] > 0
    assert 2 * result.counters["pairing.pair"] + sum(alone.values()) == pytest.approx(
        result.instructions, abs=10
    )


@slow
def test_skipping_hands_over_to_both_lanes(dual):
    whole = run(dual, "hello")
    for skip in (101, 302):
        result = run(dual, "hello", skip=skip)
        assert (result.exit_code, result.output) == (0, whole.output)
        assert result.instructions == whole.instructions - skip


@slow
def test_the_pipeline_proof_holds_for_two_lanes(dual, tmp_path):
    (test,) = verify_formal(dual, only=["pipeline"], output=tmp_path).tests
    assert test.reason == "holds for all time"
    assert "a redirect spares the older of a pair" in test.details["covers"]


@campaign
def test_the_isa_tests_pass():
    assert verify_isa(design("dual")).ok


@campaign
@pytest.mark.parametrize("example", ["popcount", "crc", "alarm"])
def test_a_users_parts_work_unchanged(dual, example):
    theirs = load_design(example)
    bricks = [b for b in theirs.core.bricks if not type(b).__module__.startswith("coosca.")]
    devices = [d for d in theirs.devices if not type(d).__module__.startswith("coosca.")]
    assert bricks or devices
    assert run(dual.with_bricks(*bricks).with_devices(*devices), example).exit_code == 0
