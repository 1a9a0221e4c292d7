"""`coosca asic`, with the OSU cells from Debian's qflow-tech-osu018."""

import gzip
import json
import re
from pathlib import Path

import pytest
import yaml

from coosca.cli.main import main
from coosca.errors import CooscaError
from coosca.measure import sweep, sweep_table, write_results
from coosca.netlist.chip import MemoryModule
from coosca.synthesize.asic import read_library
from coosca.synthesize.asic.liberty import sram_library
from coosca.synthesize.asic.timing import find_opensta, slowest_path
from coosca.tools import ToolError, run_tool
from tests.export.support import run_bench

OSU = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")
AS_LIBRELANE_SETS_THEM = {
    "SYNTH_DRIVING_CELL": "INVX2/Y",
    "OUTPUT_CAP_LOAD": "33.4",
    "MAX_FANOUT_CONSTRAINT": "10",
    "MAX_TRANSITION_CONSTRAINT": "0.75",
    "CLOCK_UNCERTAINTY_CONSTRAINT": "0.25",
    "CLOCK_TRANSITION_CONSTRAINT": "0.15",
    "TIME_DERATING_CONSTRAINT": "5",
}
SMALL = """/* cell (IN_A_COMMENT) { } */
library ("small") {
  capacitive_load_unit (1.0, "ff");
  cell ("BIG") { area : 9; pin (A) { direction : input; } pin (X) { direction : output; function : "A"; } }
  cell ("BUF") {
    area : 2.5;
    pg_pin ("VDD") { direction : input; }
    pin ("A") { max_capacitance : 7; capacitance : 1.5; direction : "input"; }
    pin ("X") { direction : "output"; function : "(A)"; }
  }
  cell (PROBE) { area : 1; dont_use : true; pin (A) { direction : input; } pin (X) { direction : output; function : "A"; } }
  cell (TIE) { pin (HI) { direction : output; function : "1"; } }
  cell (DFF) { ff (IQ, IQN) { } }
}
"""  # noqa: E501


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.lib", SMALL.encode()),
        ("windows.lib", SMALL.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.lib.gz", gzip.compress(SMALL.encode())),
    ],
    ids=["plain", "windows", "gzip"],
)
def test_a_library_gives_its_buffer_and_ties(name, content, tmp_path):
    (file := tmp_path / name).write_bytes(content)
    library = read_library(file)
    assert (library.name, library.buffer.name, library.load) == ("small", "BUF", 6)
    assert (library.tie(1), library.tie(0), library.avoided) == (("TIE", "HI"), None, ("PROBE",))
    assert read_library(file, dont_use=["BU*"]).buffer.name == "BIG"


@pytest.mark.parametrize(
    ("text", "dont_use", "reason"),
    [
        ("module cells; endmodule", [], "not a Liberty file"),
        (SMALL, ["DFF"], "no flip-flop"),
        (SMALL, ["NAND*"], "matches no cell"),
        (SMALL[: SMALL.index("cell (DFF)") + 25], [], "cut short"),
    ],
    ids=["verilog", "flip-flop", "pattern", "short"],
)
def test_an_unusable_library_is_refused(text, dont_use, reason, tmp_path):
    (file := tmp_path / "a.lib").write_text(text)
    with pytest.raises(CooscaError, match=reason):
        read_library(file, dont_use=dont_use)


@pytest.mark.slow
def test_tiny_is_mapped_and_timed_and_its_gates_run_hello(tmp_path, capsys):
    words = ["--design", "tiny", "--liberty", OSU, "--program", "hello", "--clock", "1000"]
    words += ["-o", tmp_path, "--json", tmp_path / "result.json"]
    assert main(["asic", *map(str, words)]) == 1
    assert "misses timing" in capsys.readouterr().err
    result = json.loads((tmp_path / "result.json").read_text())
    netlist, cells = (tmp_path / "coosca_core.netlist.v").read_text(), read_library(OSU).cells
    used = [cells[kind] for kind in re.findall(r"(?m)^  (\w+) \S+ +\($", netlist)]
    assert (result["cells"], result["area"]) == (len(used), sum(cell.area for cell in used))
    assert result["parts"]["register_file"]["flip_flops"] == 32 * 32
    assert 0.8 < sum(part["area"] for part in result["parts"].values()) / result["area"] < 1.4

    path = result["critical_path"]
    assert 0.9 < path[-1]["nanoseconds"] * result["fmax_mhz"] / 1000 <= 1
    assert len({step["part"] for step in path} & result["parts"].keys()) > 1
    assert any(".py:" in step["source"] for step in path)

    files = "coosca_core.netlist.v", "coosca_core.bench.v", OSU.with_suffix(".v")
    assert run_bench(tmp_path, *files, options=["-s", "coosca_core_bench"]).startswith(
        "Hello from coosca!\nexit 0"
    )

    configuration = yaml.safe_load((tmp_path / "config.yaml").read_text())
    assert (configuration["DESIGN_NAME"], configuration["CLOCK_PERIOD"]) == ("coosca_core", 1)
    script = [f"read_liberty {OSU}", f"read_verilog {files[0]}", "link_design coosca_core"]
    script += [f"read_sdc {configuration['PNR_SDC_FILE'].removeprefix('dir::')}", "check_setup"]
    (tmp_path / "check.tcl").write_text("\n".join([*script, "report_checks -from rst\n"]))
    for variables in {}, AS_LIBRELANE_SETS_THEM:
        command = [find_opensta(), "-no_splash", "-exit", "check.tcl"]
        printed = run_tool(command, cwd=tmp_path, environment=variables)
        assert "VIOLATED" in printed and not re.search("Error|missing set_|unclocked", printed)
        assert ("clock uncertainty" in printed) == bool(variables)


AROUND_AN_SRAM = """module top(clk, out);
  input clk; output out;
  wire [15:0] data;
  x__sram_64x16_1r1w memory(.r0_clk(clk), .r0_data(data));
  DFFPOSX1 after(.CLK(clk), .D(data[3]), .Q(out));
endmodule
"""


@pytest.mark.slow
def test_a_path_from_an_sram_counts_its_access_time_and_an_unknown_cell_is_an_error(tmp_path):
    (netlist := tmp_path / "netlist.v").write_text(AROUND_AN_SRAM)
    sram = MemoryModule("x", 64, 16, (True,), (1,), reads_old_data=False)
    cells = read_library(OSU).text
    quick, slower = (slowest_path(netlist, "top", cells, sram_library([sram], t)) for t in (0, 2.5))
    assert slower[0] - quick[0] == pytest.approx(2.5, abs=0.01)
    assert (2.5, "memory", "r0_data[3]") in slower[1]
    with pytest.raises(ToolError, match="could not time"):
        slowest_path(netlist, "top", cells, sram_library([], 0))


@pytest.mark.slow
def test_a_sweep_takes_its_figures_from_the_cells(tmp_path):
    asked = "tiny", {"counters": ["true"]}, ["hello"]
    points = sweep(*asked, library=read_library(OSU), clock=True, folder=tmp_path, jobs=1)
    assert points[0].cost.area > 96 * points[0].cost.flip_flops > 96 * 1024
    assert points[0].time == pytest.approx(
        points[0].scores["hello"].cycles / points[0].cost.fmax_mhz
    )
    assert "SRAM bits" in sweep_table(points) and "LUTs" not in sweep_table(points)
    write_results(points, tmp_path, "tiny")
    assert "area of the core's cells" in (tmp_path / "pareto.svg").read_text()
