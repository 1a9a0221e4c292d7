"""The core alone: its name, bus and memory map, and the files that come with it."""

import os
import re
import sys

import pytest

from coosca.cli.main import main
from coosca.errors import CooscaError
from coosca.export import core_verilog, memory_map
from coosca.system import load_design
from coosca.tools import ToolError, require_tool, run_tool
from tests.export.support import export, run_bench
from tests.netlist.icarus import lint

ELSEWHERE = ["--cached", "0x4000_0000+64KiB", "--uncached", "0-0x1fffffff"]
FLASH = ["--rom", "0x20000000+1M", "--reset-address", "0x20000100"]
TWO_FAULTS = r"""
#include <coosca.h>
#include <stdio.h>
static int faults;
void handle_trap(struct trap_frame *frame) { faults++, frame->pc += 4; }
static void store(unsigned long address) {
    __asm__ volatile(".option push\n.option norvc\nsw zero, 0(%0)\n.option pop"
                     :: "r"(address) : "memory");
}
int main(void) {
    store(0x1ffffffc), store(0x20000000), store(0x80000000);
    putchar('0' + faults), putchar('\n');
}
"""


def regions(**changes):
    layout = memory_map(load_design("tiny"), **changes)
    return {region.name: (region.base, region.size) for region in layout.regions}


def test_a_program_boots_from_flash_over_wishbone_and_faults_outside_the_ranges(tmp_path):
    (source := tmp_path / "faults.c").write_text(TWO_FAULTS)
    words = ["--design", "tiny", "--bus", "wishbone", *ELSEWHERE, *FLASH, "--program", source]
    assert "Warning" not in lint(tmp_path, export(tmp_path, *words))
    assert [path.name for path in tmp_path.glob("*.hex")] == ["core.rom.hex"]
    assert run_bench(tmp_path).startswith("2\nexit 0")
    assert (
        "#define ROM_BASE 0x20000000\n#define ROM_SIZE 0x100000"
        in (tmp_path / "core.h").read_text()
    )
    assert "memory@40000000" in (tmp_path / "core.dts").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        "--design five_stage --boot-rom --reset-address 0x30000000",
        "--design five_stage --bus wishbone --reset-address 0x80001004",
        "--design tiny --cached 0+64K --cached 0xffff0000+64K --reset-address 0xffff0000",
    ],
)
def test_hello_boots(words, tmp_path):
    export(tmp_path, *words.split(), "--program", "hello")
    assert [path.name.count("ram") for path in tmp_path.glob("*.hex")] == [1]
    assert run_bench(tmp_path).startswith("Hello from coosca!\nexit 0")


def test_the_boot_rom_follows_the_reset_address_and_devices_follow_the_ranges():
    assert regions(reset_address=0x3000_0000)["rom"] == (0x3000_0000, 0x1000)
    assert "rom" not in regions(reset_address=0x8000_0000)
    window = 0x1000_0000, 0x1000
    assert regions(uncached=[window]).keys() == {"rom", "ram", "uncached"}
    layout = memory_map(load_design("tiny"), uncached=[window])
    assert layout.left_out == ("finisher", "clint")
    assert "UART_BASE" in layout.platform.c_header and "CLINT" not in layout.platform.c_header


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("--reset-address 0x80000002", "multiple of 4"),
        ("--reset-address 0x100000000", "below 4 GiB"),
        ("--reset-address 0x10000000", "would overlap uart"),
        ("--cached 0+64K", "which is now in RAM"),
        ("--cached 0+1G --reset-address 0", "overlaps the design's finisher"),
        ("--cached 0x40000000+1G --uncached 0x7ffff000+8K", "overlaps the uncached range"),
        ("--cached 0x40000000+100", "whole pages"),
        ("--uncached 0xf0000000+1G", "within the first 4 GiB"),
        ("--rom 0x20000000+4K --reset-address 0x30000000", "or one in the ROM"),
        ("--rom 0x20000000+4K --rom 0x30000000+4K", "only one --rom"),
        ("--boot-rom --reset-address 0x80000000", "--boot-rom is of no use"),
        *((f"--name={name}", "cannot be called") for name in ("module", "a__b", "2x", "a-b", "")),
        ("--top soc --bus wishbone", "--bus is for the core alone"),
    ],
)
def test_impossible_maps_and_names_are_refused(words, reason, tmp_path, capsys):
    start = ["verilog", "--design", "tiny", "--top", "core", "-o", str(tmp_path / "x.v")]
    assert main([*start, *words.split()]) == 125
    assert reason in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("words", ["--reset-address 80000000", "--cached 0x10000000:0x20000000"])
