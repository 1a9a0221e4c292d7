"""A student's files and their history. No text is replaced before it is in the history, except
by typing over it."""

import re
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import PurePath

from django.utils import timezone

from coosca.errors import CooscaError
from coosca.server import limits
from coosca.server.client import ANSWERS
from coosca.server.handouts import handout_of
from coosca.server.labs import lab_of
from coosca.server.models import Assignment, User, Version, Workspace, writing
from coosca.teach import Lab
from coosca.teach.earlier import carried_over
from coosca.teach.languages import VERILOG, VERILOG_HEADERS
from coosca.teach.submissions import clean_source
from coosca.tools import digest

SUFFIXES = (".py", ".c", ".h", ".S", ".s", ".inc", *VERILOG, *VERILOG_HEADERS, ".md", ".txt")
Files = dict[str, str]


class Conflict(CooscaError):
    """The file is no longer what the editor started from. `text` is what it is now."""

    def __init__(self, name: str, text: str | None) -> None:
        super().__init__(f"{name} was changed in another tab or on another computer.")
        self.text = text


def revision(text: str | None) -> str:
    return "" if text is None else digest(text.encode())


def revision_of_all(files: Files) -> str:
    return digest({name: text.encode() for name, text in files.items()})


def workspace_of(user: User, assignment: Assignment) -> Workspace:
    mine = Workspace.objects.filter(user=user, assignment=assignment)
    if not (workspace := mine.first()):
        with writing():
            if not (workspace := mine.first()):
                earlier = from_earlier_labs(user, assignment)
                language = lab_of(assignment).language_of(earlier)
                changes = first_files(assignment, language) | _instead(earlier, assignment)
                files = {name: text for name, text in changes.items() if text is not None}
                workspace = Workspace.objects.create(user=user, assignment=assignment, files=files)
                keep(workspace, "The start")
    workspace.user, workspace.assignment = user, assignment
    return workspace


def first_files(assignment: Assignment, language: str | None = None) -> Files:
    lab = lab_of(assignment)
    paths = [path for path in lab.skeleton(language).values() if path.is_file()]
    files = {p.name: clean_source(p.read_bytes()).decode() for p in paths if _fits(p.name, lab)}
    if assignment.question_points or handout_of(lab.folder).has_questions:
        files.setdefault(ANSWERS, "Answer the handout's questions here.\n")
    return files


def choose_language(workspace: Workspace, language: str) -> None:
    """Puts that language's skeleton in place of the files of the other."""
    lab, given = lab_of(workspace.assignment), first_files(workspace.assignment, language)
    with fresh(workspace):
        if (now := lab.language_of(workspace.files)) != language:
            before = first_files(workspace.assignment, now).items() - given.items()
            gone = [
                *lab.twins,
                *(name for name, text in before if workspace.files.get(name) == text),
            ]
            new = {n: text for n, text in given.items() if n in gone or n not in workspace.files}
            change(workspace, {**dict.fromkeys(gone), **new}, f"changing to {language.title()}")


def earlier_names(assignment: Assignment) -> list[str]:
    """The files to hand in that the skeleton lacks."""
    lab = lab_of(assignment)
    return [name for name in lab.files if not (lab.folder / "skeleton" / name).exists()]


def from_earlier_labs(user: User, assignment: Assignment) -> Files:
    lab, found = lab_of(assignment), Files()
    if (names := earlier_names(assignment)) or lab.follows:
        others = Workspace.objects.filter(user=user).exclude(assignment=assignment)
        for other in others.order_by("kept_at"):
            texts = {name: text.encode() for name, text in other.files.items()}
            if carried := carried_over(lab, lab_of(other.assignment), texts):
                found = {name: other.files[name] for name in carried}
            own = set(lab_of(other.assignment).files) - set(earlier_names(other.assignment))
            for name in own & set(names):
                if forms := other.files.keys() & lab.forms_of(name):
                    found = {n: text for n, text in found.items() if n not in lab.forms_of(name)}
                    found |= {n: other.files[n] for n in forms | _beside(forms, other.files)}
    return found


def take_earlier_work(workspace: Workspace) -> Files:
    files = from_earlier_labs(workspace.user, workspace.assignment)
    change(workspace, _instead(files, workspace.assignment), "taking files from earlier labs")
    return files


