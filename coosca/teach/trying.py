"""Running a program on a student's own design, in a sandbox, for somebody who has no tools.

No marks depend on it, so the design and its simulator share one sandbox, and all that comes out
is taken as the student's own words.
"""

import re
import time
import zipfile
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

from coosca.sandbox import JobFailed, Limits, Sandbox
from coosca.teach.checks import Wrong
from coosca.teach.lab import Lab
from coosca.teach.languages import has_verilog
from coosca.teach.marking import printable
from coosca.tools import cache_root, scratch_folder, shipped, write_atomically

LIMITS = Limits(seconds=300, memory_mib=4096, processes=256)
MOST_CYCLES, VIEWER_CYCLES, WAVE_CYCLES = 20_000_000, 5000, 200
_SHIPPED_DESIGNS = ("five_stage", "standard", "tiny")
_PROGRAM_SUFFIXES = (".c", ".S", ".s")
_LONGEST_OUTPUT = 1 << 16
_BUILDS, _LARGEST_BUILDS, _BUILDS_LAST_SECONDS = "builds.zip", 8 << 20, 24 * 3600


@dataclass(frozen=True)
class Trial:
    output: str
    summary: str
    message: str
    pipeline: str
    """The viewer's page. It may hold any script, so give it no origin's rights."""
    wave: str


@dataclass(frozen=True)
class Bench:
    """A student's files, and a sandbox to try them in.

    What one call builds is lent to the next with the same `owner`, and to nobody else. So a
    design is compiled again only when it has changed."""

    lab: Lab
    files: Mapping[str, bytes]
    sandbox: Sandbox
    owner: str

    def call(self, job: Callable[[], dict[str, Any]], *, doing: str) -> dict[str, Any]:
        from coosca.sandbox.simulators import call_with_simulators

        skeleton = self.lab.skeleton(self.lab.language_of(self.files)).values()
        given = (path for path in skeleton if path.is_file() and path.name not in self.lab.twins)
        files = {path.name: path.read_bytes() for path in given} | dict(self.files)
        kept = _builds_folder() / self.owner
        with suppress(FileNotFoundError):
            files[_BUILDS] = kept.read_bytes()
        # The rest of the core may need a brick that the lab withholds from its checks.
        sandbox = replace(self.sandbox, limits=LIMITS, replaced={})
        try:
            answer = call_with_simulators(
                sandbox,
                partial(_with_builds, job),
                doing=doing,
                files=files,
                with_yosys=has_verilog(self.files),
            )
            write_atomically(kept, b64decode(answer.pop("builds")))
        except JobFailed as error:
            raise Wrong(str(error)) from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise Wrong(f"{doing} ended with no result.") from None
        return dict(answer)


def designs_in(files: Mapping[str, str]) -> list[str]:
    """The student's files that look like designs, and then the shipped designs."""
    own = [name for name in sorted(files) if re.search(r"(?m)^def design\(", files[name])]
    return [*(name for name in own if name.endswith(".py")), *_SHIPPED_DESIGNS]


def programs_in(files: Mapping[str, str], lab: Lab) -> list[list[str]]:
    """The sources of each program that the student may mean, and then the shipped examples."""
    sources = sorted(name for name in files if name.endswith(_PROGRAM_SUFFIXES))
    starts = [n for n in sources if re.search(r"\bmain\s*[(:]|\b_start\s*:", files[n])]
    skeleton = {path.name for path in (lab.folder / "skeleton").iterdir()}
    own = []
    for start in starts:
        if start in skeleton or start in lab.files:
            parts = [name for name in sources if name in lab.files]
        else:
            parts = [name for name in sources if name not in skeleton and name not in lab.files]
        own.append([start, *(name for name in parts if name not in starts)])
    examples = {path.stem for path in shipped("sw", "examples").glob("*.[cS]")}
    return [*own, *([name] for name in ["hello", *sorted(examples - {"hello"}), "coremark"])]


def try_program(
    bench: Bench,
    design: str,
    sources: Sequence[str],
    input: str = "",
    *,
    first_cycle: int = 0,
    wave: bool = False,
) -> Trial:
    """The viewer and the wave begin at `first_cycle`. Raises Wrong if nothing could run."""
    from coosca.simulate.verilate import prepare_runtime

    if wave:
        prepare_runtime("vcd")
    job = partial(_try, design, list(sources), input.encode(), first_cycle, wave)
    answer = bench.call(job, doing="Running your design")
    words = (
        str(answer.get(key, ""))[-_LONGEST_OUTPUT:] for key in ("output", "summary", "message")
    )
    pages = (str(answer.get(key, "")).encode(errors="replace") for key in ("pipeline", "wave"))
    output, summary, message = (printable(text.replace("\r", "")) for text in words)
    return Trial(output, summary, message, *(page.decode() for page in pages))


def _try(
    design: str, sources: Sequence[str], input: bytes, first_cycle: int, wave: bool
) -> dict[str, Any]:
    from coosca.simulate import run
    from coosca.simulate.viewer import html_page, record
    from coosca.software import build_program
    from coosca.system import load_design

    soc = load_design(design)
    program = build_program(sources, soc.platform)
    result = run(soc, program, input=input, max_cycles=MOST_CYCLES, tuning="off")
    ending = result.outcome if result.exit_code is None else f"exit {result.exit_code}"
    summary = f"{ending}: {result.cycles:,} cycles, {result.instructions:,} instructions"
    answer = {
        "output": result.output[-_LONGEST_OUTPUT:].decode(errors="replace"),
        "summary": f"{summary}, IPC {result.ipc:.2f}.",
        "message": result.message,
    }
    if first_cycle >= result.cycles:
        answer["summary"] += f" It ended before cycle {first_cycle:,}, so there is nothing to draw."
        return answer
    window = first_cycle, first_cycle + VIEWER_CYCLES
    answer["pipeline"] = html_page(record(soc, program, window=window, input=input))
    if wave:
        file, end = Path.home() / "run.vcd", first_cycle + WAVE_CYCLES
        run(soc, program, input=input, max_cycles=end, wave=file, wave_window=(first_cycle, end))
        answer["wave"] = file.read_text(errors="replace")
    return answer


def _builds_folder() -> Path:
    folder = scratch_folder("students")
    folder.chmod(0o700)
    for file in folder.iterdir():
        with suppress(FileNotFoundError):  # Another worker may be tidying too.
            if file.stat().st_mtime < time.time() - _BUILDS_LAST_SECONDS:
                file.unlink()
    return folder


def _with_builds(job: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """In the sandbox, which alone ever opens the zip."""
    root = cache_root() / "entries"
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(_BUILDS) as earlier:
        earlier.extractall(root)
    answer = job()
    # The cache touches an entry when it is used, so it is the stale ones that find no room.
    entries = [each for each in root.glob("*/*/") if not each.is_symlink()]
    entries.sort(key=lambda entry: -entry.stat().st_mtime)
    with zipfile.ZipFile(
        packed := BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        for entry in entries:
            files = [file for file in entry.rglob("*") if file.is_file()]
            if packed.tell() + sum(file.stat().st_size for file in files) < _LARGEST_BUILDS:
                for file in files:
                    archive.write(file, file.relative_to(root))
    return answer | {"builds": b64encode(packed.getvalue()).decode()}