def test_what_could_mean_two_things_is_refused(words, capsys):
    with pytest.raises(SystemExit):
        main(["verilog", "--top", "core", "-o", "x.v", *words.split()])
    assert "such as 0x" in capsys.readouterr().err


def test_an_unknown_bus_is_refused():
    with pytest.raises(CooscaError, match="wishbone"):
        core_verilog(load_design("tiny"), bus="wishbon")


def test_a_users_own_header_is_kept(tmp_path, capsys):
    (own := tmp_path / "core.h").write_text("/* mine */")
    export(tmp_path, "--design", "tiny")
    assert own.read_text() == "/* mine */" and "Did not write core.h" in capsys.readouterr().err


def fusesoc(folder, *words):
    tools = [require_tool(name).path.parent for name in ("iverilog", "verilator")]
    environment = {"PATH": os.pathsep.join([*map(str, tools), os.environ["PATH"]])}
    environment |= {f"XDG_{kind}_HOME": str(folder) for kind in ("CACHE", "CONFIG", "DATA")}
    command = [sys.executable, "-m", "fusesoc.main", "--cores-root", ".", "run", *words]
    return run_tool(command, cwd=folder, environment=environment)


BOTH = """CAPI=2:
name: ::both:0
filesets:
  rtl: {files: [both.v], file_type: verilogSource, depend: ["::left", "::right"]}
targets:
  sim:
    filesets: [rtl]
    toplevel: both
    flow: lint
    flow_options: {tool: verilator, verilator_options: [-Wno-PINMISSING]}
"""


@pytest.mark.slow
def test_fusesoc_runs_an_export_and_joins_two_that_hold_the_same_verilog_of_the_users(tmp_path):
    design = ["--design", "saturate", "--set"]
    export(tmp_path, *design, "xlen=32", "--name", "left", "--program", "saturate", file="l.sv")
    export(tmp_path, *design, "xlen=64", "--name", "right", "--asic", file="r.sv")
    modules = re.findall(r"(?m)^module (\w+)", "".join(p.read_text() for p in tmp_path.glob("*v")))
    assert len(set(modules)) == len(modules) and "left__own__saturating_adder" in modules
    assert "exit 0" in fusesoc(tmp_path, "--target", "sim", "::left")
    fusesoc(tmp_path, "--target", "lint", "::right")
    (tmp_path / "both.core").write_text(BOTH)
    (tmp_path / "both.v").write_text("module both; left one(); right other(); endmodule\n")
    fusesoc(tmp_path, "--target", "sim", "::both")


OWN_PROGRAM = r"""
#include "core.h"
char text[] = "Ok\n";
int zero, constructed;
_Thread_local int local = 3, local_zero;
__attribute__((constructor)) void construct(void) { constructed = 1; }
volatile long long large = 1ull << 40;
int main(void) {
    struct { char bytes[101]; } zeros = {{0}}, copy;
    for (int n = 0; text[n]; n++) zeros.bytes[n] = text[n];
    copy = zeros;
    for (char *at = copy.bytes; *at; at++) UART_DATA = *at;
    UART_DATA = '0' + zero + local_zero + constructed + local + popcount(0x70);
    UART_DATA = '0' + (int)(large * 5.0 / large);
    __builtin_trap();
}
"""


@pytest.mark.slow
@pytest.mark.parametrize("words", [[], [*ELSEWHERE, *FLASH]])
def test_gcc_and_dtc_take_the_files_and_the_bench_runs_the_program(words, tmp_path):
    export(tmp_path, "--design", "popcount", *words)
    require_tool("dtc").run("-o", "core.dtb", "core.dts", cwd=tmp_path)
    (tmp_path / "main.c").write_text(OWN_PROGRAM)
    command = re.search(r"riscv64-.*?\)", (tmp_path / "core.start.S").read_text(), re.DOTALL)
    run_tool(["sh", "-c", f"{command[0]} -Wall -Wextra -Werror"], cwd=tmp_path)
    run_tool(["riscv64-unknown-elf-objcopy", "-O", "binary", "a.out", "main.bin"], cwd=tmp_path)
    with pytest.raises(ToolError, match=r"Ok\n75.*exit 131 "):
        run_bench(tmp_path, plusargs=["+program=main.bin"])
