"""What every kind of verification gives back."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import indent
from typing import Any, Literal

Status = Literal["passed", "failed", "skipped"]
_NAMES_SHOWN = 3
_FAILURES_EXPLAINED = 5


@dataclass(frozen=True)
class TestResult:
    __test__ = False  # pytest would collect it, by its name.

    name: str
    status: Status
    reason: str = ""
    """Why it failed or was skipped."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """More keys for its JSON, such as `cycles`."""

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "status": self.status, "reason": self.reason, **self.details}


@dataclass(frozen=True)
class Report:
    tests: Sequence[TestResult]
    extra: Mapping[str, Any] = field(default_factory=dict)
    """More keys for the JSON, such as `instructions`."""

    @property
    def passed(self) -> int:
        return len(self.having("passed"))

    @property
    def failed(self) -> int:
        return len(self.having("failed"))

    @property
    def skipped(self) -> int:
        return len(self.having("skipped"))

    @property
    def ok(self) -> bool:
        """Nothing failed, and something was checked."""
        return self.passed > 0 and not self.failed

    def having(self, status: Status) -> list[TestResult]:
        return [test for test in self.tests if test.status == status]

    def to_json(self) -> dict[str, Any]:
        counts = {"passed": self.passed, "failed": self.failed, "skipped": self.skipped}
        return {**counts, **self.extra, "tests": [test.to_json() for test in self.tests]}

    def summary(self) -> str:
        """The skips by reason, the failures, and the counts."""
        skips = defaultdict(list)
        for test in self.having("skipped"):
            skips[test.reason].append(test.name)
        lines = [f"skipped {_some(names)}: {reason}" for reason, names in skips.items()]
        for place, test in enumerate(self.having("failed")):
            first, _, rest = test.reason.partition("\n")
            lines.append(f"FAILED {test.name}: {first}")
            if rest and place < _FAILURES_EXPLAINED:
                lines.append(indent(rest, "    "))
        counts = f"{self.passed} passed, {self.failed} failed, {self.skipped} skipped"
        return "\n".join([*lines, counts])


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more
