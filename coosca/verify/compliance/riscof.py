"""Runs riscof, serves its plugin's requests, and keeps its report."""

import html
import json
import os
import re
import subprocess
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import partial
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from coosca.errors import CooscaError
from coosca.simulate import build_model
from coosca.system import SoC
from coosca.tools import Parcel, ToolError, check_output, run_jobs, say, write_atomically
from coosca.tools.kinds import Kind
from coosca.verify.compliance.configuration import write_configuration
from coosca.verify.compliance.needs import Needs
from coosca.verify.compliance.running import (
    ArchitecturalTest,
    signature_on_core,
    signature_on_spike,
)
from coosca.verify.compliance.suite import Suite, find_suite
from coosca.verify.outside import require_riscof, require_spike
from coosca.verify.recipe import Recipe
from coosca.verify.report import Report, TestResult

_REQUEST = "coosca-request "
_NOTHING_SELECTED = "No Tests Selected"
_NOT_SELECTED = "the design does not meet the conditions in its RVTEST_CASE"
_REPORT_MARK = "<!-- coosca-compliance-v1 -->"
REPORT = Kind(
    "an earlier report",
    rb'<!DOCTYPE html>\s*<html>\s*<head>\s*<meta charset="utf-8"/>\s*<title>Test Report</title>'
    rb"\s*<style>",  # riscof's own page links to its style sheet.
)
_LONGEST_LINE = 200
_CORE, _SPIKE = "DUT", "Reference"


def verify_compliance(
    soc: SoC,
    *,
    suite: Path | str | None = None,
    only: Sequence[str] = (),
    report: Path | str | None = None,
    simulator: str = "verilator",
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Report:
    """`only` holds parts of names. `report` is where riscof's HTML page goes."""
    page = Path(report) if report else None
    if page:
        check_output(page, REPORT)
    hart = soc.platform.hart
    found = find_suite(suite, hart)
    chosen = _chosen(found.candidates(hart), only)
    # riscof has the last word, but need not read a gigabyte of tests that cannot apply.
    unmet = {
        name: reason for name, path in chosen.items() if (reason := Needs(path).unmet_by(hart))
    }
    sources = {name: path for name, path in chosen.items() if name not in unmet}
    hint = f"Those for this design are in a folder named rv{hart.xlen}i_m."
    hint = next((f"{name} {reason}." for name, reason in unmet.items()), hint)
    nothing = CooscaError(f"No test applies to {hart.isa} among {found.description}. {hint}")
    if not sources:
        raise nothing
    say(f"Using {found.description}.")
    if not scheduler:
        require_spike()
        if simulator == "verilator":
            build_model(soc)  # Once, and with any error in the design told once.

    recipe = Recipe.of(soc)
    server = _Server(found, sources, recipe, simulator, recipe.placement(jobs, scheduler))
    with TemporaryDirectory(prefix="coosca-") as name:
        folder = Path(name).resolve()
        for test, source in sources.items():
            link = folder / "suite" / f"{test}.S"
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source)
        write_configuration(soc.platform, folder)
        output = _run_riscof(folder, found.headers, partial(server.serve, folder / "suite"))
        if _NOTHING_SELECTED in output:
            raise nothing
        if not (folder / "work" / "report.html").exists():
            raise ToolError(f"riscof failed:\n{output[-2000:].strip()}", output)
        if page:
            write_atomically(page, _whole_page(folder / "work", found), REPORT)
    extra = {"suite": found.kind, "report": str(page) if page else None}
    results = {result.name: result for result in server.results()}
    skips = {name: TestResult(name, "skipped", unmet.get(name, _NOT_SELECTED)) for name in chosen}
    return Report(list((skips | results).values()), extra)


def _chosen(sources: dict[str, Path], only: Sequence[str]) -> dict[str, Path]:
    def matches(name: str, pattern: str) -> bool:
        return fnmatchcase(name.lower(), f"*{pattern.lower()}*")

    for pattern in only if sources else ():
        if not any(matches(name, pattern) for name in sources):
            raise CooscaError(f"No test matches {pattern}. Names look like {next(iter(sources))}.")
    return {n: s for n, s in sources.items() if not only or any(matches(n, p) for p in only)}


