"""A recording as one HTML file, made from sim/viewer, that needs no network."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from coosca.isa import REGISTER_NAMES
from coosca.isa.floating import FLOAT_REGISTER_NAMES
from coosca.simulate.viewer.dependencies import Forward, dependencies
from coosca.simulate.viewer.journeys import Journey
from coosca.simulate.viewer.recording import USUAL_CYCLES, Code, Recording
from coosca.software import Program
from coosca.tools import Kind, shipped

PAGE = Kind("a page from `coosca view`", rb"<!doctype html>.{0,200}<title>coosca view</title>")

Item = TypeVar("Item")
_FORMAT_VERSION = 2
_LINES_AROUND = 4
_SCRIPTS = ("run.js", "registers.js", "chart.js", "panels.js", "search.js", "controls.js")


def html_page(recording: Recording) -> str:
    def read(name: str) -> str:
        return shipped("sim", "viewer", name).read_text(encoding="utf-8")

    # With no `<` in it, no text from a program can end the script that holds it.
    data = json.dumps(_data(recording), separators=(",", ":")).replace("<", "\\u003c")
    parts = {"STYLE": read("style.css"), "DATA": data, "SCRIPT": "".join(map(read, _SCRIPTS))}
    return re.sub(r"/\*(STYLE|DATA|SCRIPT)\*/", lambda mark: parts[mark[1]], read("page.html"))


def _data(recording: Recording) -> dict[str, Any]:
    """sim/viewer/run.js reads this."""
    soc, program, journeys = recording.soc, recording.program, recording.journeys
    places = _numbered((journey.pc, recording.code(journey)) for journey in journeys)
    shapes = _numbered(journey.shape for journey in journeys)
    codes = [_code(program, pc, code) for pc, code in places]
    forwards: list[object] = []
    waits: list[object] = []
    for link in dependencies(recording):
        (forwards if isinstance(link, Forward) else waits).extend(link)
    return {
        "version": _FORMAT_VERSION,
        "program": Path(program.name).name,
        "design": soc.origin.name if soc.origin else soc.platform.hart.isa,
        "ending": _ending(recording),
        "begin": recording.begin,
        "end": recording.end,
        "stages": recording.stages,
        "widths": [stage.width for stage in soc.core.stages],
        "events": [vars(event) for event in recording.events],
        "eventSets": recording.event_sets,
        "happening": list(recording.happening),
        "registerNames": [*REGISTER_NAMES, *FLOAT_REGISTER_NAMES][: len(recording.registers)],
        "floatBits": soc.platform.hart.flen,
        "fcsr": recording.fcsr,
        "registers": [f"{value:x}" for value in recording.registers],
        "codes": codes,
        "sources": _sources(program, codes),
        "shapes": list(shapes),
        # A column for each member, as millions of small lists would take far more memory.
        "rows": {
            "code": [places[journey.pc, recording.code(journey)] for journey in journeys],
            "shape": [shapes[journey.shape] for journey in journeys],
            "start": [journey.start for journey in journeys],
            "fate": "".join(journey.fate[0] for journey in journeys),
            "lane": "".join(str(journey.lane) for journey in journeys),
            "detail": [_detail(journey) for journey in journeys],
        },
        "forwards": forwards,
        "waits": waits,
    }


def _numbered(items: Iterable[Item]) -> dict[Item, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


def _detail(journey: Journey) -> object:
    """Values are text, since JavaScript's numbers hold only 53 bits."""
    if isinstance(detail := journey.detail, tuple):
        return "{:x} {:x}".format(*detail)
    return f"{detail:x}" if journey.fate == "retired" else detail


def _code(program: Program, pc: int, code: Code) -> dict[str, Any]:
    path, line = program.source_line(pc) or ("", 0)
    place = {"pc": f"{pc:x}", "symbol": program.symbol_at(pc) or "", "file": path, "line": line}
    return place | {"text": code.text, "brick": code.brick, "writes": code.writes}


def _sources(program: Program, codes: list[dict[str, Any]]) -> dict[str, dict[int, str]]:
    """The lines near those that ran, by file and number."""
    texts = {path: program.source_text(path) for path in {code["file"] for code in codes} if path}
    sources: dict[str, dict[int, str]] = {path: {} for path in sorted(texts)}
    for code in codes:
        text, line = texts.get(code["file"], ()), code["line"]
        for near in range(max(line - _LINES_AROUND, 1), min(line + _LINES_AROUND, len(text)) + 1):
            sources[code["file"]][near] = text[near - 1].rstrip().expandtabs(8)
    return sources


def _ending(recording: Recording) -> dict[str, Any] | None:
    """What the page announces: a fault, or that the window does not reach the program's end."""
    result, end = recording.result, recording.end
    if result is None:
        text = f"The window ends at cycle {end:,}, but the program runs on. See later cycles with "
        return {"text": f"{text}--window {end}:{end + USUAL_CYCLES}.", "isFault": False}
    if not (result.fault or result.message):
        return None
    text, kind = (result.fault.report, result.fault.kind) if result.fault else (result.message, "")
    return {"text": text, "isFault": True, "kind": kind, "row": recording.culprit()}
