"""Grading a class: a folder of submissions in, a folder of reports out."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path

from coosca.errors import CooscaError
from coosca.sandbox import working_bubblewrap
from coosca.teach.archives import is_ignored
from coosca.teach.checks import Wrong
from coosca.teach.grading.downloads import Delivery, deliveries, readable
from coosca.teach.grading.lateness import lateness, require_own_times
from coosca.teach.grading.owners import Match, find_owners
from coosca.teach.grading.roster import Student, read_roster
from coosca.teach.grading.rows import CLASS_FILES, NAMES, Row, write_reports
from coosca.teach.grading.similar import flag_similar
from coosca.teach.lab import Lab, find_lab
from coosca.teach.marking import Marks, grading_sandbox, mark_files, no_marks, printable
from coosca.teach.submissions import Submission, read_submission
from coosca.tools import Parcel, check_output, digest, run_jobs, say, shipped, write_atomically

FORMAT = 1
_MARK = ".coosca-grades"
_RECORD = "marks.json"
_BATCH = 200  # Only so many jobs are under way at once.


@dataclass(frozen=True)
class _Job:
    row: Row
    submission: Submission
    key: str


def grade(
    lab: Lab | str | os.PathLike,
    submissions: Path,
    output: Path,
    *,
    roster: Path | None = None,
    single: bool = False,
    due: datetime | None = None,
    sandbox: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Row]:
    """Grades each student's work in `submissions`, or with `single` that folder or zip itself.
    A submission whose marks are in `output` already, for the same files and lab, is left as is.
    Work whose files are newer than `due` is marked as late."""
    lab = lab if isinstance(lab, Lab) else find_lab(lab)
    lab.checks(hidden=True)
    students = read_roster(roster) if roster else []
    found = _find(submissions, output, lab, single, roster)
    if due:
        require_own_times(found)
    if sandbox and not scheduler:
        _bubblewrap()
    _claim(output, lab, roster)

    rows, missing = _rows(found, students, lab, single, due)
    version = digest(FORMAT, lab.folder, _own_sources(), sandbox)
    files = [f for f in lab.folder.rglob("*") if f.is_file() and "__pycache__" not in f.parts]
    private = [submissions.resolve(), output.resolve()]
    mark = partial(_mark, lab.folder, Parcel.pack(lab.folder, files), sandbox, private)
    pending, errors = list(zip(found, rows, strict=True)), dict[str, str]()
    work: dict[str, dict[str, str]] = {}
    for first in range(0, len(pending), _BATCH):
        batch = list(_jobs(pending[first : first + _BATCH], lab, output, version, errors, work))
        description = f"Grading {len(batch)} of {len(rows)} submissions"
        for done in run_jobs(mark, batch, jobs=jobs, scheduler=scheduler, description=description):
            if done.value:
                _record(output, done.item.row, done.item.key, done.value)
            else:
                errors[done.item.row.name] = done.error or "It gave no marks."

    rows = [replace(row, error=printable(errors.get(row.name, ""))) for row in rows]
    rows = rows if single else flag_similar(lab, output, rows, work)
    return write_reports(lab, output, [*rows, *missing], partial(_recall, output), students)


def _find(
    submissions: Path, output: Path, lab: Lab, single: bool, roster: Path | None
) -> list[Delivery]:
    if not submissions.exists():
        raise CooscaError(f"There is no folder {submissions}.")
    if not single and not submissions.is_dir():
        raise CooscaError(
            f"{submissions} is a file. If it holds a class's work, unpack it. "
            "If it is one student's, add --single."
        )
    top, output = submissions.resolve(), output.resolve()
    if top == output or output.is_relative_to(lab.folder):
        raise CooscaError("The reports need a folder of their own. Give -o another.")
    if single:
        who = readable(top.name if top.is_dir() else top.stem)
        return [Delivery(who, paths={"" if top.is_dir() else top.name: top})]
    entries = [top / name for name in os.listdir(top) if not is_ignored(name)]
    if own := [path.name for path in entries if path.name in lab.files]:
        raise CooscaError(f"{submissions} has {own[0]}, so it is one student's work. Add --single.")
    paths = []
    for path in entries:
        if path == lab.folder or (roster and path == roster.resolve()):
            continue
        if not _holds_only_grades(path, lab):
            if path == output and any(path.iterdir()):
                raise CooscaError(f"{output} is a submission. Give -o a folder of its own.")
            paths += [path] if path != output else []
        elif path != output:
            say(f"Leaving out {readable(path.name)}, which holds grades.")
    if not (found := deliveries(paths, lab)):
        raise CooscaError(f"{submissions} has no submissions: a folder or a zip for each student.")
    return found


def _holds_only_grades(path: Path, lab: Lab) -> bool:
    """A student may have run `grade -o .` on their own work."""
    has_work = any(os.path.lexists(path / name) for name in lab.files)
    return os.path.lexists(path / _MARK) and not has_work and not os.path.islink(path)


def _claim(output: Path, lab: Lab, roster: Path | None) -> None:
    mark, text = output / _MARK, json.dumps({"format": FORMAT, "lab": lab.name})
    if output.exists() and not output.is_dir():
        raise CooscaError(f"{output} is a file. Name a folder for the reports.")
    if mark.is_file() and mark.read_text() != text:
        raise CooscaError(f"{output} has the grades of another lab. Name another folder.")
    if not mark.is_file() and (taken := [name for name in NAMES if (output / name).exists()]):
        raise CooscaError(f"{output / taken[0]} would be overwritten. Name another folder.")
    for name in CLASS_FILES:
        check_output(output / name, None, [roster] if roster else [])
    write_atomically(mark, text)


def _own_sources() -> list[Path]:
    """A mark also depends on the core that the student's brick was tried in."""
    return [*sorted(Path(__file__).parents[2].rglob("*.py")), shipped("soc")]


