"""Which work came late. It is marked, and what that costs is for the teacher to decide."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from coosca.errors import CooscaError
from coosca.teach.archives import ARCHIVES
from coosca.teach.grading.downloads import Delivery
from coosca.teach.grading.roster import Student
from coosca.teach.lab import Lab

_STATUS = ("status", "statut", "estado", "状态", "狀態")
_EXAMPLE = '"2027-03-01 23:59"'


def parse_deadline(text: str) -> datetime:
    """A time with no zone is in this machine's."""
    if not re.search(r"\d:\d\d", text):
        raise CooscaError(f"Give the deadline with its time of day, as in --due {_EXAMPLE}.")
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise CooscaError(f"{text!r} is not a date and time. Write it as {_EXAMPLE}.") from None


def require_own_times(found: Sequence[Delivery]) -> None:
    """Refuses work whose files have the time at which the teacher fetched them."""
    for delivery in found:
        if delivery.system:
            raise CooscaError(
                f"{delivery.name} came from {delivery.system.title()}, which has the deadline. "
                "Leave out --due: Canvas marks late work in its files' names, and "
                "Moodle in the grading worksheet that you give as --roster."
            )
        if any(os.path.lexists(path / ".git") for path in delivery.paths.values()):
            raise CooscaError(
                f"{delivery.name} is a git clone, so its files have the time of the cloning. "
                "Leave out --due, and clone at the deadline."
            )


def lateness(delivery: Delivery, student: Student | None, due: datetime | None, lab: Lab) -> str:
    """A sentence if the work is late, and else ""."""
    if delivery.is_late:
        return "Canvas marks it as late."
    if student and student.moodle_number and (words := _moodle_says(student)):
        return f"Moodle marks it as {words}."
    if due and (over := max(_times(delivery, lab), default=0) - due.timestamp()) >= 60:
        hours, minutes = divmod(int(over) // 60, 60)
        return f"It is {hours} h {minutes} min late, by the time of its newest file."
    return ""


def _moodle_says(student: Student) -> str:
    """Such as "2 days 3 hours late". In any language, the status's other parts either have no
    number, or have a colon before an extension's date."""
    status = next((text for heading, text in student.cells if heading.lower() in _STATUS), "")
    parts = status.split(" - ")[1:]
    return next((part.strip() for part in parts if re.search(r"\d", part) and ":" not in part), "")


def _times(delivery: Delivery, lab: Lab) -> Iterator[float]:
    wanted = {name.lower() for name in lab.accepted}
    for path in delivery.paths.values():
        if not os.path.isdir(path):
            yield path.lstat().st_mtime
        for folder, _, names in os.walk(path):
            own = (n for n in names if n.lower() in wanted or Path(n).suffix.lower() in ARCHIVES)
            yield from (Path(folder, name).lstat().st_mtime for name in own)
