"""What a lab's checks.py is written with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from coosca.errors import CooscaError


class Wrong(CooscaError):
    """The student's work is at fault. Any other exception is the lab's or the machine's fault."""

    def __init__(
        self,
        message: str,
        *,
        given: object = None,
        expected: object = None,
        actual: object = None,
        look: str = "",
    ) -> None:
        rows = {"input": given, "expected": expected, "actual": actual, "to see it": look or None}
        lines = [f"  {label + ':':11}{value}" for label, value in rows.items() if value is not None]
        super().__init__("\n".join([message, *lines]))


@dataclass(frozen=True)
class Score:
    """What a check returns in order to give a share of its points, from 0 to 1."""

    share: float
    message: str


def scaled(value: float, *, nothing: float, full: float, message: str) -> Score:
    """A share that rises evenly as `value` goes from `nothing` to `full`, upwards or downwards."""
    return Score(min(1.0, max(0.0, (value - nothing) / (full - nothing))), message)


@dataclass(frozen=True)
class Check:
    name: str
    points: float
    function: Callable[[Any], Score | None]


def check(name: str, *, points: float) -> Callable[[Callable[[Any], Score | None]], Check]:
    """Marks a function of the student's `Work`. It earns its points by returning."""
    if not isinstance(points, int | float) or not 0 < points < 1e6:
        raise CooscaError(f"The check {name!r} has points={points!r}. Give a number above 0.")
    return lambda function: Check(name, points, function)
