"""Finding a student's files in whatever was handed in."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath

from coosca.errors import CooscaError
from coosca.teach.archives import MIB, Listing
from coosca.teach.checks import Wrong
from coosca.teach.lab import SKELETONS, Lab, shipped_labs
from coosca.teach.languages import (
    VERILOG,
    VERILOG_HEADERS,
    has_verilog,
    is_plain_name,
    spellings,
    twice_over,
)
from coosca.tools import decode

LARGEST_SOURCES, MOST_SOURCES = MIB, 100
_HELPERS = (".py", ".h", ".inc")
# How Canvas, browsers and file managers name a second copy, and what Notepad adds.
_COPY = r"(-\d+| ?\(\d+\)| \d+| (- )?copy( ?\(?\d+\)?)?)?"


@dataclass(frozen=True)
class Submission:
    files: dict[str, bytes]
    """The lab's files and the helpers beside them, as `clean_source` gives them."""
    notes: list[str] = field(default_factory=list)
    """Each choice that was made between different copies of a file."""


def read_submission(source: Path | Mapping[str, Path], lab: Lab) -> Submission:
    """From a folder, a zip or a loose file, or from several by the names that they are to have.

    Raises Wrong if the student is at fault, and CooscaError if it cannot be read."""
    try:
        if isinstance(source, Path):
            source = {"" if source.is_dir() else source.name: source}
        if any(path.is_symlink() for path in source.values()):
            raise CooscaError("The submission is a link, and no link is followed. Copy its files.")
        with Listing() as listing:
            listing.add(source)
            return _Chooser(listing, lab).submission()
    except OSError as error:
        what = error.filename or "The submission"
        raise CooscaError(f"{what} cannot be read: {error.strerror}.") from None


def clean_source(data: bytes) -> bytes:
    """As UTF-8, with plain line ends."""
    # A declaration of the old encoding would now be untrue.
    text = re.sub(r"\A((?:.*\n)?[ \t]*#.*?coding[:=][ \t]*)[-\w.]+", r"\1utf-8", decode(data))
    return text.replace("\r\n", "\n").replace("\r", "\n").encode()