def _instead(files: Files, assignment: Assignment) -> dict[str, str | None]:
    """As changes, in which each file takes the place of its twin in the other language."""
    lab = lab_of(assignment)
    twins = (forms for forms in map(lab.forms_of, lab.files) if files.keys() & forms)
    return {**dict.fromkeys(name for forms in twins for name in forms), **files}


def _beside(names: Set[str], files: Files) -> set[str]:
    """Verilog may need the modules and headers in its folder."""
    helpers = {name for name in files if name.endswith((*VERILOG, *VERILOG_HEADERS))}
    return helpers if helpers & names else set()


def save(workspace: Workspace, name: str, text: str, base: str, *, insist: bool = False) -> None:
    """`base` is the revision that the editor started from. `insist` settles a conflict."""
    with fresh(workspace):
        current = workspace.files.get(name)
        files = checked(workspace.files | {name: text}, workspace.assignment)
        if is_stale := current != text and revision(current) != base:
            keep(workspace, f"{name} from a tab that was behind", files)
        elif current != text:
            if insist or timezone.now() - workspace.kept_at > limits.VERSION_EVERY:
                keep(workspace, "Before another tab's text" if insist else "While editing")
            _set(workspace, files)
    if is_stale:
        raise Conflict(name, current)


def change(workspace: Workspace, changes: Mapping[str, str | None], reason: str) -> None:
    """Replaces files, or with None deletes them."""
    with fresh(workspace):
        files = {n: text for n, text in (workspace.files | changes).items() if text is not None}
        checked(files, workspace.assignment)
        keep(workspace, f"Before {reason}")
        _set(workspace, files)


def go_back(workspace: Workspace, version: Version) -> None:
    with fresh(workspace):
        change(workspace, dict.fromkeys(workspace.files) | version.files, "going back")


def keep(workspace: Workspace, reason: str, files: Files | None = None) -> Version:
    """Puts the files into the history, unless its newest version has them already."""
    kept = workspace.files if files is None else files
    history, key = Version.objects.filter(workspace=workspace), revision_of_all(kept)
    newest = history.defer("files").order_by("-pk").first()
    if files is None:
        workspace.kept_at = timezone.now()
        workspace.save(update_fields=["kept_at"])
    if newest and newest.digest == key:
        return newest
    spare = history.filter(submission=None, job=None).order_by("-pk").values_list("pk", flat=True)
    if old := list(spare[limits.KEPT_VERSIONS - 1 :])[:-1]:  # The start always stays.
        history.filter(pk__in=old).delete()
    return Version.objects.create(workspace=workspace, files=kept, digest=key, reason=reason)


@contextmanager
def fresh(workspace: Workspace) -> Iterator[None]:
    """A transaction that starts from the workspace as it is now."""
    with writing():
        now = Workspace.objects.values_list("files", "kept_at", "counted").get(pk=workspace.pk)
        workspace.files, workspace.kept_at, workspace.counted_id = now
        yield


def checked(files: Files, assignment: Assignment) -> Files:
    lab = lab_of(assignment)
    for name, text in files.items():
        if not _fits(name, lab):
            raise CooscaError(
                f"{name[:80]!a} will not do as a file's name. Use letters, digits, - and _, "
                f"and end it in one of {' '.join(SUFFIXES)}"
            )
        if re.search(r"[\x00\ud800-\udfff]", text):
            raise CooscaError(f"{name} is not text: it has a zero byte or half a character.")
    if len({name.lower() for name in files}) < len(files):
        raise CooscaError("Two files would have names that differ only in case. Choose another.")
    size = sum(len(text.encode()) for text in files.values())
    if size > limits.LARGEST_WORK or len(files) > limits.MOST_FILES:
        raise CooscaError(f"That makes over 1 MiB or {limits.MOST_FILES} files, the limit.")
    return files


def _fits(name: str, lab: Lab) -> bool:
    is_plain = re.fullmatch(r"\w[\w.-]{0,79}", name) and PurePath(name).suffix in SUFFIXES
    return name in lab.files or bool(is_plain and len(name.encode()) < 200)


def _set(workspace: Workspace, files: Files) -> None:
    workspace.files = files
    workspace.save(update_fields=["files"])
