"""A class list, as a spreadsheet, Moodle or Canvas saves it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from coosca.errors import CooscaError
from coosca.teach.grading.names import without_accents
from coosca.teach.grading.tables import LARGEST, Table, read_tables

# Headings, without case, accents, spaces or punctuation.
_NUMBERS = (
    *("id", "studentid", "sid", "studentnumber", "idnumber", "学号", "學號", "identifier"),
    *("sisuserid", "studentno", "idnummer", "matrikelnummer", "numerodidentification"),
)
_LOGINS = ("username", "login", "githubusername", "sisloginid", "loginid", "用户名")
_EMAILS = ("email", "emailaddress", "emailadresse", "adressedecourriel", "电子邮件", "邮箱")
_IDS = (*_NUMBERS, *_LOGINS, *_EMAILS)
"""The first of these that a student has is their id."""
_NAMES = ("name", "fullname", "studentname", "student", "姓名", "vollstandigername", "nomcomplet")
_GIVEN = ("firstname", "givenname", "vorname", "prenom", "nombre", "名")
_FAMILY = (
    *("lastname", "surname", "familyname", "nachname", "nom", "nomdefamille", "姓"),
    *("apellido", "apellidos"),
)
_PARTICIPANT = re.compile(r"(?:Participant|Teilnehmer\W*in|Participante|参与者) ?(\d+)")


@dataclass(frozen=True)
class Student:
    id: str
    name: str
    email: str = ""
    login: str = ""
    ids: tuple[str, ...] = ()
    """Every number, login and address that the roster has for them."""
    moodle_number: str = ""
    """Their number in one assignment, which only its grading worksheet gives."""
    canvas_id: str = ""
    cells: tuple[tuple[str, str], ...] = field(default=(), compare=False, repr=False)
    """Their whole row, with each column's heading."""


def read_roster(path: Path) -> list[Student]:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST + 1)
    except (FileNotFoundError, IsADirectoryError):
        raise CooscaError(f"There is no roster {path}.") from None
    except OSError as error:
        raise CooscaError(f"Cannot read the roster {path}: {error.strerror}.") from None
    return parse_roster(data, str(path))


def parse_roster(data: bytes, name: str) -> list[Student]:
    """`data` is CSV or a workbook, and `name` is for messages. Each sheet adds its students."""
    tables = read_tables(data, name, lambda row: any(_heading(cell) in _IDS for cell in row))
    if not tables:
        raise CooscaError(f"The roster {name} needs a column headed id, username, email or 学号.")
    students: dict[str, Student] = {}
    for table in tables:
        for place, student in _students(table, name):
            if students.setdefault(student.id, student) != student:
                raise CooscaError(f"{place} has the id {student.id} a second time.")
    if not students:
        raise CooscaError(f"The roster {name} has no students.")
    return list(students.values())


def _students(table: Table, file: str) -> Iterable[tuple[str, Student]]:
    headings = list(map(_heading, table.headings))
    if twice := [key for key in (*_IDS, *_NAMES) if headings.count(key) > 1]:
        raise CooscaError(f"The roster {file} has two columns headed {twice[0]}. Rename one.")
    is_canvas = bool({"sisloginid", "sisuserid"}.intersection(headings))
    for line, row in table.rows:
        place = (
            f"Row {line} of {table.sheet} in {file}" if table.sheet else f"Line {line} of {file}"
        )
        if list(map(_heading, row)) == headings:
            continue
        if any(cell.strip() for cell in row[len(headings) :]):
            raise CooscaError(f"{place} has more cells than headings. Put each name in quotes.")
        cells = {key: _cell(value) for key, value in zip(headings, row, strict=False)}
        ids, name = _filled(cells, _IDS), _name(cells)
        if not ids:
            # Canvas has a row "Points Possible" under its headings, in the teacher's language.
            if name and not is_canvas:
                raise CooscaError(f"{place} has no id for {name}. Add one.")
            continue
        if re.fullmatch(r"\d([.,]\d+)?E\+\d+", ids[0], re.IGNORECASE):
            raise CooscaError(
                f"{place} has the id {ids[0]}: a spreadsheet has rounded it. "
                "Format that column as text, and save the roster again."
            )
        participant = _PARTICIPANT.fullmatch(ids[0]) or _PARTICIPANT.fullmatch(
            cells.get("identifier", "")
        )
        email, login = ("".join(_filled(cells, keys)[:1]) for keys in (_EMAILS, _LOGINS))
        yield (
            place,
            Student(
                *(ids[0], name, email, login, tuple(ids)),
                moodle_number=participant[1] if participant else "",
                canvas_id=cells.get("id", "") if is_canvas else "",
                cells=tuple(zip(table.headings, [*row, *[""] * len(headings)], strict=False)),
            ),
        )


def _name(cells: dict[str, str]) -> str:
    whole, given, family = ("".join(_filled(cells, k)[:1]) for k in (_NAMES, _GIVEN, _FAMILY))
    if whole and given and not family and given not in whole:
        whole, family = "", whole  # Beside "Vorname", "Name" is the family name.
    return whole or f"{given} {family}".strip()


def _filled(cells: dict[str, str], headings: Iterable[str]) -> list[str]:
    return [cells[key] for key in headings if re.search(r"\w", cells.get(key, ""))]


def _heading(text: str) -> str:
    return re.sub(r"[\W_]", "", without_accents(text))


def _cell(text: str) -> str:
    """Exports write a number as ="007" or '007 to keep its zeros, or as 7.0."""
    text = re.sub(r"[\x00-\x1f\x7f\u200b\ufeff]", "", " ".join(text.split()))
    return re.sub(r"""^="(\d+)"$|^'(\d+)$|^(\d+)[.,]0+$""", r"\1\2\3", text)
