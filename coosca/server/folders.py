"""A workspace as a folder on the student's own machine: the download and the upload."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from coosca.errors import CooscaError
from coosca.server import limits
from coosca.server.client import NOTE, read_work
from coosca.server.handouts import handout_of
from coosca.server.labs import lab_of, zip_of
from coosca.server.models import Assignment, Workspace
from coosca.server.workspaces import SUFFIXES, Files
from coosca.teach import start_lab
from coosca.teach.submissions import clean_source


def pack(assignment: Assignment, files: Files) -> bytes:
    """A zip of what `coosca lab start` makes, with these files in it."""
    lab = lab_of(assignment)
    with TemporaryDirectory(prefix="coosca-") as name:
        start_lab(lab, copy := Path(name, "copy"), lab.language_of(files))
        paths = {path.relative_to(copy): path for path in copy.rglob("*") if path.is_file()}
        paths |= {p.relative_to(lab.folder): p for p in handout_of(lab.folder).pictures.values()}
        contents = {place.as_posix(): path.read_bytes() for place, path in paths.items()}
    contents = {name: data for name, data in contents.items() if name not in lab.twins}
    contents |= {name: text.encode() for name, text in files.items()}
    note = {"format": 1, "server": settings.SITE.url, "lab": assignment.slug}
    contents[NOTE] = json.dumps(note).encode()
    return zip_of({f"{assignment.slug}/{name}": data for name, data in contents.items()})


def unpack(workspace: Workspace, uploads: Sequence[UploadedFile]) -> tuple[Files, list[str]]:
    """The sources in a zip or in loose files, and what to tell the student about the choice."""
    lab, files, notes = lab_of(workspace.assignment), Files(), []
    spellings = {name.lower(): name for name in [*lab.accepted, *workspace.files]}
    for upload in uploads:
        name = spellings.get(upload.name.lower(), upload.name)
        if name in lab.files or name.endswith(SUFFIXES):
            if upload.size > limits.LARGEST_WORK:
                raise CooscaError(f"{name} is over 1 MiB, the limit.")
            found = {name: clean_source(upload.read()).decode()}
        elif name.lower().endswith(".zip"):
            with TemporaryDirectory(prefix="coosca-") as folder:
                (path := Path(folder, "upload.zip")).write_bytes(upload.read())
                found, remarks = read_work(path, lab, also=list(workspace.files))
            notes += remarks
        else:
            raise CooscaError(f"{name} is neither a zip nor a source file, so nothing was taken.")
        if twice := [name for name in found if files.get(name, found[name]) != found[name]]:
            raise CooscaError(f"The upload has two different files called {twice[0]}. Choose one.")
        files |= found
    if not files:
        raise CooscaError("Choose a zip of your folder, or some of its files.")
    return files, notes
