"""The viewer's page in real browsers, at a projector's size, with real keys and clicks."""

import os
import re
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.support.wait import WebDriverWait

from coosca.simulate.viewer import html_page, record
from coosca.software import build_program
from coosca.tools import tools_root
from coosca.tools.conda import install_packages
from tests.simulate.test_floats import THIRD
from tests.software.support import need

pytestmark = pytest.mark.slow
HAZARDS = """
    auipc s1, 0x10
textbook:
    ld t0, 0(s1); addi t1, t0, 7; add t2, t1, t1; beqz zero, 1f
    li a0, 1; li a0, 2; li a0, 3
1:  li s2, 6
2:  jal copy; ld t3, 0(s1); sub s2, s2, t3; addi s2, s2, -1; bnez s2, 2b
    li a0, 0; exit
copy:
    mv a1, s2; ret"""


def geckodriver():
    """Debian has none, so it comes from conda-forge."""
    if found := shutil.which("geckodriver"):
        return found
    prefix = tools_root() / "geckodriver"
    with FileLock(f"{prefix}.lock"):
        if not (prefix / "bin" / "geckodriver").exists():
            install_packages("geckodriver", ["geckodriver"], prefix)
    return str(prefix / "bin" / "geckodriver")


def start(name):
    """Given their paths, Selenium looks for no browser or driver on the network."""
    if name == "firefox":
        need(shutil.which("firefox-esr"), "Debian's firefox-esr")
        options = webdriver.FirefoxOptions()
        options.binary_location = shutil.which("firefox-esr")
        options.add_argument("-headless")
        return webdriver.Firefox(options, webdriver.FirefoxService(geckodriver()))
    need(shutil.which("chromedriver"), "Debian's chromium and chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic disable-component-update disable-dev-shm-usage"
    for flag in flags.split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


class Browser:
    def __init__(self, driver, folder):
        self.driver, self.folder = driver, folder

    def open(self, recording, link="", size=(1280, 720)):
        file = self.folder / f"{os.urandom(4).hex()}.html"
        file.write_text(html_page(recording), encoding="utf-8")
        self.driver.get("about:blank")
        outer, inner = self.driver.get_window_size(), self.ask("[innerWidth, innerHeight]")
        borders = outer["width"] - inner[0], outer["height"] - inner[1]
        self.driver.set_window_size(size[0] + borders[0], size[1] + borders[1])
        self.wait(f"innerWidth === {size[0]} && innerHeight === {size[1]}")
        self.driver.get(file.as_uri() + link)

    def ask(self, expression):
        """Through a script of the page's own, as Firefox hides its constants from a driver."""
        return self.driver.execute_script("return window.eval(arguments[0])", expression)

    def wait(self, condition):
        WebDriverWait(self.driver, 60, 0.05).until(lambda _: self.ask(condition))

    def texts(self, selector):
        return self.ask(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent)")

    def press(self, *keys):
        ActionChains(self.driver, 0).send_keys(*keys).perform()

    def click(self, x, y):
        actions = ActionBuilder(self.driver, duration=0)
        actions.pointer_action.move_to_location(round(x), round(y)).click()
        actions.perform()

    def find(self, text):
        self.press("/", text, Keys.ENTER)
        return self.chosen

    @property
    def chosen(self):
        return self.ask("view.row.code.text")

    def is_whole_in_sight(self, selector):
        return self.ask(f"""[...document.querySelectorAll({selector!r})].map(each => {{
            const box = each.getBoundingClientRect();
            return box.height > 0 && box.top >= 0 && each.scrollWidth <= each.clientWidth + 1 &&
                each.contains(document.elementFromPoint(box.right - 3, box.bottom - 3));
        }})""") == [True] * max(len(self.texts(selector)), 1)

    def notes(self):
        """Each note that the chart draws, and whether it is clear of the labels and the edge."""
        return self.ask("""(() => {
            const drawn = [];
            const isClear = (x, width) => x >= labelsWidth() && x + width <= chartWidth();
            pen.fillText = (text, x) => pen.font.includes("13px") && isNaN(text) &&
                drawn.push([text, isClear(x, pen.measureText(text).width)]);
            drawChart();
            delete pen.fillText;
            return drawn;
        })()""")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    with start(request.param) as driver:
        yield Browser(driver, tmp_path_factory.mktemp("pages"))


@pytest.fixture
def hazards(five_stage, program):
    return record(five_stage, program(five_stage, HAZARDS))


def test_a_stall_a_forward_and_a_flush(browser, hazards):
    assert not re.search(r"https?:|\bsrc=", html_page(hazards))
    browser.open(hazards)
    assert browser.find("textbook") == "ld t0, 0(s1)"
    stages = ["Fetch", "Decode", "Execute", "Memory access", "Writeback"]
    assert browser.texts(".stage .name") == stages
    assert browser.texts(".stage.stalled .note") == ["waiting", "data hazard: t0 from ld"]
    browser.press(Keys.RIGHT)
    assert browser.texts("#bypasses text") == ["t0"]
    assert browser.texts(".stage .text")[2] == "bubble"
    browser.press("f")
    assert browser.texts(".stage.flushed .text") == ["addi a0, zero, 2", "addi a0, zero, 1"]
    assert browser.texts("#registers .written") == ["t17"]
    assert browser.chosen.startswith("beq") and "mispredicted" in browser.texts("#instruction")[0]
    assert ["mispredicted", True] in browser.notes()
    browser.press(Keys.UP, Keys.UP)
    assert browser.texts("#instruction .stall") == [
        "stalls for 1 cycle, data hazard: t0 from ld t0, 0(s1)"
    ]
    assert browser.ask("new Set(pen.getImageData(0, 0, 800, 400).data).size") > 100
    assert browser.ask("byId('ending').hidden")


def test_the_footers_key_goes_forwards(browser, hazards):
    browser.open(hazards, "#40")
    (key,) = [text[0] for text in browser.texts("footer span") if "next stall" in text]
    browser.press(key)
    assert (later := browser.ask("view.cycle")) > 40
    ActionChains(browser.driver, 0).key_down(Keys.SHIFT).send_keys(key).key_up(Keys.SHIFT).perform()
    assert browser.ask("view.cycle") < later


def test_searching(browser, hazards):
    browser.open(hazards)
    assert browser.find("ret") == "jalr zero, 0(ra)"
    browser.press("n", "n")
    assert browser.texts("#found") == ["3 of 6"] and browser.ask("byId('search').value") == "ret"
    for text in ("MV x11,x18", "mv a1"):
        assert browser.find(text) == "addi a1, s2, 0"
    for text in ("0x0000000080000004", "core   0: 3 0x0000000080000004 (0x0004b283) x5  0x00"):
        assert browser.find(text) == "ld t0, 0(s1)"
        browser.press(Keys.END)
    browser.find("absent")
    assert browser.texts("#found") == ["not found"]


def test_the_first_click_and_then_a_reload(browser, hazards):
    browser.open(hazards)
    top, first = browser.ask("[canvas.getBoundingClientRect().top, view.topRow]")
    assert browser.ask("canvas.height / devicePixelRatio === canvas.clientHeight")
    browser.click(200, top + 26 * 14.5)
    assert browser.ask("view.row.index") == first + 13
    browser.press(Keys.RIGHT, Keys.RIGHT)
    before = browser.ask("[view.cycle, view.row.index]")
    browser.wait(f"location.hash === '#{before[0]}:{before[1]}'")
    browser.driver.refresh()
    assert browser.ask("[view.cycle, view.row.index]") == before


@pytest.mark.parametrize("size", [(1280, 720), (1280, 600), (640, 360)])
def test_every_register_can_be_seen_with_the_keys(browser, hazards, size):
    browser.open(hazards, "#40", size)
    assert browser.ask("rowsInSight()") >= 5
    if size[0] < 1280:
        browser.press("r")
    assert browser.is_whole_in_sight("#registers div")


def test_the_chosen_cell_and_whole_notes_stay_in_sight_at_any_zoom(browser, hazards):
    browser.open(hazards)
    browser.find("textbook")
    for _ in range(7):
        browser.press("+", Keys.DOWN, Keys.DOWN, Keys.DOWN)
        assert browser.ask("cyclesInSight()") >= 5
        assert browser.ask("xOf(view.cycle + 1) <= chartWidth() && view.cycle >= view.leftCycle")
        assert browser.ask("yOf(view.row.index + 1) <= chartHeight()")
        assert all(is_clear for _, is_clear in browser.notes())
    assert browser.ask("view.zoom") == 2.5


def test_a_mismatch_page_opens_at_the_wrong_instruction(browser, design, program):
    soc = design("oddities", stamper=False)
    text = "main: .rept 40; nop; .endr; li a1, 13; li a2, 0x8000000000005f06; plus a0, a1, a2; exit"
    browser.open(record(soc, program(soc, text)))
    assert browser.chosen == "plus a0, a1, a2" == browser.texts(".stage.culprit .text")[0]
    assert ["the reference disagrees", True] in browser.notes()
    paragraph = next(
        n for n, each in enumerate(browser.texts("#report pre"), 1) if "actual" in each
    )
    assert "0x8000000000005f14" in browser.texts("#report pre")[paragraph - 1]
    assert browser.is_whole_in_sight(f"#report pre:nth-child({paragraph}), #registers div")
    browser.press(Keys.HOME, "e")
    assert browser.chosen == "plus a0, a1, a2"


def test_an_unhandled_trap_is_announced(browser, five_stage, tmp_path):
    (source := tmp_path / "a.c").write_text("int main(void) { return *(volatile int *)8; }")
    browser.open(record(five_stage, build_program(source, five_stage.platform)))
    assert browser.chosen.startswith("lw") and browser.ask("view.row === culprit")
    assert "load access fault" in browser.texts("#ending")[0]


@pytest.mark.parametrize(
    ("name", "line", "encoding"),
    [
        ("<i>.c", "int main(void) { return 0; } // </script><b id=bold>你好 /*SCRIPT*/", "utf-8"),
        ("a.c", "int main(void) { return 0; } // Größe der Übung", "cp1252"),
        ("作业/a.S", ".globl main; main: li a0, 0; ret // 返回零", "utf-8"),
    ],
)
def test_source_is_shown_and_stays_text(browser, five_stage, tmp_path, name, line, encoding):
    (source := tmp_path / name).parent.mkdir(exist_ok=True)
    source.write_text(line + "\r\n", encoding=encoding)
    browser.open(record(five_stage, build_program(source, five_stage.platform)))
    assert browser.texts("#source .here") == [f"   1  {line}"]
    assert browser.texts("h1") == [f"{Path(name).name} on five_stage"]
    assert browser.texts("#bold, i") == []


def test_a_long_run_says_that_it_goes_on_and_draws_no_more_at_a_step(browser, five_stage, program):
    counter = program(five_stage, "1: addi s0, s0, 1; j 1b")
    browser.open(record(five_stage, counter, window=(0, 50_000)))
    assert "ends at cycle 50,000, but the program runs on" in browser.texts("#headline")[0]
    browser.ask("window.drawn = 0, pen.fillText = () => drawn++, 0")
    browser.press(Keys.END)
    rows, drawn, at_end = browser.ask("[rows.length, drawn, view.cycle === run.end - 1]")
    assert rows > 40_000 and 0 < drawn < 1000 and at_end


def test_floating_point_registers(browser, design, program, hazards):
    browser.open(record(design("virt"), program(design("virt"), THIRD)))
    assert browser.find("fabs.s f13") == "fsgnjx.s fa3, fa0, fa0"
    assert "writes fa3 = 0xffffffff3eaaaaaa (0.333333313f)" in browser.texts("#instruction")[0]
    browser.press("b")
    assert browser.texts("#registers div")[10:13] == ["fa00.333333313f", "fa11.0f", "fa23.0f"]
    assert browser.texts("#fcsr") == ["fcsr0x21 (RTZ, NX)"]
    assert browser.is_whole_in_sight("#registers div")
    browser.open(hazards)
    browser.press("b")
    assert browser.texts("#registers div")[0] == "zero0" and not browser.is_whole_in_sight("#bank")
