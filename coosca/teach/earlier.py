"""The work that a student takes with them from one lab into a later one."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from coosca.errors import CooscaError
from coosca.teach.lab import KEPT, Lab, lab_of_copy
from coosca.teach.languages import VERILOG, VERILOG_HEADERS, is_verilog


def carried_over(lab: Lab, before: Lab, files: Mapping[str, bytes]) -> list[str]:
    """Which of a student's `files` of the lab `before` they go on with in `lab`."""
    if before.name != lab.follows:
        return []
    given = {(path.name, *path.read_bytes().split()) for path in before.skeleton_files}
    written = [name for name, text in files.items() if (name, *text.split()) not in given]
    if not (mains := [name for name in written if name in lab.accepted]):
        return []
    suffixes = (*VERILOG, *VERILOG_HEADERS) if lab.language_of(mains) == "verilog" else (".py",)
    reserved = {*lab.accepted, *(path.name for path in lab.skeleton_files)}
    return mains + [name for name in written if name.endswith(suffixes) and name not in reserved]


def from_lab_before(lab: Lab, folder: Path, language: str | None) -> dict[str, Path]:
    """From the newest copy beside `folder` of the lab that this one follows."""
    found = []
    for copy in _copies_beside(folder) if lab.follows else ():
        with suppress(CooscaError, OSError):  # It may be any folder, and anybody's.
            paths = [path for path in sorted(copy.iterdir()) if _is_source(path, lab)]
            names = carried_over(lab, lab_of_copy(copy), {p.name: p.read_bytes() for p in paths})
            if names and language in (None, lab.language_of(names) or language):
                found.append({name: copy / name for name in names})
    return max(found, key=lambda work: max(p.stat().st_mtime for p in work.values()), default={})


def from_any_lab(folder: Path, forms: Collection[str]) -> dict[str, Path]:
    """The newest copy of a file. Verilog brings the modules and headers beside it."""
    found = [copy / n for copy in _copies_beside(folder) for n in forms if (copy / n).is_file()]
    if not (newest := max(found, key=lambda path: path.stat().st_mtime, default=None)):
        return {}
    from coosca.teach.verilog.sources import files_of

    return {path.name: path for path in (files_of(newest) if is_verilog(newest.name) else [newest])}


def _copies_beside(folder: Path) -> list[Path]:
    return [note.parent for note in folder.resolve().parent.glob(f"*/{KEPT}")]


def _is_source(path: Path, lab: Lab) -> bool:
    is_wanted = path.name in lab.accepted or path.suffix in (".py", *VERILOG, *VERILOG_HEADERS)
    return is_wanted and path.is_file()
