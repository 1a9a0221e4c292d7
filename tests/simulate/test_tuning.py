"""A run may move into a tuned model, which changes nothing but its speed."""

import os
from dataclasses import replace
from types import SimpleNamespace

import pytest

from coosca.simulate import build_model, run, running
from coosca.simulate.tuning import tuner
from coosca.software import build_program
from coosca.verify.isa import isa_tests

ENDLESS = """
    li t0, 0x80001000; li a2, 6364136223846793005
1:  ld a1, 0(t0); mul a1, a1, a2; addi a1, a1, 1; sd a1, 0(t0)
    j 1b
"""


class Enough(Exception):
    pass


@pytest.fixture
def tuners(monkeypatch, tmp_path):
    """The tuner of each run. No earlier test's tuning is remembered."""
    made = []

    class Watched(tuner.Tuner):
        library = misses = None

        def _take_tuned_model(self):
            super()._take_tuned_model()
            if self._note.exists():
                self.library = self._note.read_text().split(" ", 1)[1]

        def spent(self, seconds):
            if self not in made:
                made.append(self)
            super().spent(seconds)

        def finish(self):
            self.misses = self._started and self._machine.call.take_share_of_misses()
            super().finish()

    monkeypatch.setattr(tuner, "scratch_folder", lambda name: tmp_path)
    monkeypatch.setattr(running, "Tuner", Watched)
    return made


@pytest.fixture
def at_once(monkeypatch):
    monkeypatch.setattr(tuner, "FIRST_BUILD_SECONDS", 0)


def run_until(soc, program, is_enough):
    """Lock step would end the run if the hardware went wrong."""

    def look(_):
        if is_enough():
            raise Enough

    with pytest.raises(Enough):
        run(soc, program, on_retirements=look, max_cycles=10**9)


def untimed(result):
    assert result.outcome == "exit"
    return replace(result, seconds=0)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["standard", pytest.param("dual", marks=pytest.mark.campaign)])
def test_a_tuned_model_takes_the_same_cycles(name, design, tuners):
    soc = design(name)
    coremark = build_program("coremark", soc.platform, flags=["-DITERATIONS=2"])
    first, second = (run(soc, coremark, tuning=when) for when in ("afterwards", "background"))
    assert untimed(first) == untimed(second)
    assert (tuners[0].library, tuners[0].misses) == (None, 1)
    assert tuners[1].misses < 0.2

    # These do what CoreMark never did, and so go in and out of the shortcuts.
    tuned = replace(build_model(soc), library=tuners[1].library)
    tests = [test for test in isa_tests(soc.platform) if not test.skip_reason]
    for program in ["timer", *(test.build(soc.platform) for test in tests[::12])]:
        one, other = (run(soc, program, model=m, bus_delay_seed=1) for m in (tuned, None))
        assert untimed(one) == untimed(other)


@pytest.mark.slow
def test_a_long_run_is_tuned_as_it_goes(five_stage, program, tuners, at_once):
    """Its random numbers would go wrong if the change of model lost any state."""
    slices_since = []

    def is_enough():
        if tuners and tuners[0].library:
            slices_since.append(tuners[0]._machine.call.take_share_of_misses())
        return len(slices_since) == 3

    run_until(five_stage, program(five_stage, ENDLESS), is_enough)
    assert slices_since[-1] < 0.5


def test_quick_builds_follow_the_run_and_a_thorough_one_comes_once_it_fits():
    class Planned(tuner.Tuner):
        def _start_build(self, runs):
            self._build, self._building_for = runs, runs

        def close(self):
            self._build = None

    def builds_after(misses, building=None, has_best_model=False):
        machine = SimpleNamespace(call=SimpleNamespace(take_share_of_misses=lambda: misses))
        planned = Planned(machine, None, None, "background")
        planned._has_best_model = has_best_model
        if building:
            planned._start_build(building)
        planned._look()
        return planned._build

    assert [builds_after(misses) for misses in (0.9, 0.01)] == ["usual", "long"]
    assert [builds_after(misses, "long") for misses in (0.9, 0.01)] == ["usual", "long"]
    assert [builds_after(misses, "usual") for misses in (0.9, 0.01)] == ["usual", "usual"]
    assert [builds_after(misses, None, True) for misses in (0.9, 0.01)] == ["usual", None]


def test_a_run_that_ends_first_ends_the_build(five_stage, program, tuners, at_once):
    builds = set()

    def is_building():
        if tuners and tuners[0]._build:
            builds.add(tuners[0]._build)
        return builds

    run_until(five_stage, program(five_stage, ENDLESS), is_building)
    with pytest.raises(ProcessLookupError):
        os.killpg(builds.pop().pid, 0)
    assert not tuners[0]._note.exists()


def test_a_failed_build_is_told_and_the_run_goes_on(
    five_stage, program, tuners, at_once, monkeypatch, capsys
):
    monkeypatch.setattr(tuner, "take_samples", lambda machine: {"nonsense": [b"0"]})
    said = []

    def has_failed():
        said.extend(line for line in capsys.readouterr().err.splitlines() if "untuned" in line)
        return said

    run_until(five_stage, program(five_stage, ENDLESS), has_failed)
    assert "KeyError" in said[0]


def test_a_short_run_builds_nothing(five_stage, tuners, monkeypatch):
    monkeypatch.setattr(tuner, "take_samples", lambda machine: pytest.fail("It began a build."))
    assert run(five_stage, "primes").status == 0
