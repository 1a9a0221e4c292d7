"""What workers do. A task takes and gives plain values, and needs neither Django nor the
server's disk. Students' code runs only inside the sandboxes that it starts."""

import re
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote

from coosca.errors import CooscaError
from coosca.sandbox import Sandbox, working_bubblewrap
from coosca.teach import Lab, Marks, Wrong
from coosca.teach.marking import grading_sandbox, mark_files, no_marks, printable
from coosca.teach.submissions import read_submission
from coosca.tools import cached, shipped

Files = Mapping[str, str]
PIPELINE, WAVE, PACKAGE = "pipeline.html", "run.vcd", "board.json"
_WAVE_LINE = re.compile(r"\n *to see it: open \S*/([^/\s]+)\.html in a browser, at cycle (\d+).*")


@dataclass(frozen=True)
class Outcome:
    result: dict[str, Any] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Compressed with zlib."""
    error: str = ""
    """A fault of the lab or the machine. A student's own is part of the result."""


@dataclass(frozen=True)
class LabSource:
    name: str
    folder: Path | None = None
    """Where the server has a teacher's own lab, and `archive` is its zip."""
    archive: bytes = field(default=b"", repr=False)

    def read(self) -> Lab:
        if not self.folder:
            return Lab.read(shipped("labs", self.name))
        if _is_there(self.folder):
            return Lab.read(self.folder)
        return Lab.read(cached("class-lab", self.archive, self._unpack) / self.name)

    def _unpack(self, folder: Path) -> None:
        folder.chmod(0o700)  # It holds the hidden checks.
        zipfile.ZipFile(BytesIO(self.archive)).extractall(folder)


@dataclass(frozen=True)
class Place:
    lab: LabSource
    data_folder: Path
    """The server's, which no sandbox may see, wherever it lies."""

    def open(self) -> tuple[Lab, Sandbox]:
        lab = self.lab.read()
        private = [self.data_folder] if _is_there(self.data_folder) else []
        return lab, grading_sandbox(lab, bubblewrap(), private)


@cache
def bubblewrap() -> Path:
    try:
        return working_bubblewrap()
    except CooscaError as error:
        # The rest of that message offers --no-sandbox, which the server does not have.
        raise CooscaError(
            f"{str(error).partition('docs/grading.md')[0].strip()}\nThe server does not run "
            "without one. docs/grading.md tells how to allow one, in a container too."
        ) from None


def check(place: Place, files: Files) -> Outcome:
    """The public checks, with a wave of each that fails."""
    with TemporaryDirectory(prefix="coosca-") as name:
        waves = Path(name, "waves")
        result = _marks(place, files, hidden=False, waves=waves).to_json()
        kept = {}
        for test in result["tests"]:
            line = _WAVE_LINE.search(test["message"])
            if line and (file := waves / f"{unquote(line[1])}.vcd") in waves.glob("*.vcd"):
                kept[file.name] = zlib.compress(file.read_bytes())
                test["message"] = test["message"].replace(line[0], "")
                test["wave"], test["cycle"] = file.name, int(line[2])
            test["message"] = test["message"].replace(f"{name}/", "")
    return Outcome(result, kept)


def mark(place: Place, files: Files) -> Outcome:
    return Outcome(_marks(place, files, hidden=True).to_json())


def try_lab(place: Place) -> Outcome:
    """Marks the skeleton, which shows the checks and their faults, and builds their tools."""
    lab, sandbox = place.open()
    paths = [path for path in (lab.folder / "skeleton").iterdir() if path.is_file()]
    files = {path.name: path.read_bytes() for path in paths}
    return Outcome(mark_files(lab, files, sandbox, hidden=True).to_json())


def compare(place: Place, work: Mapping[str, Files]) -> Outcome:
    from coosca.teach.similarity import similar_pairs

    lab, sandbox = place.open()
    return Outcome({"pairs": [asdict(pair) for pair in similar_pairs(lab, work, sandbox)]})


def run(
    place: Place,
    files: Files,
    owner: str,
    *,
    design: str,
    sources: Sequence[str],
    input: str,
    first_cycle: int,
    wave: bool,
) -> Outcome:
    from coosca.teach.trying import Bench, try_program

    lab, sandbox = place.open()
    bench = Bench(lab, _encoded(files), sandbox, owner)
    try:
        trial = try_program(bench, design, sources, input, first_cycle=first_cycle, wave=wave)
    except Wrong as error:
        return Outcome({"failure": printable(str(error))})
    made = {PIPELINE: trial.pipeline, WAVE: trial.wave}
    kept = {name: zlib.compress(text.encode()) for name, text in made.items() if text}
    result = {"output": trial.output, "summary": trial.summary, "message": trial.message}
    return Outcome(result | {"has_pipeline": PIPELINE in kept, "has_wave": WAVE in kept}, kept)


def build(
    place: Place,
    files: Files,
    owner: str,
    *,
    design: str,
    sources: Sequence[str],
    board: str,
    simulated: bool,
) -> Outcome:
    from coosca.teach.board_package import build_package
    from coosca.teach.trying import Bench

    lab, sandbox = place.open()
    bench = Bench(lab, _encoded(files), sandbox, owner)
    try:
        package = build_package(bench, design, sources, board, simulated=simulated)
    except Wrong as error:
        return Outcome({"failure": printable(str(error))})
    return Outcome({"failure": ""}, {PACKAGE: zlib.compress(package.to_bytes())})


def _marks(place: Place, files: Files, **how: Any) -> Marks:
    """By way of a folder, so that the files count just as they do for `coosca grade`."""
    lab, sandbox = place.open()
    with TemporaryDirectory(prefix="coosca-") as name:
        for file, content in _encoded(files).items():
            Path(name, file).write_bytes(content)
        try:
            found = read_submission(Path(name), lab)
        except Wrong as error:
            return no_marks(lab, str(error))
    return mark_files(lab, found.files, sandbox, **how).noting(found.notes)


def _encoded(files: Files) -> dict[str, bytes]:
    return {name: text.encode() for name, text in files.items()}


def _is_there(folder: Path) -> bool:
    """A cluster's worker may be on another machine, or another user."""
    try:
        return folder.is_dir()
    except PermissionError:
        return False
