"""Running a lab's checks on one student's files."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from coosca.errors import CooscaError
from coosca.sandbox import JobFailed, Sandbox
from coosca.system.advice import advice_on
from coosca.teach.checks import Check, Score, Wrong
from coosca.teach.lab import Lab
from coosca.teach.waves import remove_wave
from coosca.teach.withheld import near_copies, stubbed_sources, withheld_classes
from coosca.teach.work import Work

_LONGEST_MESSAGE = 4000
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Mark:
    name: str
    score: float
    max_score: float
    message: str = ""
    hidden: bool = False
    measure: float | None = None
    lower_is_better: bool = False
    remarks: str = ""
    """What the student's code printed, and advice on slips in it."""

    @property
    def status(self) -> str:
        return "passed" if self.score == self.max_score else "failed"


@dataclass(frozen=True)
class Marks:
    tests: Sequence[Mark]
    flags: Sequence[str] = field(default_factory=list)
    """What a teacher should look at. It does not change the score."""
    problem: str = ""
    """Why no check could run."""
    notes: Sequence[str] = ()
    """Which files were marked, where there was a choice. The student sees these too."""

    @property
    def score(self) -> float:
        return round(sum(mark.score for mark in self.tests), 2)

    @property
    def max_score(self) -> float:
        return round(sum(mark.max_score for mark in self.tests), 2)

    def to_json(self) -> dict[str, Any]:
        return {
            "score": self.score,
            "max_score": self.max_score,
            "tests": [asdict(mark) | {"status": mark.status} for mark in self.tests],
            "flags": list(self.flags),
            "problem": self.problem,
            "notes": list(self.notes),
        }

    @classmethod
    def from_json(cls, plain: Mapping[str, Any]) -> "Marks":
        tests = [{k: v for k, v in test.items() if k != "status"} for test in plain["tests"]]
        notes = tuple(plain.get("notes", ()))
        return cls([Mark(**test) for test in tests], plain["flags"], plain["problem"], notes)

    def noting(self, notes: Sequence[str]) -> "Marks":
        return replace(self, notes=tuple(map(printable, notes)))


def grading_sandbox(lab: Lab, bubblewrap: Path | None, private: Sequence[Path] = ()) -> Sandbox:
    classes = withheld_classes(lab.withhold, lab.withhold_members_of)
    return Sandbox(bubblewrap, lab.limits, [lab.folder, *private], stubbed_sources(classes))


def mark_files(
    lab: Lab,
    files: Mapping[str, bytes],
    sandbox: Sandbox,
    *,
    hidden: bool = False,
    waves: Path | None = None,
    on_mark: Callable[[Mark], object] = lambda mark: None,
) -> Marks:
    work, marks = Work(lab, files, sandbox, waves), list[Mark]()
    for check, is_hidden in lab.checks(hidden=hidden):
        if waves:
            remove_wave(waves, check.name)
        score = _run(check, work, marks)
        # What a hidden check's run prints would give its inputs away.
        remarks = [] if is_hidden else work.printout.take(sandbox)
        if score.share < 1 and not is_hidden and all(m.status == "passed" for m in marks):
            remarks += _advice(files, sandbox)
        points = round(score.share * check.points, 2)
        message = printable(score.message[:_LONGEST_MESSAGE])
        more = score.measure, score.lower_is_better, printable("\n".join(remarks))
        marks.append(Mark(check.name, points, check.points, message, is_hidden, *more))
        on_mark(marks[-1])
    classes = withheld_classes(lab.withhold, lab.withhold_members_of)
    skeleton = [path.read_bytes() for path in (lab.folder / "skeleton").glob("*.py")]
    return Marks(marks, [printable(flag) for flag in near_copies(files, classes, skeleton)])


def no_marks(lab: Lab, problem: str) -> Marks:
    problem = printable(problem)
    checks = lab.checks(hidden=True)
    return Marks([Mark(c.name, 0, c.points, problem, hidden) for c, hidden in checks], [], problem)


def printable(text: str) -> str:
    """Without the characters that steer a terminal, or that XML cannot hold."""
    return _UNPRINTABLE.sub("\ufffd", text)


def _advice(files: Mapping[str, bytes], sandbox: Sandbox) -> list[str]:
    """Even reading Python can exhaust a process, so this too is done in a sandbox."""
    if not (sources := {name: text for name, text in files.items() if name.endswith(".py")}):
        return []
    try:
        found = sandbox.call(partial(advice_on, sources), doing="Reading your files")
    except JobFailed:
        return []
    return [f"Advice: {line[:_LONGEST_MESSAGE]}" for line in found]


def _run(check: Check, work: Work, earlier: Sequence[Mark]) -> Score:
    needed = [each.name for each in check.needs]
    if unmet := [mark.name for mark in earlier if mark.name in needed and not mark.score]:
        return Score(0, f'This is tried once "{unmet[0]}" earns points.')
    work.check_name = check.name
    try:
        with work.lab.locating_errors():
            score = check.function(work)
    except Wrong as error:
        return Score(0, str(error))
    if score is None:
        return Score(1, "")
    if not isinstance(score, Score) or not 0 <= score.share <= 1:
        raise CooscaError(
            f"The check {check.name!r} returned {score!r}. A check returns nothing or a Score "
            "from 0 to 1, or raises Wrong."
        )
    return score
