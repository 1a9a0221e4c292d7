"""What `lab check` tells a student besides the score."""

import shutil

import pytest

from coosca.cli.main import main
from coosca.sandbox import Sandbox
from coosca.teach import check_folder, find_lab, start_lab
from coosca.teach.marking import mark_files
from coosca.teach.waves import keep_wave
from tests.teach.answers import SOLUTIONS, write

CHECKS = """
from coosca.teach import Wrong, check

def count(pins, cycles):
    return [pins.cycle().count for _ in range(cycles)]

def expect_counting(work, cycles):
    trace = work.elaborate("counter").drive(count, cycles)
    for cycle, seen in enumerate(trace.seen):
        if seen != cycle:
            raise Wrong("It does not count.", look=trace.wave(cycle))

@check("counts", points=10)
def counts(work):
    expect_counting(work, 50)
"""
RIGS = """
from amaranth.lib.wiring import Out
from coosca.teach.rigs import Rig, student

def counter():
    rig = Rig(count=Out(8))
    student("mine", "build")(rig.m, rig.count)
    return rig
"""
COUNTS = "m.d.sync += count.eq(count + 1)"


def source(*lines):
    return "from amaranth import *\ndef build(m, count):\n" + "".join(f"    {x}\n" for x in lines)


@pytest.fixture
def lab(tmp_path):
    files = {"lab.toml": 'format = 1\ntitle = "Count"\nfiles = ["mine.py"]', "handout.md": ""}
    files |= {"skeleton/mine.py": source("pass"), "rigs.py": RIGS, "checks.py": CHECKS}
    return find_lab(write(tmp_path / "count", files))


def marked(lab, *lines, hidden=False):
    files = {"mine.py": source(*lines).encode()}
    waves = lab.folder.parent / "waves"
    return mark_files(lab, files, Sandbox(None), waves=waves, hidden=hidden).tests


def test_prints_are_shown_up_to_the_failure(lab):
    (mark,) = marked(
        lab,
        "print('building')",
        "m.d.sync += count.eq(Mux(count == 30, 0, count + 1))",
        "m.d.sync += Print(Format('{:02x} {}', count, (-count)[:8].as_signed()))",
        "m.d.comb += Print('high' , count[4])",
        "m.d.sync += Assert(count != 29, 'not 29')",
    )
    lines = [line.strip() for line in mark.remarks.splitlines()]
    assert lines[:4] == ["Your Python printed:", "building", "Your hardware printed:", "..."]
    assert (
        "cycle 30: 1e -30" in lines and "cycle 29: The Assert at mine.py:7 fails. not 29" in lines
    )
    assert [line for line in lines if "high" in line] == ["cycle 16: high 1", "cycle 31: high 0"]
    assert not any("cycle 32" in line for line in lines)


def test_a_check_that_passes_shows_the_first_prints(lab):
    (mark,) = marked(lab, COUNTS, "m.d.sync += Print(count)")
    lines = mark.remarks.splitlines()
    assert mark.score == 10 and (lines[1], lines[-1], len(lines)) == ("  cycle 0: 0", "  ...", 22)


def test_hidden_checks_import_from_the_open_ones_and_show_no_prints(lab):
    hidden = (
        "from checks import *\nimport checks\n"
        '@check("far", points=5, needs=[counts])\n'
        "def far(work):\n    checks.expect_counting(work, 300)\n"
    )
    write(lab.folder, {"hidden/checks.py": hidden})
    marks = marked(lab, COUNTS, "m.d.sync += Print(count)", hidden=True)
    assert [(m.name, m.score, bool(m.remarks)) for m in marks] == [
        ("counts", 10, True),
        ("far", 0, False),
    ]


def test_a_slip_is_named_under_the_first_failure(lab):
    (mark,) = marked(lab, "count.eq(count + 1)")
    assert "Advice: mine.py:3: An `.eq` does nothing" in mark.remarks
    (mark,) = marked(lab, "if count == 3:", "    pass")
    assert '"mine.py", line 3' in mark.message and "with m.If(condition):" in mark.message


def test_a_loop_is_not_blamed_on_the_rig(lab):
    (mark,) = marked(lab, "m.d.comb += count.eq(count + 1)")
    assert "mine.py:3: your hardware drives count" in mark.message and "rig" not in mark.message


def test_a_wave_goes_when_its_check_passes(lab, tmp_path, monkeypatch):
    start_lab(lab, copy := tmp_path / "my copy")
    opened = []
    monkeypatch.setattr("webbrowser.open", lambda page: not opened.append(page))
    assert main(["lab", "check", str(copy), "--no-sandbox", "--open"]) == 1
    assert opened == [(copy / "waves/counts.html").as_uri()]
    write(copy, {"mine.py": source(COUNTS), "waves/mine.vcd": "$date $end"})
    assert check_folder(copy, sandbox=False).score == 10
    assert [path.name for path in (copy / "waves").iterdir()] == ["mine.vcd"]


def test_a_signals_name_stays_text_in_the_page(tmp_path):
    keep_wave(tmp_path, "a", "$date $end $var wire 1 ! </pre><script>alert(1)</script> $end")
    assert (tmp_path / "a.html").read_text().count("<script") == 1


@pytest.mark.slow
def test_the_page_opens_at_the_failure_with_the_students_signals(tmp_path):
    from playwright.sync_api import expect, sync_playwright

    text = (SOLUTIONS / "alu/alu.py").read_text().replace("left.as_signed() <", "left <")
    work = {"alu.py": text.encode()}
    mark_files(find_lab("alu"), work, Sandbox(None), waves=tmp_path)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((tmp_path / "comparisons.html").as_uri())
        expect(page.locator(".scope")).to_have_text(["top", "top.rig.my_alu"])
        operand = page.locator(".signal", has_text="execute_rs1").locator("span").nth(1)
        expect(operand).to_have_text("fffffffffffffff9")
        page.get_by_label("All signals").check()
        expect(page.locator(".scope", has_text="decoder")).to_be_visible()