class _Server:
    """Runs the tests that riscof selects, first on the core and then on Spike."""

    def __init__(
        self,
        suite: Suite,
        sources: dict[str, Path],
        recipe: Recipe,
        simulator: str,
        placement: dict[str, Any],
    ) -> None:
        self.sources, self.placement = sources, placement
        files = (path for path in suite.headers.rglob("*") if path.is_file())
        self.headers = Parcel.pack(suite.headers, files)
        self.runners: dict[str, tuple[str, Callable[[ArchitecturalTest], str]]] = {
            _CORE: ("the design", partial(signature_on_core, recipe, simulator)),
            _SPIKE: ("Spike", partial(signature_on_spike, recipe)),
        }
        self.signatures: dict[str, dict[str, str]] = {_CORE: {}, _SPIKE: {}}
        self.errors: dict[str, str] = {}

    def serve(self, links: Path, request: dict[str, Any]) -> None:
        tests, destinations = [], {}
        for entry in request["tests"]:
            name = Path(entry["path"]).relative_to(links).as_posix().removesuffix(".S")
            source, macros = self.sources[name].read_bytes(), tuple(entry["macros"])
            destinations[name] = Path(entry["signature"])
            if name in self.errors:  # It has failed already, and might keep Spike for minutes.
                destinations[name].write_text("not run\n")
            else:
                tests.append(ArchitecturalTest(name, source, self.headers, entry["isa"], macros))
        where, job = self.runners[request["role"]]
        description = f"Running {len(tests)} architectural tests on {where}"
        for done in run_jobs(job, tests, **self.placement, description=description):
            # An empty signature fails in riscof's report too.
            destinations[done.item.name].write_text(done.value or "")
            self.signatures[request["role"]][done.item.name] = done.value or ""
            if done.error:
                # An assembler's error quotes a whole expanded macro.
                lines = (line[:_LONGEST_LINE] for line in done.error.splitlines())
                self.errors.setdefault(done.item.name, "\n".join(lines))

    def results(self) -> list[TestResult]:
        """Compared here as well, because riscof's exit status is 0 whatever it finds."""
        results = []
        for name, ours in sorted(self.signatures[_CORE].items()):
            reason = self.errors.get(name) or _difference(ours, self.signatures[_SPIKE][name])
            results.append(TestResult(name, "failed" if reason else "passed", reason))
        return results


def _difference(ours: str, spikes: str) -> str:
    pairs = zip_longest(ours.split(), spikes.split(), fillvalue="missing")
    for index, (our, their) in enumerate(pairs):
        if our != their:
            return f"word {index} of its signature is {our}, where Spike's is {their}"
    return "" if ours else "its signature is empty"


def _run_riscof(folder: Path, headers: Path, serve: Callable[[dict[str, Any]], None]) -> str:
    options = ["--suite=suite", f"--env={headers}", "--work-dir=work", "--no-browser"]
    # Our PYTHONPATH is for another Python, and riscof needs no git for a suite outside any.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {"GIT_PYTHON_REFRESH": "quiet", "PYTHONUTF8": "1"}
    lines = []
    with subprocess.Popen(
        [require_riscof().path, "run", *options],
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as riscof:
        assert riscof.stdin and riscof.stdout
        for line in riscof.stdout:
            if line.startswith(_REQUEST):
                serve(json.loads(line.removeprefix(_REQUEST)))
                print("done", file=riscof.stdin, flush=True)
            else:
                lines.append(re.sub(r"\x1b\[[\d;]*m", "", line))
    return "".join(lines)


def _whole_page(work: Path, suite: Suite) -> str:
    """riscof's page, with its style sheet inside and a line that says which tests these are."""
    page = (work / "report.html").read_text(encoding="utf-8").replace(f"{work.parent}/suite/", "")
    style = f"<style>{(work / 'style.css').read_text(encoding='utf-8')}</style>"
    page = re.sub(r"<link[^>]*style\.css[^>]*>", lambda _: style, page, count=1)
    label = f"<p><strong>Run with {html.escape(suite.description)}.</strong></p>"
    return re.sub(r"<body[^>]*>", lambda tag: f"{tag[0]}{_REPORT_MARK}{label}", page, count=1)