def _rows(
    found: Sequence[Delivery],
    students: Sequence[Student],
    lab: Lab,
    single: bool,
    due: datetime | None,
) -> tuple[list[Row], list[Row]]:
    """Those of the submissions, and those of the students who have none."""
    matches = find_owners(found, students, [lab.name, lab.title, *lab.files])
    handed_in = Counter(match.student.id for match in matches if match.student)
    rows, doubts = [], defaultdict(list)
    for delivery, name, match in zip(found, _distinct_names(found), matches, strict=True):
        # A folder's name must be safe anywhere, also where letter case is not told apart.
        folder = re.sub(r"[^\w-]+", "_", name.lower())[:50]
        folder += "" if folder == name else f"-{digest(name)[:6]}"
        late = lateness(delivery, match.student, due, lab)
        notes = list(filter(None, [*(_notes(match, handed_in) if students else ()), late]))
        place = Path() if single else Path("students", folder)
        rows.append(Row(name, place, match.student, notes, is_late=bool(late)))
        for candidate in match.candidates:
            doubts[candidate.id].append(f"The submission {name} may be theirs.")
    absent = [each for each in students if each.id not in handed_in]
    return rows, [Row(s.id, None, s, doubts[s.id][:3], in_doubt=bool(doubts[s.id])) for s in absent]


def _notes(match: Match, handed_in: Mapping[str, int]) -> list[str]:
    notes = [match.note]
    if match.student and handed_in[match.student.id] > 1:
        notes.append("This student has more than one submission.")
    return notes


def _distinct_names(found: Sequence[Delivery]) -> Iterator[str]:
    names = [each.name for each in found]
    counts, taken = Counter(names), set()
    for delivery, name in zip(found, names, strict=True):
        if counts[name] > 1:
            name = readable(min(delivery.paths.values()).name)
        while name in taken:
            name += "+"
        taken.add(name)
        yield name


def _jobs(
    rows: Sequence[tuple[Delivery, Row]],
    lab: Lab,
    output: Path,
    version: str,
    errors: dict[str, str],
    work: dict[str, dict[str, str]],
) -> Iterator[_Job]:
    """Fills in `errors` and `work` as it reads the submissions."""
    for delivery, row in rows:
        try:
            submission = read_submission(delivery.paths, lab)
        except Wrong as error:
            _record(output, row, "", no_marks(lab, str(error)))
        except CooscaError as error:
            errors[row.name] = str(error)
        else:
            work[row.name] = {name: data.decode() for name, data in submission.files.items()}
            key = digest(version, submission.files, submission.notes)
            if _read_record(output, row).get("key") != key:
                yield _Job(row, submission, key)


def _mark(folder: Path, lab_files: Parcel, sandbox: bool, private: list[Path], job: _Job) -> Marks:
    if not lab_files.is_at(folder):  # A cluster's worker need not share the teacher's disk.
        folder = lab_files.unpack()
    lab = Lab.read(folder)
    chosen = grading_sandbox(lab, _bubblewrap() if sandbox else None, private)
    return mark_files(lab, job.submission.files, chosen, hidden=True).noting(job.submission.notes)


@cache
def _bubblewrap() -> Path:
    return working_bubblewrap()


def _record(output: Path, row: Row, key: str, marks: Marks) -> None:
    assert row.folder
    record = {"format": FORMAT, "key": key, **marks.to_json()}
    write_atomically(output / row.folder / _RECORD, json.dumps(record, indent=1))


def _read_record(output: Path, row: Row) -> dict:
    assert row.folder
    try:
        return dict(json.loads((output / row.folder / _RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _recall(output: Path, row: Row) -> Marks:
    return Marks.from_json(_read_record(output, row))
