"""Scores in a file that Moodle or Canvas imports.

Each system knows its students by ids of its own, so the file is made from the class list that the
same system exported. A student with no score gets no row, since an empty cell would erase a grade.
"""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import StringIO

from coosca.errors import CooscaError
from coosca.teach.grading.gradebook import cell
from coosca.teach.grading.roster import Student

MOODLE, CANVAS = "for-moodle.csv", "for-canvas.csv"
_Rows = Iterator[Sequence[str | float]]
_Scored = Sequence[tuple[Student, float]]


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes
    students: int


def upload_for(
    roster: Sequence[Student], scores: Mapping[str, float], *, title: str, out_of: float
) -> Upload:
    """`scores` are by the students' ids."""
    scored = [(student, scores[student.id]) for student in roster if student.id in scores]
    if all(student.canvas_id for student in roster):
        name, rows = CANVAS, _canvas(scored, title, out_of)
    elif all(student.moodle_number for student in roster):
        name, rows = MOODLE, _worksheet(roster, scored, out_of)
    else:
        name, rows = MOODLE, _list(scored, title)
    # Moodle writes a lone dash for a date that is not set, and that is no formula.
    texts = (["-" if each == "-" else cell(each) for each in row] for row in rows)
    csv.writer(text := StringIO()).writerows(texts)
    return Upload(name, text.getvalue().encode("utf-8-sig"), len(scored))


def _canvas(scored: _Scored, title: str, out_of: float) -> _Rows:
    columns = ["SIS User ID", "SIS Login ID", "Section"]
    yield ["Student", "ID", *columns, title]
    yield ["Points Possible", "", *[""] * len(columns), out_of]
    for student, score in scored:
        known = dict(student.cells)
        yield [student.name, student.canvas_id, *(known.get(each, "") for each in columns), score]


def _list(scored: _Scored, title: str) -> _Rows:
    yield ["id", "student", "email", "login", title]
    for student, score in scored:
        yield [student.id, student.name, student.email, student.login, score]


def _worksheet(roster: Sequence[Student], scored: _Scored, out_of: float) -> _Rows:
    """Its headings are in the teacher's language, so the columns are known by what they hold."""
    headings = [heading for heading, _ in roster[0].cells]
    columns = [{each.cells[n][1] for each in roster} for n in range(len(headings))]
    constants = [n for n, values in enumerate(columns) if _is_one_number(values)]
    if not constants:
        raise CooscaError(
            "Moodle's worksheet has no column of maximum grades. Give the assignment a grade in "
            "points, and download the worksheet again."
        )
    maximum = constants[-1]
    (limit,) = columns[maximum]
    # Moodle needs "Last modified (grade)". Comments are left out, so that it keeps the ones it has.
    dates = [n for n, heading in enumerate(headings) if re.search("[(（]", heading)]  # noqa: RUF001
    kept = sorted({0, 1, maximum - 1, maximum, *dates})
    yield [headings[n] for n in kept]
    for student, score in scored:
        row = [value for _, value in student.cells]
        grade = f"{score * float(limit.replace(',', '.')) / out_of:.2f}"
        row[maximum - 1] = grade.replace(".", ",") if "," in limit else grade
        yield [row[n] for n in kept]


def _is_one_number(values: set[str]) -> bool:
    return len(values) == 1 and bool(re.fullmatch(r"\d+([.,]\d+)?", min(values)))
