"""Students' Verilog: what it computes, what is refused, and which files are taken."""

import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from amaranth.lib.wiring import In, Out

from coosca.errors import CooscaError, DesignError
from coosca.netlist.plain import lower
from coosca.teach import Lab, Wrong, check_folder, find_lab, start_lab
from coosca.teach.modules import student_module
from coosca.teach.netlist import Netlist
from coosca.teach.pins import Pins
from coosca.teach.replays import record_prints
from coosca.teach.submissions import read_submission
from coosca.tools import require_tool, run_tool
from tests.teach.answers import SOLUTIONS, write

HEADER = "module part(input clk, input rst, input [3:0] a, output reg [3:0] y);\n"
ALU = (SOLUTIONS / "alu/verilog/alu.v").read_text()


def netlist_of(folder, files):
    return Netlist.read(lower(student_module("part", write(folder, files), a=In(4), y=Out(4))))


def test_it_computes_what_icarus_does(tmp_path):
    source = Path(shutil.copy(Path(__file__).with_name("operators.sv"), tmp_path))
    chance = random.Random(1)
    byte = lambda: chance.choice([0, 0x80, 0xFF, *chance.randbytes(5)])  # noqa: E731
    inputs = [{"a": byte(), "b": byte(), "n": chance.randrange(8)} for _ in range(400)]
    steps = (
        'a = {a}; b = {b}; n = {n}; #1 $display("%h", y); clk = 1; #1 clk = 0;'.format(**each)
        for each in inputs
    )
    (tmp_path / "bench.sv").write_text(
        "module bench; reg clk = 0, rst = 1; reg [7:0] a = 0, b = 0; reg [2:0] n = 0;\n"
        "wire [511:0] y; operators part(.*);\n"
        f"initial begin #1 clk = 1; #1 clk = 0; rst = 0; {' '.join(steps)} end endmodule"
    )
    icarus = require_tool("iverilog")
    icarus.run("-g2012", "bench.sv", source, cwd=tmp_path)
    expected = run_tool([icarus.companion("vvp"), "a.out"], cwd=tmp_path).split()
    ports = {"a": In(8), "b": In(8), "n": In(3), "y": Out(512)}
    pins = Pins(Netlist.read(lower(student_module("operators", tmp_path, **ports))))
    assert [f"{pins.cycle(**each).y:0128x}" for each in inputs] == expected


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("wire b;\nalways @* y = a\nwire c;", r"part.v:3:\d+: error: expected ';'"),
        ("\nalways @*\n  if (a[0]) y = a;", "part.v:3: y is a latch"),
        ("always @* case (a[1:0]) 0: y = 1; 1: y = a; 3: y = 2; endcase", "part.v:2: y is a latch"),
        ("\nwire [3:0] b;\nalways @* y = a + b;", "part.v:3: Nothing drives b,"),
        ("reg [3:0] b;\nalways @* y = a + b;", "part.v:2: Nothing drives b,"),
        ("", "part.v:1: Nothing drives y,"),
        ("always @* y[2:0] = a;", "part.v:1: Nothing drives bit 3 of y,"),
        ("wire [3:0] b;\nassign b[2:0] = a;\nalways @* y = b;", "part.v:2: Nothing drives bit 3"),
        (
            "wire [3:0] b = a;\nassign b = ~a;\nalways @* y = b;",
            "b has several drivers: part.v:2, part.v:3",
        ),
        (
            "always @(posedge clk) y <= a;\nalways @(posedge clk) if (rst) y <= 0;",
            "y has several drivers: part.v:2, part.v:3",
        ),
        ("wire [3:0] b = y + 1;\nalways @* y = a & b;", r"(?s)loop(?=.*v:2: b)(?=.*v:3: y)"),
        ("assign sum = a + 1;\nalways @* y = sum;", r"part.v:2:\d+: error: .*implicit.*'sum'"),
        ("\nalways @(negedge clk) y <= a;", "part.v:3: y changes on the falling edge"),
        ("reg [3:0] r [0:15];\nalways @(negedge clk) r[a] <= a;\nalways @* y = r[0];", "v:3: r ch"),
        ("always @(posedge a[0]) y <= a;", "part.v:2: y has a clock of its own"),
        ("always @* y = a & clk;", "clk is used as a value"),
        ("always @(posedge clk, posedge a[0]) if (a[0]) y <= 0; else y <= a;", "v:2: y has an as"),
        ("\nadder one(a);", r"part.v:3:\d+: error: unknown module 'adder'"),
        ('always @(posedge clk) begin y <= a;\n$system("true"); end', r"part.v:3:.*\$system"),
        ('import "DPI-C" function int f(int n);\nalways @* y = f(a);', r"part.v:\d:\d+: error"),
        ('always @(posedge clk)\n y <= $fopen("x", "w");', r"part.v:3:\d+: error"),
    ],
)
def test_a_fault_gets_the_students_line(body, complaint, tmp_path):
    with pytest.raises(DesignError, match=complaint):
        netlist_of(tmp_path, {"part.v": f"{HEADER}{body}\nendmodule\n"})


@pytest.mark.parametrize(
    ("ports", "complaint"),
    [
        ("input [2:0] a, output [3:0] y", "part.v:1: This port must be `input [3:0] a`"),
        ("input [3:0] aa, output [3:0] y", "no input aa. Did you mean a?"),
        ("input [3:0] a, output [3:0] z", "has no output y"),
    ],
)
def test_the_ports_are_the_labs(ports, complaint, tmp_path):
    with pytest.raises(DesignError, match=re.escape(complaint)):
        netlist_of(tmp_path, {"part.v": f"module part({ports}); endmodule"})


