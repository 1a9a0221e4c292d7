"""gradebook.csv, which a teacher also writes in.

A hidden copy holds the grader's own last values. Whatever differs from that is the teacher's: an
added column or row, or a changed score or note. It is carried into the new gradebook.
"""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from io import StringIO
from itertools import count, zip_longest
from pathlib import Path
from xml.etree import ElementTree

from coosca.teach.grading.tables import read_tables
from coosca.tools import say, write_atomically

NAME = "gradebook.csv"
WHO = ("submission", "id", "student")
_OWN_VALUES = ".coosca-gradebook.json"
_FORMAT = 1

Column = tuple[str, int]
"""A heading, and how many columns before it have the same."""
Line = dict[Column, str]
_SUBMISSION, _ID, _STUDENT, _STATUS, _SCORE = ((name, 0) for name in (*WHO, "status", "score"))


def cell(value: str | float | None) -> str:
    if not isinstance(value, str):
        return "" if value is None else f"{value:g}"
    # A spreadsheet would run these as formulas.
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def write_gradebook(folder: Path, table: Sequence[Sequence[str | float | None]]) -> list[Line]:
    """The table's first row is its headings. Gives the rows, with the teacher's changes.
    Write junit.xml after this, not before."""
    own = [list(map(cell, row)) for row in table]
    columns, lines = _lines(own)
    if (path := folder / NAME).is_file():
        columns, lines = _Merge(path, columns, lines).result()
    text = StringIO()
    csv.writer(text).writerow(heading for heading, _ in columns)
    csv.writer(text).writerows([line.get(each, "") for each in columns] for line in lines)
    write_atomically(path, text.getvalue().encode("utf-8-sig"))  # Excel needs the BOM.
    write_atomically(folder / _OWN_VALUES, json.dumps({"format": _FORMAT, "rows": own}))
    return lines


def scores_by_id(lines: Sequence[Line], ids: Iterable[str]) -> dict[str, float]:
    """Leaves out, and says so, a student whose rows do not give one number."""
    texts, scores = defaultdict(set), {}
    for line in lines:
        if line.get(_SCORE, "").strip() and line.get(_STATUS) != "removed":
            texts[line.get(_ID)].add(_plain(line[_SCORE]))
    for student in ids:
        found = sorted(texts[cell(student)])
        if len(found) == 1 and re.fullmatch(r"\d+\.\d*", found[0]):
            scores[student] = float(found[0])
        elif found:
            given = " and ".join(text.rstrip(".") for text in found)
            say(f"{student} is left out of the file to import, as {NAME} gives them {given}.")
    return scores


class _Merge:
    def __init__(self, path: Path, columns: list[Column], lines: list[Line]) -> None:
        self.path, self.columns, self.lines = path, columns, lines
        self.data = path.read_bytes()
        self.kept, self.is_lossy = 0, False

    def result(self) -> tuple[list[Column], list[Line]]:
        tables = read_tables(self.data, str(self.path), lambda row: "submission" in row)
        rows = [tables[0].headings, *(row for _, row in tables[0].rows)] if tables else [[]]
        # So is a title above the headings.
        self.is_lossy = not tables or any(n > 2 for n, _ in tables[0].rows[:1])
        old_columns, old_lines = _lines(rows)
        last_columns, last_lines = self._last_values()
        ours = {*self.columns, *last_columns}
        added = [column for column in old_columns if column not in ours]

        now, last, extra = _Finder(self.lines), _Finder(last_lines), []
        for old in old_lines:
            line, before = now.take(old), last.take(old)
            theirs = {column: old[column] for column in added}
            edits = _changed(old, before, last_columns) if before else {}
            if line is not None:
                self.is_lossy |= not last_lines and bool(_changed(old, line, ours))
                line.update(theirs | self._still_valid(edits, before or {}, line))
            elif before is None and (last_lines or any(theirs.values())) and any(old.values()):
                extra.append(old)
            elif before and (edits or any(theirs.values())):
                who = {column: before[column] for column in (_SUBMISSION, _ID, _STUDENT)}
                extra.append(who | {_STATUS: "removed"} | edits | theirs)
            self.is_lossy |= any(column not in self.columns for column in edits)
        self._report()
        return [*self.columns, *added], [*self.lines, *extra]

    def _still_valid(self, edits: Line, before: Line, line: Line) -> Line:
        """A teacher's change holds until the grader's own value changes."""
        valid = {key: value for key, value in edits.items() if line.get(key) == before[key]}
        self.kept += len(valid)
        self.is_lossy |= len(valid) < len(edits)
        return valid

    def _last_values(self) -> tuple[list[Column], list[Line]]:
        with suppress(OSError, ValueError, KeyError):
            return _lines(json.loads(self.path.with_name(_OWN_VALUES).read_bytes())["rows"])
        with suppress(OSError, ElementTree.ParseError):  # It names the checks of the last run.
            for _, suite in ElementTree.iterparse(self.path.with_name("junit.xml")):
                if suite.tag == "testsuite":
                    return [(cell(case.get("name")), 0) for case in suite], []
        return [], []

    def _report(self) -> None:
        if self.kept:
            say(f"Cells that you changed in {self.path}, and that were kept: {self.kept}.")
        if self.is_lossy and self.data:
            names = (self.path.with_name(f"gradebook-old-{number}.csv") for number in count(1))
            write_atomically(copy := next(each for each in names if not each.exists()), self.data)
            say(f"New marks replace cells that may hold your changes. {copy} keeps those.")


class _Finder:
    """Finds a row by its submission, or else by its student, who may have been missing before."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.index: dict[object, list[Line]] = defaultdict(list)
        self.taken: set[int] = set()
        for line in lines:
            for key in self._keys(line):
                self.index[key].append(line)

    def take(self, like: Line) -> Line | None:
        for key in self._keys(like):
            if len(found := self.index.get(key, [])) == 1 and id(found[0]) not in self.taken:
                self.taken.add(id(found[0]))
                return found[0]
        return None

    @staticmethod
    def _keys(line: Line) -> list[object]:
        name, student = (_plain(line.get(column, "")) for column in (_SUBMISSION, _ID))
        keys = [("exactly", line.get(_SUBMISSION)), ("submission", name), ("id", student)]
        return [key for key in keys if key[1]]


def _lines(rows: Sequence[Sequence[str]]) -> tuple[list[Column], list[Line]]:
    seen: dict[str, count[int]] = defaultdict(count)
    headings = [*rows[0], *[""] * (max(map(len, rows)) - len(rows[0]))]
    columns = [(heading, next(seen[heading])) for heading in headings]
    return columns, [dict(zip_longest(columns, row, fillvalue="")) for row in rows[1:]]  # type: ignore[arg-type]


def _changed(line: Line, before: Line, columns: Collection[Column]) -> Line:
    return {
        column: value
        for column, value in line.items()
        if column in columns and column[0] not in WHO
        if _plain(value) != _plain(before.get(column, ""))
    }


def _plain(text: str) -> str:
    """Without what a spreadsheet changes by itself when it saves."""
    text = text.strip().removeprefix("'")
    if number := re.fullmatch(r"0*(\d+?)(?:[.,](\d*?)0*)?", text):
        return f"{number[1]}.{number[2] or ''}"
    return text
