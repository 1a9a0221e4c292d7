"""Programs must pass on `verilog --asic` whatever its flip-flops and memories power up with."""

import json
import re

import pytest

from coosca.cli.main import main
from coosca.software import build_program
from coosca.system import load_design
from coosca.tools import ToolError, require_tool, run_tool, shipped
from coosca.verify.mutation.cases import build_case, case_sources
from tests.export.support import export, run_bench
from tests.export.test_standalone import BENCH, PROGRAM
from tests.netlist.icarus import lint, run_icarus

SEEDS = range(1, 21)
slow, campaign = pytest.mark.slow, pytest.mark.campaign


@pytest.mark.parametrize(
    "design",
    [
        "tiny",
        pytest.param("standard", marks=slow),
        *(pytest.param(name, marks=campaign) for name in ("five_stage", "edge", "virt")),
    ],
)
def test_hello_runs_from_x_in_every_flip_flop_and_memory(design, tmp_path):
    text = export(tmp_path, "--design", design, "--asic", "--program", "hello")
    assert not re.search(r"\binitial\b|\breg\b[^;,]*=", text)
    assert "Warning" not in lint(tmp_path, text)
    assert run_bench(tmp_path).startswith("Hello from coosca!\nexit 0")


@slow
def test_the_bench_notices_a_core_that_needs_its_initial_values(tmp_path):
    text = export(tmp_path, "--design", "tiny", "--program", "hello")
    (tmp_path / "core.v").write_text(re.sub(r"(?s)  initial begin.*?\n  end\n", "", text))
    with pytest.raises(ToolError, match="unknown"):
        run_bench(tmp_path)


@slow
def test_a_whole_soc_copies_its_program_into_ram_at_reset(tmp_path):
    (source := tmp_path / "ok.c").write_text(PROGRAM)
    words = ["--design", "tiny", "--asic", "--ram", "8KiB", "--program", str(source)]
    assert main(["verilog", *words, "-o", str(tmp_path / "soc.v")]) == 0
    text = (tmp_path / "soc.v").read_text()
    assert "initial" not in text and "module coosca_soc__sram_2048x16_1r1w_m2" in text
    bench = BENCH.replace("if (^{tx", "if (!rst && ^{tx")  # Until reset, a chip's pins may be X.
    assert run_icarus(tmp_path, text, bench).split()[:3] == ["ok", "exit", "7"]


def worst_sram(memory):
    """Written from the documented port. A row that is being written reads as noise."""
    lanes = int(found[1]) if (found := re.search(r"_m(\d+)", memory["module"])) else 1
    bits, address, step = memory["bits"], (memory["rows"] - 1).bit_length(), memory["bits"] // lanes
    mask = f"input [{lanes - 1}:0] w0_mask," if lanes > 1 else ""
    return f"""module {memory["module"]} (input w0_clk, w0_en, r0_clk, r0_en, {mask}
      input [{address - 1}:0] w0_addr, r0_addr, input [{bits - 1}:0] w0_data,
      output reg [{bits - 1}:0] r0_data);
      reg [{bits - 1}:0] cells [0:{memory["rows"] - 1}];
      integer n;
      always @(posedge w0_clk) for (n = 0; n < {lanes}; n = n + 1)
        if (w0_en && {"w0_mask[n]" if mask else 1})
          cells[w0_addr][n * {step} +: {step}] <= w0_data[n * {step} +: {step}];
      always @(posedge r0_clk) if (r0_en)
        r0_data <= w0_en && w0_addr == r0_addr ? {{$random, $random}} : cells[r0_addr];
    endmodule\n"""


@slow
def test_srams_can_be_replaced_by_modules_with_the_documented_port(tmp_path):
    small = ["--set", "cache_size=8KiB", "--set", "cache_ways=2", "--bus", "wishbone"]
    export(tmp_path, *small, "--asic", "--program", "hello", "--json", tmp_path / "result.json")
    srams = [m for m in json.loads((tmp_path / "result.json").read_text())["memories"] if m["sram"]]
    instances = {path for memory in srams for path in memory["instances"]}
    assert {f"core.data_cache.{each}_1.memory" for each in ("tags", "words")} <= instances
    (tmp_path / "srams.v").write_text("".join(map(worst_sram, srams)))
    own = [f"-DOWN_{memory['module']}" for memory in srams]
    printed = run_bench(tmp_path, "core.v", "srams.v", "core.bench.v", options=own)
    assert printed.startswith("Hello from coosca!\nexit 0")


def programs(design, folder):
    """Some examples, and where there is paging the cases too, changed to end at the finisher."""
    platform = load_design(design).platform
    yield from (build_program(name, platform) for name in ("hello", "bubbles", "patterns"))
    if platform.hart.paging:
        ending = "li t5, 0x5555; beqz gp, 2f; li t5, 0x13333; 2: li t6, 0x100000; sw t5, (t6)"
        header = shipped("sw", "checks", "cases", "case.h").read_text()
        (folder / "case.h").write_text(header.replace("sd t5, tohost, t6", ending))
        for source in case_sources():
            if source.stem.startswith(("malformed", "fence", "pmp-guards", "results")):
                (copy := folder / source.name).write_text(source.read_text())
                yield build_case(copy, platform)


@pytest.mark.parametrize(
    "design",
    [
        pytest.param("tiny", marks=slow),
        *(pytest.param(name, marks=campaign) for name in ("five_stage", "standard", "virt")),
    ],
)
def test_programs_take_the_same_cycles_from_20_random_states(design, tmp_path):
    export(tmp_path, "--design", design, "--asic")
    files = "--top-module", "coosca_core_bench", "core.v", "core.bench.v"
    random = "--x-initial", "unique", "--x-assign", "unique"
    require_tool("verilator").run("--binary", *random, "-o", "bench", *files, cwd=tmp_path)
    for program in programs(design, tmp_path):
        image = b""
        for segment in program.segments:
            image = image.ljust(segment.address - program.entry, b"\0") + segment.data
        (tmp_path / "program.bin").write_bytes(image)
        command = [tmp_path / "obj_dir/bench", "+program=program.bin", "+verilator+rand+reset+2"]
        runs = (run_tool([*command, f"+verilator+seed+{seed}"], cwd=tmp_path) for seed in SEEDS)
        endings = {re.match(r"(?s).*exit 0 after \d+ cycles", printed)[0] for printed in runs}
        assert len(endings) == 1, program.name
