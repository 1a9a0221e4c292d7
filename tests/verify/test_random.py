import json
import shlex
from pathlib import Path

import numpy as np
import pytest

from coosca import core as c
from coosca.errors import CooscaError
from coosca.simulate import Retirement, run
from coosca.software import assemble
from coosca.system import Ram
from coosca.verify.random import generate, verify_random
from coosca.verify.random.coverage import Coverage, possible_hazards
from coosca.verify.random.program import Group, RandomProgram
from coosca.verify.random.shrink import shrink
from coosca.verify.random.spike import compare_log
from coosca.verify.random.trial import Trial
from tests.software.support import coosca, design

FAULTY = Path(__file__).with_name("faulty.py")
SMALL = {"cache_size": 256, "cache_ways": 2, "cache_line": 16, "tlb_entries": 2}
EVERYTHING = {**SMALL, "accessed_dirty": True, "bitmanip": True, "memory_latency": 3}


def without(name, *kinds):
    return design(name).with_devices(core=design(name).core.without(*kinds))


def records_of(text, soc):
    batches = []
    program = assemble(f".option norvc\n.globl _start\n_start:\n{text}", soc.platform)
    run(soc, program, simulator="reference", max_cycles=40, on_retirements=batches.append)
    return np.frombuffer(b"".join(batches), dtype=np.dtype(Retirement))


def coverage_on_reference(soc, programs):
    total = Coverage()
    for seed in range(programs):
        verdict = Trial(soc, "reference").judge(generate(soc, seed))
        assert not verdict.failure
        total.add(verdict.coverage)
    return total


@pytest.mark.parametrize("name", ["five_stage", "tiny", "standard", "virt"])
def test_shipped_design_passes(name, tmp_path):
    report = verify_random(design(name), instructions=100_000, output=tmp_path, jobs=1)
    assert report.ok, report.summary()
    assert report.extra["instructions"] >= 100_000
    assert report.extra["distinct"] > report.extra["instructions"] / 10
    assert not list(tmp_path.iterdir())


def test_the_seed_alone_decides_a_program():
    texts = [generate(design("standard"), seed, lines=500).text() for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]


def test_programs_reach_every_mode_and_trap_and_nearly_every_hazard():
    soc = design("standard", **EVERYTHING)
    total = coverage_on_reference(soc, 30)
    assert set(total.modes) == {"machine", "supervisor", "user"}
    assert len(total.traps) == 19  # Every cause but the misaligned fetch, and 6 interrupts.
    assert len(total.hazards) > 0.97 * len(possible_hazards(soc.platform.hart))


@pytest.mark.parametrize(
    "soc",
    [
        lambda: without("five_stage", c.Compressed),
        lambda: without("five_stage", c.Atomics, c.Counters, c.SerialDivider),
        lambda: design("standard", supervisor=False, sv39=False),
        lambda: design("standard", sv39=False, pmp_entries=0),
        lambda: design("edge"),
        lambda: design("tiny").with_devices(Ram(32 << 10)),
    ],
)
def test_programs_fit_other_designs(soc):
    assert coverage_on_reference(soc(), 2).instructions > 2000


def test_coverage_counts_the_nearest_writer_and_leaves_out_handlers():
    soc = design()
    text = """
        li a5, 1; add a5, a5, a5; j 1f
        .org 0x1000
        1: auipc a0, 0; lw a1, 0(a0); mul a1, a1, a0; nop; 2: bnez a1, 2b
    """
    coverage = Coverage.of(records_of(text, soc), soc.platform.hart)
    assert coverage.distinct == 5
    assert coverage.hazards == {
        ("alu", "load", 1): 1,
        ("load", "multiply", 1): 1,
        ("alu", "multiply", 2): 1,
        **{("multiply", "branch", distance): 1 for distance in (2, 3, 4)},
    }


