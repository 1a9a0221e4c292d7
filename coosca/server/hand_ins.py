"""Handing in: deadlines, extensions, receipts and late penalties."""

import math
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta

from coosca.errors import CooscaError
from coosca.server import jobs, limits, workspaces
from coosca.server.filters import when
from coosca.server.labs import lab_of
from coosca.server.models import Assignment, Job, Submission, Workspace


@dataclass(frozen=True)
class Terms:
    """A lab's dates, for one student."""

    assignment: Assignment
    extension: datetime | None = None

    @classmethod
    def of(cls, workspace: Workspace) -> "Terms":
        return cls(workspace.assignment, workspace.extension)

    @property
    def deadline(self) -> datetime | None:
        """An extension never shortens the time, even if the lab's deadline moves past it."""
        usual = self.assignment.deadline
        return usual and max(usual, self.extension or usual)

    @property
    def closes(self) -> datetime | None:
        """An extension moves the time for late work along with the deadline."""
        closes, usual = self.assignment.closes, self.assignment.deadline
        if not (closes and self.extension):
            return closes
        return max(closes, self.extension + (closes - (usual or closes)))

    def days_late(self, moment: datetime) -> int:
        late_by = _minute_of(moment) - (self.deadline or moment)
        return max(math.ceil(late_by / timedelta(days=1)), 0)

    def penalty(self, moment: datetime) -> float:
        """In percent of the score."""
        return float(min(self.days_late(moment) * self.assignment.penalty, 100))

    def refusal(self, moment: datetime) -> str:
        """Why nothing can be handed in then."""
        moment = _minute_of(moment)
        if self.closes and moment > self.closes:
            return f"This lab closed on {when(self.closes, self.assignment)}."
        if self.assignment.is_released and not (self.extension and moment <= self.extension):
            return "The marks for this lab are out, so it takes no more work."
        return ""


def _minute_of(moment: datetime) -> datetime:
    """Whoever is told "23:59" takes all of that minute to be in time."""
    return moment.replace(second=0, microsecond=0)


def hand_in(
    workspace: Workspace,
    arrived: datetime,
    *,
    files: workspaces.Files | None = None,
    revisions: dict[str, str] | None = None,
) -> tuple[Submission, bool]:
    """Hands in `files`, or else the saved ones, which must have the `revisions` that the student
    sees. Also gives whether the submission is new: the same work keeps its first receipt, so a
    second click never makes it late."""
    assignment = workspace.assignment
    with workspaces.fresh(workspace):
        work = workspace.files if files is None else workspaces.checked(files, assignment)
        if revisions not in (None, {name: workspaces.revision(work[name]) for name in work}):
            raise CooscaError(
                "Your files were changed in another tab, so nothing was handed in. "
                "Look at them as they are now, and hand in again."
            )
        earlier = Submission.objects.filter(workspace=workspace)
        same = earlier.filter(version__digest=workspaces.revision_of_all(work))
        if repeated := same.filter(pk=workspace.counted_id).first():
            return repeated, False
        if refusal := Terms.of(workspace).refusal(arrived):
            raise CooscaError(f"{refusal} Ask your teacher for an extension.")
        if not work.keys() & set(wanted := lab_of(assignment).accepted):
            raise CooscaError(f"There is no {' or '.join(wanted)} to hand in.")
        if earlier.count() >= limits.MOST_HAND_INS:
            raise CooscaError(f"You have handed in {limits.MOST_HAND_INS} times, the limit.")
        reason = "Handed in" if files is None else "Sent with coosca lab submit"
        submission = Submission.objects.create(
            workspace=workspace,
            version=workspaces.keep(workspace, reason, files),
            receipt="-".join(secrets.token_hex(2).upper() for _ in range(3)),
            arrived_at=arrived,
        )
        if not earlier.filter(arrived_at__gt=arrived).exists():
            workspace.counted = submission
            workspace.save(update_fields=["counted"])
        jobs.add(Job.MARK, assignment, workspace.user, submission.version, submission=submission)
    return submission, True
