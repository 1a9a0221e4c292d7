"""Similar submissions, late work, and the files that Moodle and Canvas import."""

import csv
import os
from datetime import datetime

import pytest

from coosca.errors import CooscaError
from coosca.teach import grade
from coosca.teach.grading.lateness import parse_deadline
from tests.teach.answers import SOLUTIONS, write

CHECKS = """
from coosca.teach import Score, check

@check("length", points=10)
def length(work):
    return Score(1 if len(work.files["mine.py"]) > 3 else 0.25, "")
"""
WORKSHEET = """\
Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",\
"Last modified (submission)","Last modified (grade)","Feedback comments"
"Participant 7","Li Wei",w@example.org,\
"Submitted for grading - 2 days 3 hours late",,50.00,Yes,-,-,-ok
"Participant 8","Jane Doe",d@example.org,\
"Submitted for grading - Extension granted until: 5 May, 9:00",,50.00,Yes,-,-,
"""
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (3)
    Points Possible,,,,,5
"Doe, Jane",812,007,jd,A,4
"Li, Wei",813,008,wl,B,5
"""


@pytest.fixture
def course(tmp_path):
    files = {"lab.toml": 'format = 1\ntitle = "Mine"\nfiles = ["mine.py"]', "handout.md": ""}
    write(tmp_path / "lab", files | {"skeleton/mine.py": "", "checks.py": CHECKS})
    return tmp_path


def graded(course, work=(), roster=None, **more):
    write(course / "class", dict(work))
    if roster:
        more["roster"] = write(course, {"roster.csv": roster}) / "roster.csv"
    return grade(course / "lab", course / "class", course / "out", jobs=1, sandbox=False, **more)


def table(path):
    return list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))


MOODLE_WORK = {
    "Li Wei_7_assignsubmission_file_/mine.py": "pass",
    "Jane Doe_8_assignsubmission_file_/mine.py": "1",
}


def test_moodles_worksheet_is_filled_in_and_tells_who_is_late(course):
    rows = graded(course, MOODLE_WORK, WORKSHEET)
    assert [(row.is_late, row.score) for row in rows] == [(False, 2.5), (True, 10)]
    assert "Moodle marks it as 2 days 3 hours late." in rows[1].notes
    headings, *lines = table(course / "out/for-moodle.csv")
    assert {"Identifier", "Grade", "Last modified (grade)"} <= set(headings)
    assert lines == [
        ["Participant 7", "Li Wei", "50.00", "50.00", "-", "-"],
        ["Participant 8", "Jane Doe", "12.50", "50.00", "-", "-"],
    ]


def test_a_worksheet_with_decimal_commas(course):
    graded(course, MOODLE_WORK, WORKSHEET.replace("50.00", '"6,00"'))
    assert [row[2] for row in table(course / "out/for-moodle.csv")] == ["Grade", "6,00", "1,50"]


def test_canvas_gets_the_score_that_the_teacher_wrote(course):
    rows = graded(
        course, {"doejane_LATE_812_1_mine.py": "pass", "liwei_813_2_mine.py": "1"}, CANVAS
    )
    assert [row.to_json()["late"] for row in rows] == [True, False]
    book = course / "out/gradebook.csv"
    assert [row[-1] for row in table(book)] == ["notes", "Canvas marks it as late.", ""]
    book.write_bytes(book.read_bytes().replace(b"graded,10,", b"graded,7.5,"))
    graded(course, roster=CANVAS)
    assert table(course / "out/for-canvas.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Mine"],
        ["Points Possible", "", "", "", "", "10"],
        ["Doe, Jane", "812", "007", "jd", "A", "7.5"],
        ["Li, Wei", "813", "008", "wl", "B", "2.5"],
    ]


def test_a_student_with_two_scores_is_not_exported(course, capsys):
    work = {"s1/mine.py": "pass", "s1 again/mine.py": "1", "s2/mine.py": "1"}
    graded(course, work, "id,name\ns1,A\ns2,=B\n")
    assert table(course / "out/for-moodle.csv")[1:] == [["s2", "'=B", "", "", "2.5"]]
    assert "s1 is left out" in capsys.readouterr().err


def test_a_deadline_marks_and_costs_nothing(course):
    write(
        course / "class", {"early/mine.py": "pass", "late/mine.py": "pass", "early/notes.txt": ""}
    )
    due = datetime(2020, 3, 1, 23, 59)
    for name, minutes in (("early", 0), ("late", 125)):
        os.utime(course / "class" / name / "mine.py", (0, due.timestamp() + 60 * minutes + 30))
    early, late = graded(course, due=parse_deadline("2020-03-01 23:59"))
    assert (early.is_late, late.is_late, late.score) == (False, True, 10)
    assert late.notes == ["It is 2 h 5 min late, by the time of its newest file."]


@pytest.mark.parametrize("work", [MOODLE_WORK, {"a/mine.py": "", "a/.git/HEAD": ""}])
def test_a_deadline_is_refused_where_the_times_are_the_teachers(course, work):
    with pytest.raises(CooscaError, match="Leave out --due"):
        graded(course, work, due=datetime(2020, 1, 1))


@pytest.mark.parametrize("text", ["2027-03-01", "1/3/2027 23:59"])
def test_a_doubtful_deadline_is_refused(text):
    with pytest.raises(CooscaError, match="2027-03-01 23:59"):
        parse_deadline(text)


def test_a_copy_is_flagged_and_keeps_its_mark(course):
    walker, cache = ((SOLUTIONS / f"{n}/{n}.py").read_text() for n in ("walker", "cache"))
    write(course / "lab", {"skeleton/mine.py": cache})
    copy = "# <script>\n" + walker.replace("level", "depth")
    work = {"a/mine.py": walker, "b/mine.py": copy, "c/mine.py": cache, "d/mine.py": cache}
    rows = graded(course, work)
    assert [row.score for row in rows] == [10] * 4
    assert [bool(row.notes) for row in rows] == [True, True, False, False]
    assert "like b (100%)" in rows[0].notes[0]
    page = (course / "out/similar.html").read_text()
    assert page.count("<details") == 1 and "<script" not in page and "<mark>" in page
    assert "like" not in (course / "out/students/a/feedback.html").read_text()