def test_shrinking_keeps_only_what_the_failure_needs():
    inner = Group("enter", ("x", "needed", "y"), "leave", encloses=True)
    body = ("a", Group("loop", ("b", inner, "c"), "again"), "d", "also")
    program = RandomProgram("", {"one": (0, "kept"), "two": (8, "spare")}, 1, body, "")
    small = shrink(program, lambda p: {"needed", "also", "kept"} <= set(p.text().split()))
    assert small.body == (Group("enter", ("needed",), "leave", encloses=True), "also")
    assert list(small.supports) == ["one"]


@pytest.mark.slow
def test_a_fault_is_shrunk_to_a_short_file_that_run_replays(tmp_path):
    folder = tmp_path / "失败 here"
    folder.mkdir()
    (folder / "random-1-0.S").write_text("mine")
    words = "verify", "random", "--design", FAULTY, "--jobs", 1, "--instructions", "50000"
    status, output, _ = coosca(*words, "-o", folder, "--json", tmp_path / "result.json")
    result = json.loads((tmp_path / "result.json").read_text())
    assert (status, result["failed"]) == (1, 1), output
    failure = result["tests"][-1]
    assert "sra" in failure["reason"] and "LogicalShifter" in failure["reason"]
    assert len(Path(failure["file"]).read_text().splitlines()) < 40
    assert (folder / "random-1-0.S").read_text() == "mine"
    assert coosca(*shlex.split(failure["replay"])[1:])[0] == 126
    assert coosca("run", failure["file"], "--design", "tiny")[0] == 0


@pytest.mark.slow
def test_custom_instructions_are_in_the_mix(tmp_path):
    report = verify_random(design(FAULTY, custom=True), output=tmp_path, shrink=False, jobs=1)
    assert "average" in report.having("failed")[0].reason


LOG = [
    "core   0: 3 0x0000000000001000 (0x00000297) x5  0x0000000000001000",
    "core   0: 3 0x0000000080000000 (0x00000517) x10 0x0000000080000000",
    "core   0: 3 0x0000000080000004 (0x04a51023) mem 0x0000000080000040 0x0000",
    "core   0: 3 0x0000000080000008 (0x34051073) c832_mscratch 0x0000000080000000",
]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("x10 0x00", "x10 0x10"),
        ("x10", "x11"),
        (" 0x0000\n", " 0x0001\n"),
        ("80000040", "80000044"),
        ("3 0x0000000080000004", "1 0x0000000080000004"),
        ("mscratch 0x00", "mscratch 0x01"),
        (LOG[-1], ""),
    ],
)
def test_any_difference_from_spikes_log_is_found(old, new):
    soc = design()
    records = records_of("auipc a0, 0; sh a0, 64(a0); csrw mscratch, a0; j .", soc)
    records = records[records["pc"] < 0x8000_000C]
    log = "\n".join(LOG).replace(old, new).splitlines()
    comparison = compare_log(log, records, soc.platform.hart, 0x8000_0000)
    assert bool(comparison.difference) == bool(old)
    assert (comparison.agreed == len(records)) == (not old)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"instructions": 0}, "at least 1"),
        ({"against": "spkie"}, "Did you mean spike"),
        ({"simulator": "reference"}, "with itself"),
        ({"output": __file__}, "is a file"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(CooscaError, match=message):
        verify_random(design(), **options)


def test_too_little_ram():
    with pytest.raises(CooscaError, match="need 32 KiB of RAM"):
        verify_random(design().with_devices(Ram(8 << 10)))


@pytest.mark.slow
@pytest.mark.parametrize("against", ["reference", "spike"])
def test_small_caches_and_every_option(against, tmp_path):
    soc = design("standard", **EVERYTHING)
    report = verify_random(soc, instructions=400_000, against=against, output=tmp_path)
    assert report.ok, report.summary()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tiny", "standard", "virt"])
def test_the_reference_agrees_with_spike(name, tmp_path):
    options = {"against": "spike", "simulator": "reference", "output": tmp_path}
    report = verify_random(design(name), instructions=500_000, **options)
    assert report.ok, report.summary()
