import textwrap
from pathlib import Path

import pytest

import coosca
from coosca.errors import DesignError
from coosca.system import load_design
from coosca.system.advice import advice_on
from coosca.tools import shipped


def advice(body):
    source = "def build(self, m):\n    result = Signal(8)\n" + textwrap.indent(body, "    ")
    return advice_on({"mine.py": source.encode()})


@pytest.mark.parametrize(
    ("body", "line", "mend"),
    [
        ("result.eq(a & b)", 3, "m.d.comb += result.eq(a & b)"),
        ("result = a & b", 3, "m.d.comb += result.eq(a & b)"),
        ("m.d.comb += result.eq(0)\nwith m.If(a):\n    result = b", 5, "result.eq(b)"),
        ("with m.If(a):\n    result += 1", 4, "result.eq(result + 1)"),
        ("m.If(a == 1)", 3, "with m.If(a == 1):"),
        ("result <= a", 3, "result.eq(a)"),
        ("Print(result)", 3, "m.d.sync += Print(result)"),
        ("RisingEdge(dut.clk)", 3, "await RisingEdge(dut.clk)"),
    ],
)
def test_a_silent_slip_gets_its_line_and_its_mend(body, line, mend):
    (found,) = advice(body)
    assert found.startswith(f"mine.py:{line}: ") and mend in found


@pytest.mark.parametrize(
    "body",
    [
        "m.d.comb += result.eq(a)\nresult = result + 1",
        "result = Cat(result, a)",
        "if wide:\n    result = Signal(16)",
        "for n in range(4):\n    m.d.comb += result.eq(n)\n    result = Signal(8)",
        "with m.If(a):\n    other = a & b\n    m.d.comb += result.eq(other)",
        "statements.append(result.eq(a))",
    ],
)
def test_right_code_gets_none(body):
    assert advice(body) == []


def test_an_output_that_is_replaced():
    source = b"class A(Component):\n  y: Out(1)\n  def elaborate(self, p):\n    self.y = self.a"
    (found,) = advice_on({"a.py": source})
    assert found.startswith("a.py:4: ") and "self.y.eq(self.a)" in found


def test_none_of_our_own_code_gets_any():
    folders = [Path(coosca.__file__).parent, shipped("soc"), shipped("labs")]
    assert advice_on({str(f): f.read_bytes() for each in folders for f in each.rglob("*.py")}) == []


def design_with(tmp_path, lines):
    start = "from amaranth import *\nfrom tiny import design\nm, a = Module(), Signal()\n"
    (tmp_path / "mine.py").write_text(start + lines)
    return tmp_path / "mine.py"


@pytest.mark.parametrize(
    ("lines", "mend"),
    [
        ("if a == 1:\n    pass", "with m.If(condition):"),
        ("m.If(a):\n    pass", "write `with m.If(a):`"),
        ("with m.Else:\n    pass", "with m.Else():"),
    ],
)
def test_a_slip_that_raises_gets_its_mend(tmp_path, lines, mend):
    with pytest.raises(DesignError, match=r'mine.py", line 4') as raised:
        load_design(design_with(tmp_path, lines))
    assert mend in str(raised.value)


def test_a_design_file_gets_advice_once(tmp_path, capsys):
    for _ in range(2):
        load_design(design_with(tmp_path, "a.eq(1)"))
    assert capsys.readouterr().err.count("mine.py:4: An `.eq` does nothing") == 1