def test_a_case_that_lists_every_value_is_no_latch(tmp_path):
    body = "reg [3:0] t; always @* begin case (a[0]) 0: t = 5; 1: t = a; endcase y = t + 1; end"
    pins = Pins(netlist_of(tmp_path, {"part.v": f"{HEADER}{body} endmodule"}))
    assert [pins.cycle(a=a).y for a in (2, 3)] == [6, 4]


def test_a_fault_in_a_module_beside_it(tmp_path):
    files = {
        "part.v": f"{HEADER}wire [3:0] b; inner one(a, b); always @* y = b; endmodule",
        "in.v": "module inner(input [3:0] a, output [3:0] b);\nwire [3:0] c;\nassign b = a ^ c;"
        "\nendmodule",
    }
    with pytest.raises(DesignError, match=r"in\.v:2: Nothing drives one\.c"):
        netlist_of(tmp_path, files)


def test_only_the_files_that_it_needs_are_read(tmp_path):
    files = {
        "part.sv": """`include "step.vh"
            module part import kinds::*; (input [3:0] a, output logic [3:0] y);
              pair_t pair; assign pair = a;
              adder one(.type_({pair.low, pair.high}), .sum(y));
            endmodule""".encode("utf-16"),
        "kinds.sv": "package kinds; typedef struct packed {logic [1:0] high, low;} pair_t;"
        "endpackage",
        "adder.v": "// caf\xe9\r\nmodule adder(input [3:0] type_, output [3:0] sum);\r\n"
        "wire [3:0] byte = `STEP * `ONE; assign #1 sum = type_ + byte; endmodule".encode("cp1252"),
        "step.vh": "`define STEP 3",
        "z_defines.v": "`define ONE 1",
        "part_old.v": "module part; endmodule",
        "bench.v": "module bench; this is not Verilog",
    }
    assert Pins(netlist_of(tmp_path, files)).cycle(a=0b0001).y == 0b0100 + 3


def test_display_becomes_a_print(tmp_path):
    line = '$display("%0d {%h} %b %s", a, a, a, 16\'h6f6b);'
    body = f"always @(posedge clk) begin y <= a; if (a) {line} end"
    netlist = netlist_of(tmp_path, {"part.v": f"{HEADER}{body} endmodule"})
    lines = record_prints(netlist, lambda pins: [pins.cycle(a=a) for a in (0, 10)], (), 5, None)
    assert lines == ["cycle 1: 10 {a} 1010 ok"]


def test_each_language_has_its_skeleton(tmp_path):
    for language, files in (("verilog", {"alu.v", "design.py"}), (None, {"alu.py"})):
        start_lab(find_lab("alu"), folder := tmp_path / str(language), language)
        assert {path.name for path in folder.iterdir()} == {".coosca-lab", "handout.md", *files}
    with pytest.raises(CooscaError, match="cannot be done in verilog"):
        start_lab(find_lab("hazards"), tmp_path / "hazards", "verilog")
    assert not (tmp_path / "hazards").exists()


def test_a_later_lab_takes_verilog_from_an_earlier_one(tmp_path):
    start_lab(find_lab("alu"), tmp_path / "alu", "verilog")
    write(tmp_path / "alu", {"alu.v": "module alu; sum s(); endmodule", "s.v": "module sum;"})
    taken = start_lab(find_lab("linux"), tmp_path / "linux")
    assert {name for name, path in taken.items() if path} == {"alu.v", "s.v"}


def test_work_in_both_languages_is_not_guessed_at(tmp_path):
    lab = find_lab("alu")
    write(tmp_path, {"alu.sv": ALU, "alu.py": lab.skeleton()["alu.py"].read_bytes(), "x.svh": ""})
    assert set(read_submission(tmp_path, lab).files) == {"alu.sv", "x.svh"}
    write(tmp_path, {"alu.py": "# mine"})
    with pytest.raises(Wrong, match=r"work in both alu\.py and alu\.sv"):
        read_submission(tmp_path, lab)


@pytest.mark.slow
def test_a_teachers_lab_takes_verilog(tmp_path, bubblewrap):
    lab = {
        "lab.toml": 'format = 1\ntitle = "Part"\nfiles = ["part.py"]\nverilog = ["part.v"]',
        "handout.md": "Add one.",
        "skeleton/part.py": "",
        "skeleton-verilog/part.v": f"{HEADER}always @* y = a + 1; endmodule",
        "rigs.py": "from amaranth.lib.wiring import In, Out\n"
        "from coosca.teach.rigs import student_module\n"
        "def part(): return student_module('part', a=In(4), y=Out(4))",
        "checks.py": "from coosca.teach import check\n@check('adds', points=3)\ndef adds(work):\n"
        "    assert work.elaborate('part').drive(lambda pins: pins.cycle(a=6).y).seen == 7",
    }
    start_lab(Lab.read(write(tmp_path / "lab", lab)), copy := tmp_path / "copy", "verilog")
    assert check_folder(copy).score == 3
    secret = write(tmp_path, {"secret.vh": "always @* y = 7;"}) / "secret.vh"
    write(copy, {"part.v": f'{HEADER}`include "{secret}"\nendmodule'})
    (mark,) = check_folder(copy).tests
    assert not mark.score and "part.v:2" in mark.message and "nanobind" not in mark.message


@pytest.mark.slow
def test_jobs_agree_on_a_design_that_yosys_helps_to_make(tmp_path):
    design = """from pathlib import Path
from five_stage import design as five_stage
from coosca.teach.lab_bricks import lab_brick
def design(): return five_stage().with_bricks(lab_brick("alu", Path(__file__).parent)())"""
    write(tmp_path, {"alu.v": ALU, "design.py": design})
    words = ["verify", "isa", "rv64ui-p-add", "--design", "design.py", "--jobs", "2"]
    subprocess.run([sys.executable, "-m", "coosca", *words], cwd=tmp_path, check=True)
