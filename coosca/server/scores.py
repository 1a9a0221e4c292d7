"""From checks, questions and lateness to a total; the gradebook; the leaderboard."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import StringIO
from typing import Any

from coosca.errors import CooscaError
from coosca.server.filters import when
from coosca.server.hand_ins import Terms
from coosca.server.models import Assignment, Submission, User, Workspace
from coosca.teach.grading.gradebook import cell
from coosca.teach.grading.roster import Student
from coosca.teach.grading.uploads import Upload, upload_for


@dataclass(frozen=True)
class Standing:
    """Where one student stands in one lab."""

    user: User
    assignment: Assignment
    workspace: Workspace | None

    @property
    def submission(self) -> Submission | None:
        return self.workspace and self.workspace.counted

    @property
    def terms(self) -> Terms:
        return Terms(self.assignment, self.workspace and self.workspace.extension)

    @property
    def status(self) -> str:
        if not (submission := self.submission):
            return "missing"
        if submission.score is None:
            return "not graded" if submission.error else "waiting"
        return "graded"

    @property
    def days_late(self) -> int:
        return self.terms.days_late(self.submission.arrived_at) if self.submission else 0

    @property
    def penalty(self) -> float:
        return self.terms.penalty(self.submission.arrived_at) if self.submission else 0

    @property
    def question_score(self) -> float | None:
        return self.workspace and self.workspace.question_score

    @property
    def lacks_questions(self) -> bool:
        is_asked = self.submission and self.assignment.question_points
        return bool(is_asked and self.question_score is None)

    @property
    def total(self) -> float | None:
        """None while the checks have given no score: the grader's trouble is never a zero."""
        checks = self.submission.score if self.submission else 0
        if checks is None:
            return None
        return float(round((checks + (self.question_score or 0)) * (1 - self.penalty / 100), 2))

    @property
    def out_of(self) -> float:
        points = sum(check["max_score"] for check in self.assignment.checks)
        return float(round(points + self.assignment.question_points, 2))


def students() -> Any:
    return User.objects.filter(role=User.STUDENT, is_active=True).order_by("username")


def class_work(assignment: Assignment) -> Any:
    """The staff may try a lab too, but their work is no part of the class's."""
    mine = Workspace.objects.filter(assignment=assignment)
    return mine.filter(user__role=User.STUDENT, user__is_active=True)


def standings(assignment: Assignment, users: Sequence[User]) -> list[Standing]:
    work = class_work(assignment).select_related("counted").defer("files")
    if len(users) < 500:  # SQLite limits a query's parameters.
        work = work.filter(user__in=users)
    found = {each.user_id: each for each in work}
    return [Standing(user, assignment, found.get(user.pk)) for user in users]


def gradebook(assignment: Assignment) -> bytes:
    return table(_gradebook_rows(assignment))


def upload(assignment: Assignment, roster: Sequence[Student]) -> Upload:
    """The totals, for the system that exported `roster`. That need not be the list from which the
    students were enrolled, so a student is also known by their email address."""
    everyone = standings(assignment, list(students()))
    addresses = Counter(each.user.email.lower() for each in everyone if each.user.email)
    by_email = {e.user.email.lower(): e for e in everyone if addresses[e.user.email.lower()] == 1}
    by_id = {each.user.roster_id: each for each in everyone}
    found = {s.id: by_email.get(s.email.lower()) or by_id.get(s.id) for s in roster}
    totals = {key: each.total for key, each in found.items() if each and each.total is not None}
    exported = {each.user.pk for each in found.values() if each}
    if lost := [e.user for e in everyone if e.submission and e.user.pk not in exported]:
        raise CooscaError(
            f"That class list lacks {', '.join(map(str, lost[:5]))}, who handed in work. It must "
            "have each student's id or email address as the page People has it."
        )
    out_of = Standing(User(), assignment, None).out_of
    return upload_for(roster, totals, title=assignment.title, out_of=out_of)


def class_gradebook() -> bytes:
    users, labs = list(students()), list(Assignment.objects.order_by("pk"))
    columns = [[each.total for each in standings(lab, users)] for lab in labs]
    rows = ([u.roster_id, u.name, u.email, *rest] for u, *rest in zip(users, *columns, strict=True))
    return table([["id", "student", "email", *(lab.slug for lab in labs)], *rows])


def table(rows: Iterable[Sequence[str | float | None]]) -> bytes:
    csv.writer(text := StringIO()).writerows(map(cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")  # Excel needs the BOM.


def _gradebook_rows(assignment: Assignment) -> Iterator[list[Any]]:
    names = [check["name"] for check in assignment.checks]
    yield [
        *("id", "student", "email", "status", "score", "max_score", "checks", "questions"),
        *("days_late", "penalty_percent", "handed_in", "receipt", *names, "comment", "notes"),
    ]
    for each in standings(assignment, list(students())):
        user, submission = each.user, each.submission
        marks = (submission and submission.marks) or {}
        points = {test["name"]: test["score"] for test in marks.get("tests", ())}
        notes = [*marks.get("flags", ()), *marks.get("notes", ()), marks.get("problem")]
        notes.append(submission and submission.error)
        notes.append(each.lacks_questions and "The questions are not marked yet.")
        yield [
            *(user.roster_id, user.name, user.email, each.status, each.total, each.out_of),
            *(submission and submission.score, each.question_score, each.days_late, each.penalty),
            submission and when(submission.arrived_at, assignment, "%Y-%m-%d %H:%M:%S"),
            submission and submission.receipt,
            *map(points.get, names),
            each.workspace and each.workspace.comment,
            " ".join(filter(None, notes)),
        ]


def public(marks: Mapping[str, Any]) -> dict[str, Any]:
    """All that a student may see of some marks. Hidden checks and the flags for staff are gone."""
    tests = [test for test in marks["tests"] if not test["hidden"]]
    score, out_of = (round(sum(test[key] for test in tests), 2) for key in ("score", "max_score"))
    remarks = {key: marks[key] for key in ("problem", "notes")}
    return {"tests": tests, "score": score, "max_score": out_of, **remarks}


def leaderboard(assignment: Assignment) -> list[dict[str, Any]]:
    """Only those who have chosen a name are on it. Equal measures share a rank."""
    entered = class_work(assignment).exclude(alias="").filter(counted__score__isnull=False)
    rows = [
        {"user": user, "alias": alias, **test}
        for user, alias, marks in entered.values_list("user", "alias", "counted__marks")
        for test in public(marks)["tests"]
        if test["name"] == assignment.leaderboard and test.get("measure") is not None
    ]
    rows.sort(key=lambda row: row["measure"] * (1 if row["lower_is_better"] else -1))
    ranks: dict[float, int] = {}
    for place, row in enumerate(rows, 1):
        row["rank"] = ranks.setdefault(row["measure"], place)
    return rows
