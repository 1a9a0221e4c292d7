import html
import json
import os
import re
import shutil
import subprocess
from itertools import pairwise

import pytest

from coosca.errors import CooscaError
from coosca.simulate import run
from coosca.simulate.viewer import html_page, konata_log, record
from coosca.software import build_program

HAZARDS = """
    auipc s1, 0x10
textbook:
    ld t0, 0(s1); addi t1, t0, 7; add t2, t1, t1; beqz zero, 1f
    li a0, 1; li a0, 2; li a0, 3
1:  li a0, 0; exit"""


def timing(journey, origin):
    return [(first - origin, end - origin) for _, (first, end) in sorted(journey.spans.items())]


def test_the_textbooks_picture(five_stage, program):
    recording = record(five_stage, program(five_stage, HAZARDS))
    first = next(n for n, j in enumerate(recording.journeys) if j.pc == 0x8000_0004)
    load, use, add, branch, lost, also_lost, target = recording.journeys[first : first + 7]
    assert timing(load, load.start) == [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)]
    assert timing(use, load.start) == [(1, 2), (2, 4), (4, 5), (5, 6), (6, 7)]
    assert recording.reason(load.start + 2, "stall", 1).name == "data hazard"
    assert [j.fate for j in (branch, lost, also_lost, target)] == [
        "retired",
        "flushed",
        "flushed",
        "retired",
    ]
    assert recording.code(also_lost).text == "addi a0, zero, 2"
    assert target.start == lost.flushed_in + 1
    forwards = [(f.producer, f.from_stage, f.consumer) for f in recording.forwards]
    assert [each for each in forwards if each[2] in (use, add)] == [
        (load, 3, use),
        (use, 2, add),
        (use, 2, add),
    ]


@pytest.mark.parametrize("name", ["tiny", "five_stage", "standard"])
def test_every_instruction_is_followed_through_every_stage(design, name):
    soc = design(name)
    recording, result = (
        record(soc, "fibonacci", window=(0, 8000)),
        run(soc, "fibonacci", max_cycles=8000),
    )
    retired = [journey for journey in recording.journeys if journey.fate == "retired"]
    assert len(retired) == result.instructions
    for journey in retired:
        spans = timing(journey, 0)
        assert len(spans) == len(recording.stages)
        assert all(before[1] <= after[0] for before, after in pairwise(spans))
    assert all(older.end < younger.end for older, younger in pairwise(retired))
    happened = sum(times for event, times in result.counters.items() if "forward_rs" in event)
    assert abs(len(recording.forwards) - happened) <= happened // 20


def test_a_window_starts_from_the_registers_of_its_time(five_stage, program):
    counter = program(five_stage, "1: addi s0, s0, 1; j 1b")
    recording = record(five_stage, counter, window=(50_000, 50_100))
    adds = [j.retired.rd_value for j in recording.journeys if j.retired and j.retired.rd]
    assert recording.registers[8] > 12_000
    assert adds[0] == recording.registers[8] + 1
    assert (recording.begin, recording.end, recording.result) == (50_000, 50_100, None)
    with pytest.raises(CooscaError, match="before the window began"):
        record(five_stage, "hello", window=(50_000, None))


def test_konata(five_stage, program):
    recording = record(five_stage, program(five_stage, HAZARDS))
    lines = [line.split("\t") for line in konata_log(recording).splitlines()]
    assert lines[:2] == [["Kanata", "0004"], ["C=", "0"]]
    alive, retired = set(), []
    for command, *fields in lines[2:]:
        if command == "I":
            alive.add(fields[0])
        elif command != "C":
            assert fields[0] in alive
        if command == "R":
            alive.remove(fields[0])
            retired += [int(fields[1])] if fields[2] == "0" else []
    assert retired == list(range(recording.result.instructions))
    assert sum(int(line[1]) for line in lines if line[0] == "C") == recording.end


@pytest.fixture
def in_browser(tmp_path):
    """Opens a page, runs a script in it, and gives what that returns."""
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Debian's chromium")

    def evaluate(page, script):
        helpers = """
            const press = key =>
                document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
            const texts = selector =>
                [...document.querySelectorAll(selector)].map(each => each.textContent);"""
        probe = (
            f"<script>{helpers} document.title = JSON.stringify((() => {{{script}}})());</script>"
        )
        (file := tmp_path / "page.html").write_text(page.replace("</body>", f"{probe}</body>"))
        flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
        flags += " disable-component-update disable-sync dump-dom window-size=1400,900"
        flags += " no-sandbox" * (os.geteuid() == 0)
        command = [
            chromium,
            *(f"--{flag}" for flag in flags.split()),
            f"--user-data-dir={tmp_path}/profile",
        ]
        dom = subprocess.run(
            [*command, file.as_uri()], capture_output=True, text=True, timeout=240
        ).stdout
        return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))

    return evaluate


@pytest.mark.slow
def test_the_page(five_stage, program, in_browser):
    page = html_page(record(five_stage, program(five_stage, HAZARDS)))
    assert not re.search(r"https?:|\bsrc=", page)
    seen = in_browser(page, """
        const seen = {}, written = () => texts("#registers .written");
        byId("search").value = "textbook"; press("n");
        seen.found = [...texts("#instruction .text"), ...texts(".stage .name")];
        seen.stall = texts(".stage.stalled .note");
        press("ArrowRight"); seen.forward = texts("#bypasses text");
        seen.bubble = texts(".stage .text")[2];
        press("f"); seen.flush = texts(".stage.flushed .text");
        press("ArrowLeft"); press("ArrowRight"); seen.written = written();
        seen.ink = new Set(pen.getImageData(0, 0, canvas.width, canvas.height).data).size;
        return seen;""")  # fmt: skip
    assert seen.pop("ink") > 100
    assert seen == {
        "found": ["ld t0, 0(s1)", "Fetch", "Decode", "Execute", "Memory access", "Writeback"],
        "stall": ["waiting", "stall: data hazard"],
        "forward": ["t0"],
        "bubble": "bubble",
        "flush": ["addi a0, zero, 2", "addi a0, zero, 1"],
        "written": ["t17"],
    }


@pytest.mark.slow
def test_source_text_stays_text(five_stage, in_browser, tmp_path):
    line = "int main(void) { return 0; } // </script><b id=bold>你好 /*SCRIPT*/"
    (source := tmp_path / "<i>.c").write_text(line + "\r\n", encoding="utf-8")
    page = html_page(record(five_stage, build_program(source, five_stage.platform)))
    seen = in_browser(page, 'return [texts("#source .here"), texts("h1"), texts("#bold, i")];')
    assert seen == [[f"   1  {line}"], ["<i>.c on five_stage"], []]


@pytest.mark.slow
def test_a_step_draws_no_more_in_a_long_run(design, in_browser):
    page = html_page(record(design("standard"), "primes"))
    rows, drawn, at_end = in_browser(page, """
        let drawn = 0;
        const fillText = pen.fillText.bind(pen);
        pen.fillText = (...given) => { drawn++; fillText(...given); };
        press("End");
        return [rows.length, drawn, view.cycle === run.end - 1];""")  # fmt: skip
    assert rows > 100_000
    assert 0 < drawn < 1000
    assert at_end