class _Chooser:
    def __init__(self, listing: Listing, lab: Lab) -> None:
        self.listing, self.lab = listing, lab
        self.paths = sorted(listing.files)
        self.notes: list[str] = []
        self.read = cache(self._read)
        self.lab_in = cache(self._lab_in)

    def submission(self) -> Submission:
        copies = {name: found for name in self.lab.accepted if (found := self._copies_of(name))}
        if not copies:
            raise Wrong(self._why_none())
        chosen = {name: self._choose(name, found) for name, found in copies.items()}
        for name in self.lab.files:
            forms = {each: chosen.pop(each) for each in self.lab.forms_of(name) if each in chosen}
            chosen |= self._one_form(forms)
        helpers = (*_HELPERS, *VERILOG, *VERILOG_HEADERS) if has_verilog(chosen) else _HELPERS
        folders, taken = {path.parent for path in chosen.values()}, set().union(*copies.values())
        for path in self.paths:
            plain = is_plain_name(path.name) and path.suffix in helpers
            if plain and path.parent in folders and path not in taken:
                chosen.setdefault(path.name, path)
        files: dict[str, bytes] = {}
        for name, path in chosen.items():
            files[name] = self.read(path)
            if len(files) > MOST_SOURCES or sum(map(len, files.values())) > LARGEST_SOURCES:
                raise Wrong(f"There are over {MOST_SOURCES} source files or 1 MiB of them.")
        self.notes += [f"An archive was left out. {fault}" for fault in self.listing.faults[:1]]
        self.notes += self._ignored_links()
        return Submission(files, self.notes)

    def _copies_of(self, name: str) -> list[PurePosixPath]:
        stem, suffix = map(re.escape, (Path(name).stem, Path(name).suffix))
        pattern = re.compile(rf"{stem}{_COPY}{suffix}(\.txt)?", re.IGNORECASE)
        others = {each.lower() for each in self.lab.accepted} - {name.lower()}
        found = [p for p in self.paths if pattern.fullmatch(p.name)]
        if len(found) > MOST_SOURCES:
            raise Wrong(f"There are over {MOST_SOURCES} copies of {name}. Hand in one.")
        return [path for path in found if path.name.lower() not in others]

    def _choose(self, name: str, copies: Sequence[PurePosixPath]) -> PurePosixPath:
        if len(copies) == 1:
            return copies[0]
        untouched = self._skeleton_of(name)
        copies = [each for each in copies if self.read(each).split() != untouched] or copies
        # A later lab's copy is an old one, and the last lab's own copies are the ones in use.
        own = [each for each in copies if self.lab_in(each.parent) == self.lab.name]
        elsewhere = [each for each in copies if self.lab_in(each.parent) in ("", self.lab.name)]
        copies = (own if untouched is None else []) or elsewhere or copies

        def rank(path: PurePosixPath) -> tuple[bool, int, bool]:
            return path.name.lower() != name.lower(), len(path.parts), path not in own

        best = min(copies, key=rank)
        if others := [str(each) for each in copies if self.read(each) != self.read(best)]:
            self.notes.append(
                f"There is more than one {name}, and they differ. {best} was marked, "
                f"and not {' or '.join(others[:3])}."
            )
        return best

    def _one_form(self, forms: dict[str, PurePosixPath]) -> dict[str, PurePosixPath]:
        """Of a file in two languages, the one that is not just the skeleton."""
        worked = {n: p for n, p in forms.items() if self.read(p).split() != self._skeleton_of(n)}
        if len(worked) > 1:
            raise Wrong(twice_over([str(path) for path in worked.values()]))
        return worked or dict(list(forms.items())[:1])

    def _skeleton_of(self, name: str) -> list[bytes] | None:
        paths = (
            self.lab.folder / folder / each for folder in SKELETONS for each in spellings(name)
        )
        given = next((path for path in paths if path.is_file()), None)
        return clean_source(given.read_bytes()).split() if given else None

    def _lab_in(self, folder: PurePosixPath) -> str:
        """The lab that `folder` was started for, or "". A zip often lacks the hidden note."""
        with suppress(KeyError, ValueError, TypeError, RecursionError):
            return str(json.loads(self.listing.lab_notes[folder](1000))["lab"])
        if folder.name.lower() in {self.lab.name, self.lab.follows} - {""}:
            return folder.name.lower()
        for lab in (self.lab, *_gathering_labs()):
            given = [name for name in lab.files if (lab.folder / "skeleton" / name).exists()]
            gathers = 0 < len(given) < len(lab.files)
            if gathers and all(folder / name in self.listing.files for name in given):
                return lab.name
        return ""

    def _read(self, path: PurePosixPath) -> bytes:
        if len(data := self.listing.files[path](LARGEST_SOURCES + 1)) > LARGEST_SOURCES:
            raise Wrong(f"{path} is over 1 MiB, the limit for source files.")
        return clean_source(data)

    def _ignored_links(self) -> list[str]:
        links = [link for link in sorted(self.listing.links) if link.name in self.lab.accepted]
        return [f"{link} is a link, and was not followed." for link in links[:3]]

    def _why_none(self) -> str:
        if reasons := self.listing.faults[:1] or self._ignored_links():
            return " ".join(reasons)
        if not self.paths:
            return f"The submission is empty. It should have {', '.join(self.lab.files)}."
        wanted = (*self.lab.files, *self.lab.verilog)
        others = ", ".join(map(str, self.paths[:8]))[:400]
        return f"The submission has no {' or '.join(wanted)}. It has: {others}."


@cache
def _gathering_labs() -> list[Lab]:
    """Those that start with copies of earlier labs' files."""
    labs = shipped_labs()
    return [x for x in labs if not all((x.folder / "skeleton" / n).exists() for n in x.files)]
