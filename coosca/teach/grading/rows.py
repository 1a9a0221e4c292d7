"""A class's results, a row for each submission, and the reports that are written from them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from coosca.errors import CooscaError
from coosca.teach.grading import gradebook, uploads
from coosca.teach.grading.feedback import feedback_page, gradescope_results
from coosca.teach.grading.roster import Student
from coosca.teach.lab import Lab
from coosca.teach.marking import Marks, no_marks, printable
from coosca.tools import replacing, say, write_atomically

SIMILAR = "similar.html"
CLASS_FILES = (gradebook.NAME, "junit.xml", SIMILAR, uploads.MOODLE, uploads.CANVAS)
NAMES = (*CLASS_FILES, "students", "feedback.html", "results.json", "marks.json")


@dataclass(frozen=True)
class Row:
    """A line of the gradebook."""

    name: str
    """The submission's, or the id of a student who handed in none."""
    folder: Path | None
    """Where its reports are, within the output folder. None if it is missing."""
    student: Student | None = None
    notes: list[str] = field(default_factory=list)
    error: str = ""
    """Why the grader failed. That is no fault of the student's, so there is no score."""
    in_doubt: bool = False
    """A submission that was given to nobody may be this missing student's, who has no score."""
    score: float | None = None
    max_score: float = 0
    is_late: bool = False

    @property
    def status(self) -> str:
        return "not graded" if self.error else "graded" if self.folder else "missing"

    def to_json(self) -> dict[str, Any]:
        keys = ("name", "score", "max_score", "status", "notes")
        return {
            **{key: getattr(self, key) for key in keys},
            "late": self.is_late,
            "id": self.student and self.student.id,
            "student": self.student and self.student.name,
            "feedback": self.folder and (self.folder / "feedback.html").as_posix(),
        }


def write_reports(
    lab: Lab,
    output: Path,
    rows: Iterable[Row],
    marks_of: Callable[[Row], Marks],
    roster: Sequence[Student],
) -> list[Row]:
    """Takes one student's marks at a time. Gives the rows with their scores."""
    scored, absent = [], no_marks(lab, "Nothing was handed in.")
    checks = [mark.name for mark in absent.tests]
    table: list[list[Any]] = [[*gradebook.WHO, "status", "score", "max_score", *checks, "notes"]]
    with replacing(output / "junit.xml") as draft, draft.open("w", encoding="utf-8") as junit:
        junit.write('<?xml version="1.0" encoding="utf-8"?>\n<testsuites>\n')
        for row in rows:
            if row.error:
                marks = no_marks(lab, f"This was not graded, as the grader failed: {row.error}")
            else:
                marks = marks_of(row) if row.folder else absent
            problem = [marks.problem] if marks.problem and not row.in_doubt else []
            notes = [*row.notes, *marks.notes, *marks.flags, *problem]
            score = None if row.error or row.in_doubt else marks.score
            scored.append(row := replace(row, notes=notes, score=score, max_score=marks.max_score))
            table.append(_line(row, marks))
            junit.write(_test_suite(row, marks) + "\n")
            if row.folder:
                _write_feedback(lab, output / row.folder, row, marks)
        junit.write("</testsuites>\n")
        lines = gradebook.write_gradebook(output, table)
    _write_upload(lab, output, roster, lines, absent.max_score)
    return scored


def _write_upload(
    lab: Lab, output: Path, roster: Sequence[Student], lines: list[gradebook.Line], out_of: float
) -> None:
    for name in (uploads.MOODLE, uploads.CANVAS):  # Old scores must not be imported by mistake.
        (output / name).unlink(missing_ok=True)
    if not roster:
        return
    scores = gradebook.scores_by_id(lines, [student.id for student in roster])
    try:
        upload = uploads.upload_for(roster, scores, title=lab.title, out_of=out_of)
    except CooscaError as error:
        say(f"There is no file to import. {error}")
    else:
        write_atomically(output / upload.name, upload.data)


def _line(row: Row, marks: Marks) -> list[Any]:
    student = row.student or Student("", "")
    points = [None if row.score is None else mark.score for mark in marks.tests]
    totals = [row.status, row.score, row.max_score]
    return [row.name, student.id, student.name, *totals, *points, " ".join(row.notes)]


def _test_suite(row: Row, marks: Marks) -> str:
    name, kind = printable(row.name), "error" if row.score is None else "failure"
    failed = sum(mark.status != "passed" for mark in marks.tests)
    counts = {"tests": str(len(marks.tests)), f"{kind}s": str(failed)}
    suite = ElementTree.Element("testsuite", {"name": name, **counts})
    for mark in marks.tests:
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=mark.name)
        if mark.status != "passed":
            summary = f"{mark.score:g} of {mark.max_score:g} points"
            ElementTree.SubElement(case, kind, message=summary).text = mark.message
    return ElementTree.tostring(suite, encoding="unicode")


def _write_feedback(lab: Lab, folder: Path, row: Row, marks: Marks) -> None:
    who = row.student.name if row.student and row.student.name else row.name
    write_atomically(folder / "feedback.html", feedback_page(lab, who, marks, graded=not row.error))
    if row.error:  # With no file, Gradescope reports a failed grader and not a score of 0.
        (folder / "results.json").unlink(missing_ok=True)
    else:
        write_atomically(folder / "results.json", gradescope_results(marks))
