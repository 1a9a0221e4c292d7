"""Checking one folder, which may be the user's own or somebody else's."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from coosca.errors import CooscaError
from coosca.sandbox import JobFailed, Limits, Sandbox, working_bubblewrap
from coosca.teach.lab import PUBLIC_FILES, Lab, lab_of_copy
from coosca.teach.languages import has_verilog
from coosca.teach.marking import Mark, Marks, grading_sandbox, mark_files, printable
from coosca.teach.submissions import read_submission
from coosca.teach.waves import keep_wave, remove_wave
from coosca.tools import say

WAVES = "waves"
_FOR_ALL_CHECKS = Limits(seconds=1800, memory_mib=8192, processes=256)


def check_folder(
    folder: Path,
    lab: Lab | None = None,
    *,
    sandbox: bool = True,
    on_mark: Callable[[Mark], object] = lambda mark: None,
) -> Marks:
    """Waves go in the subfolder `waves`. Where no sandbox works, a student's own copy is checked
    without one. A folder whose `lab` has to be given is taken for somebody else's, and refused."""
    if not folder.is_dir():
        raise CooscaError(f"There is no folder {folder}.")
    must_have_sandbox, lab = lab is not None, lab or lab_of_copy(folder)
    bubblewrap = _bubblewrap(must_have_sandbox) if sandbox else None
    submission = read_submission(folder.resolve(), lab)
    if bubblewrap and lab.folder.is_relative_to(folder.resolve()):
        marks = _mark_in_one_sandbox(lab, submission.files, bubblewrap, folder / WAVES)
        for mark in marks.tests:
            on_mark(mark)
    else:
        chosen = grading_sandbox(lab, bubblewrap, [folder.resolve()])
        marks = mark_files(lab, submission.files, chosen, waves=folder / WAVES, on_mark=on_mark)
    return marks.noting(submission.notes)


def _bubblewrap(is_needed: bool) -> Path | None:
    try:
        return working_bubblewrap()
    except CooscaError:
        if is_needed:
            raise
    say("No sandbox works here, so this folder's code runs with all your rights.")
    return None


def _mark_in_one_sandbox(
    lab: Lab, files: Mapping[str, bytes], bubblewrap: Path, waves: Path
) -> Marks:
    """The folder holds its lab's checks, so those are its own code too."""
    from coosca.sandbox.simulators import call_with_simulators

    paths = [*(lab.folder / name for name in PUBLIC_FILES), *lab.skeleton_files]
    paths = [path for path in paths if path.is_file() and path.resolve() == path]
    given = {f"lab/{path.relative_to(lab.folder)}": path.read_bytes() for path in paths}
    sandbox = replace(grading_sandbox(lab, bubblewrap), limits=_FOR_ALL_CHECKS)
    job, address = partial(_mark_here, lab.name, dict(files)), waves.parent.absolute().as_uri()
    try:
        answer = call_with_simulators(
            sandbox,
            job,
            doing="Running the lab's checks",
            files=given,
            with_yosys=has_verilog(files),
        )
        marks = Marks.from_json(answer["marks"])
        for mark in marks.tests:
            remove_wave(waves, mark.name)
        for name, text in answer["waves"].items():
            keep_wave(waves, Path(name).stem, text)

        def shown(mark: Mark) -> Mark:
            message = mark.message.replace(f"file://{answer['folder']}", address)
            message = message.replace(answer["folder"], str(waves.parent))
            name, message, remarks = map(printable, (mark.name, message, mark.remarks))
            return replace(mark, name=name, message=message, remarks=remarks)

        return Marks(list(map(shown, marks.tests)), list(map(printable, marks.flags)))
    except JobFailed as error:
        raise CooscaError(printable(str(error))) from None
    except (LookupError, TypeError, AttributeError):
        raise CooscaError(f"The checks in {lab.folder} gave no marks.") from None


def _mark_here(name: str, files: Mapping[str, bytes]) -> dict[str, Any]:
    lab, folder = replace(Lab.read(Path("lab")), name=name), Path(mkdtemp())
    marks = mark_files(lab, files, Sandbox(None, lab.limits), waves=folder / WAVES)
    waves = {path.name: path.read_text() for path in folder.glob(f"{WAVES}/*.vcd")}
    return {"marks": marks.to_json(), "waves": waves, "folder": str(folder)}
