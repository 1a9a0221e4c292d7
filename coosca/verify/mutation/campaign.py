"""Switches on one fault or mutant after another, and runs checks until one catches it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from coosca.errors import CooscaError
from coosca.netlist.mutants import Mutant
from coosca.simulate import Result
from coosca.software import Program
from coosca.system import SoC
from coosca.tools import progress, working
from coosca.verify.mutation.checks import Check, checks_for, complaint
from coosca.verify.mutation.equivalence import compare_with_healthy
from coosca.verify.mutation.injection import Fault
from coosca.verify.mutation.model import (
    HEALTHY,
    SwitchedModel,
    model_with_faults,
    model_with_mutants,
)
from coosca.verify.report import Report, Status, TestResult

DEFAULT_MUTANTS = 50
MOST_MUTANTS = 2000


def verify_mutation(
    soc: SoC,
    *,
    faults: Sequence[Fault] = (),
    mutants: int = DEFAULT_MUTANTS,
    seed: int = 1,
    programs: Sequence[Program] = (),
    harmless: Mapping[str, str] | None = None,
) -> Report:
    """A test passes when a check catches its fault or mutant. `programs` are more checks.

    `harmless` gives, by a mutant's key, the reason why it may survive.
    """
    soc.core.of_bricks("`verify mutation`")
    if not 0 <= mutants <= MOST_MUTANTS:
        raise CooscaError(f"--mutants is {mutants}; it must be 0 to {MOST_MUTANTS}.")
    if not faults and not mutants:
        raise CooscaError("There is nothing to try: no faults, and no mutants. Add --mutants N.")
    with working("Building the checks"):
        judge = _Judge(soc, list(checks_for(soc, programs)))
    tests = judge.try_all(model_with_faults(soc, faults), "faults") if faults else []
    if mutants:
        switched = model_with_mutants(soc, mutants, seed)
        tried = dict(zip(switched.changes, judge.try_all(switched, "mutants"), strict=True))
        survivors = [each for each, test in tried.items() if test.status == "failed"]
        harmless = harmless or {}
        unexplained = [each for each in survivors if tried[each].details["key"] not in harmless]
        findings = compare_with_healthy(soc, unexplained, mutants, seed)
        for mutant in survivors:
            tried[mutant] = _reconsider(tried[mutant], findings.get(mutant), harmless)
        tests += tried.values()
    outcomes = {
        f"{kind}s": Counter(t.details["outcome"] for t in tests if t.details["kind"] == kind)
        for kind in ("fault", "mutant")
    }
    return Report(tests, {"seed": seed, **outcomes})


def _reconsider(test: TestResult, finding: str | None, harmless: Mapping[str, str]) -> TestResult:
    """What the solver's finding, or a written argument, makes of a mutant that survived."""

    def become(status: Status, outcome: str, reason: str) -> TestResult:
        return TestResult(test.name, status, reason, {**test.details, "outcome": outcome})

    if finding == "equivalent":
        return become("skipped", "equivalent", "proved to change nothing visible")
    if finding == "breaks a bus rule":
        return become("passed", "formal", "the proof of the bus rules")
    if argument := harmless.get(test.details["key"]):
        return become("skipped", "argued", argument)
    return test


@dataclass
class _Judge:
    soc: SoC
    checks: list[Check]
    healthy: dict[int, Result] = field(default_factory=dict)

    def try_all(self, switched: SwitchedModel, what: str) -> list[TestResult]:
        tests = []
        with progress(f"Trying {len(switched.changes)} {what}", len(switched.changes)) as advance:
            for number, change in enumerate(switched.changes, 1):
                tests.append(self._try(switched, number, change))
                advance()
        return tests

    def _try(self, switched: SwitchedModel, number: int, change: Fault | Mutant) -> TestResult:
        details = {"kind": "fault"}
        if isinstance(change, Mutant):
            details = {"kind": "mutant", "key": change.key, "code": change.code}
        slower = None
        for place, check in enumerate(self.checks):
            healthy = self._healthy(switched, place)
            with switched.switched_to(number) as model:
                try:
                    result = check.run(self.soc, model, healthy)
                    how = complaint(result)
                except CooscaError as error:  # such as a core that will not halt for the host
                    how = str(error)
            if how:
                details |= {"outcome": check.kind, "check": check.name}
                return TestResult(change.name, "passed", f"{check.name}, by {how}", details)
            if (result.cycles, result.counters) != (healthy.cycles, healthy.counters):
                slower = slower or check.name

        if slower and isinstance(change, Mutant):
            reason = f"{slower}, by its cycles or event counts alone"
            details |= {"outcome": "timing", "check": slower}
            return TestResult(change.name, "passed", reason, details)
        reason = "no check catches it" + (f"\n{details['code']}" if "code" in details else "")
        return TestResult(change.name, "failed", reason, details | {"outcome": "survived"})

    def _healthy(self, switched: SwitchedModel, place: int) -> Result:
        """A check that fails anyway would seem to catch everything."""
        if place not in self.healthy:
            check = self.checks[place]
            with switched.switched_to(HEALTHY) as model:
                result = self.healthy[place] = check.run(self.soc, model)
            if complaint(result):
                why = result.message or f"It exits with {result.exit_code}."
                raise CooscaError(f"{check.name} fails with nothing injected. Mend that.\n{why}")
        return self.healthy[place]
