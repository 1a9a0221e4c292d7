import json

import pytest
from amaranth import Signal

from coosca import core as c
from coosca.errors import CooscaError
from coosca.system import Device
from coosca.verify.formal import verify_formal
from coosca.verify.formal.bench import Bench
from coosca.verify.formal.proofs import judge
from coosca.verify.formal.retirement import bound_for, without_caches
from coosca.verify.formal.sby import solve
from coosca.verify.mutation import Fault, injected
from tests.software.support import coosca, design
from tests.verify.mutation_faults import FAULTS

slow = pytest.mark.slow
NAMED = {fault.name: fault for fault in FAULTS}


def fault(module, right, wrong):
    return Fault(right, "", module, right, wrong)


def prove(soc, name, folder):
    (test,) = verify_formal(soc, only=[name], output=folder, jobs=1).tests
    return test


@pytest.mark.parametrize(
    ("name", "proof"),
    [
        ("standard", "pipeline"),
        ("five_stage", "compressed"),
        ("tiny", "compressed"),
        ("virt", "compressed"),
        ("tiny", "bus-finisher"),
        pytest.param("five_stage", "pc", marks=slow),
        pytest.param("five_stage", "registers", marks=slow),
        pytest.param("standard", "registers", marks=pytest.mark.campaign),
    ],
)
def test_proof_holds(name, proof, tmp_path):
    test = prove(design(name), proof, tmp_path)
    assert test.status == "passed", test.reason
    assert test.details["claims"]
    assert test.details["covers"]
    assert not list(tmp_path.iterdir())


def seeded(proof, broken, claim, *marks):
    return pytest.param(proof, broken, claim, marks=marks, id=f"{proof}: {claim}")


@pytest.mark.parametrize(
    ("proof", "broken", "claim"),
    [
        seeded("pipeline", NAMED["a stalled instruction survives a flush"], "successor"),
        seeded("pipeline", fault("pipeline.stage", "~self.stalled & way_clear", "0"), "left alone"),
        seeded("compressed", NAMED["compressed immediates are not sign-extended"], "expands"),
        seeded("bus-core", NAMED["a byte store writes a halfword"], "the mask", slow),
        seeded(
            "bus-interconnect",
            fault("bus.arbiter", "oldest == index", "index == 0"),
            "response",
            slow,
        ),
        seeded("registers", NAMED["a load's user does not wait"], "last value written", slow),
        seeded("pc", NAMED["bge compares without signs"], "the pc that follows", slow),
    ],
)
def test_proof_finds_a_seeded_fault(proof, broken, claim, tmp_path):
    with injected([broken]):
        test = prove(design(), proof, tmp_path)
    assert test.status == "failed"
    assert claim in test.reason
    assert b"$enddefinitions" in (tmp_path / f"formal-{proof}.vcd").read_bytes()


class Stutter(Device):
    """Answers twice."""

    base = 0x2000_0000

    def serve(self, m):
        taken = Signal()
        m.d.comb += self.bus.ready.eq(1)
        m.d.sync += [taken.eq(self.bus.valid), self.bus.done.eq(self.bus.valid | taken)]


class Hasty(Device):
    """Answers in the cycle of the request."""

    base = 0x2000_0000

    def serve(self, m):
        m.d.comb += [self.bus.ready.eq(1), self.bus.done.eq(self.bus.valid)]


def test_a_users_device_is_proved_and_no_wave_is_overwritten(tmp_path):
    (tmp_path / "formal-bus-stutter.vcd").write_text("mine")
    test = prove(design("tiny").with_devices(Stutter()), "bus-stutter", tmp_path)
    assert test.details["broken"] == [
        "stutter: each response answers a request of an earlier cycle"
    ]
    assert test.details["wave"] == str(tmp_path / "formal-bus-stutter.1.vcd")
    assert (tmp_path / "formal-bus-stutter.vcd").read_text() == "mine"


def test_a_response_within_the_cycle_fails(tmp_path):
    test = prove(design("tiny").with_devices(Hasty()), "bus-hasty", tmp_path)
    assert test.status == "failed"
    assert "a response on this cycle's request" in test.reason


def test_a_vacuous_proof_fails(tmp_path):
    bench = Bench(bound=4)
    asked = bench.free("asked")
    bench.assume("nobody asks", ~asked)
    bench.claim("nothing is answered", ~bench.past(asked))
    bench.cover("an answer", bench.past(asked))
    bench.cover("silence", ~bench.past(asked))
    problem = bench.problem()
    test = judge("silence", problem, solve(problem, seconds=600), tmp_path)
    assert test.status == "failed"
    assert test.reason.endswith("this cannot happen: an answer")


def test_a_design_without_an_expander_skips_that_proof(tmp_path):
    soc = design()
    test = prove(soc.with_devices(core=soc.core.without(c.Compressed)), "compressed", tmp_path)
    assert (test.status, test.reason) == ("skipped", "the design has no Compressed brick")


def test_rv32_has_compressed_forms_for_singles(tmp_path):
    test = prove(design("virt", xlen=32, sv39=False), "compressed", tmp_path)
    assert test.status == "passed", test.reason
    assert all(f"c.f{name}" in str(test.details) for name in ("lw", "sw", "lwsp", "swsp"))


def test_bounds_are_twice_the_depth_plus_four():
    bounds = [bound_for(design(name).core) for name in ("tiny", "five_stage", "standard")]
    assert bounds == [10, 14, 16]


def test_leaving_out_the_caches_keeps_the_rest():
    core = without_caches(design("standard").core)
    assert core.find(c.DirectData) and core.find(c.BranchTargetBuffer) and core.find(c.Aligner)
    assert not core.find(c.DataCache) and not core.find(c.Sv39)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": ["pipline"]}, "Did you mean pipeline"),
        ({"bound": 13}, "at least 14 cycles"),
        ({"seconds": 0}, "at least 1 second"),
        ({"output": __file__}, "is a file"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(CooscaError, match=message):
        verify_formal(design(), **options)


def test_command_line(tmp_path):
    words = "verify", "formal", "pipeline", "--design", "tiny", "--json", "result.json"
    status, output, _ = coosca(*words, cwd=tmp_path)
    assert (status, output) == (0, "1 passed, 0 failed, 0 skipped\n")
    assert json.loads((tmp_path / "result.json").read_text())["tests"][0]["bound"] is None
