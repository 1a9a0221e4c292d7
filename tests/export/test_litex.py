"""The CPU folder, and LiteX's BIOS on it under litex_sim."""

import os
import re
import select
import subprocess
import sys
import sysconfig

import pytest

from coosca.cli.main import main
from coosca.software import read_elf
from coosca.tools import require_tool, run_tool

DESIGN = """
from popcount import PopCount
from {base} import design as base

def design():
    return base().with_bricks(PopCount())
"""
SDRAM = 0x4000_0000
# It prints a digit for the custom instruction, and then one for the flush: the first load fills a
# line, and the second misses only if the flush has dropped it. Then it takes an exception.
PROGRAM = """
#include <coosca/custom.h>
#include <generated/csr.h>
#include <system.h>

static inline __attribute__((always_inline)) unsigned long timed_load(void) {
    unsigned long start = csrr(mcycle);
    (void)*(volatile int *)0x40100000;
    return csrr(mcycle) - start;
}

void _start(void) {
    unsigned long took[4];
    for (volatile int n = 0; n < 4; n++) {
        if (n == 3) flush_cpu_dcache();
        took[n] = timed_load();
    }
    *(volatile int *)CSR_UART_RXTX_ADDR = '0' + popcount(0x10204081);
    *(volatile int *)CSR_UART_RXTX_ADDR = '0' + (took[3] > took[2] + 16);
    (void)*(volatile int *)0x30000000;
}
"""


class Console:
    def __init__(self, process):
        self.process = process

    def until(self, ending):
        text = ""
        while not re.search(ending, text := re.sub(r"\x1b\[[\d;]*m|\r", "", text)):
            assert select.select([self.process.stdout], [], [], 900)[0], text
            more = os.read(self.process.stdout.fileno(), 4096)
            assert more, text
            text += more.decode(errors="replace")
        return text

    def ask(self, command, ending="litex> $"):
        os.write(self.process.stdin.fileno(), f"{command}\n".encode())
        return self.until(ending)


def build_simulator(folder):
    verilator = require_tool("verilator")
    path = [sysconfig.get_path("scripts"), verilator.environment.get("PATH", os.environ["PATH"])]
    # conda-forge's Verilator would choose a compiler that cannot see Debian's libevent.
    environment = {"PATH": os.pathsep.join(path), "MAKEFLAGS": "CXX=g++ LINK=g++ AR=ar"}
    words = ["--cpu-type", "my_cpu", "--with-sdram", "--no-compile-gateware"]
    command = [sys.executable, "-m", "litex.tools.litex_sim", *words, "--jobs=1", "--opt-level=O0"]
    run_tool(command, cwd=folder, environment=environment)
    run_tool(["bash", "build_sim.sh"], cwd=folder / "build/sim/gateware", environment=environment)


def words_of_program(folder):
    include = folder / "build/sim/software/include"
    variables = (include / "generated/variables.mak").read_text()
    flags = re.search(r"CPUFLAGS=(.*)", variables)[1].split()
    software = re.search(r"SOC_DIRECTORY=(.*)", variables)[1] + "/software/include"
    (folder / "program.c").write_text(PROGRAM)
    flags += [
        "-Os",
        "-Wall",
        "-Werror",
        "-nostdlib",
        "-ffreestanding",
        "-Wl,-N",
        f"-Ttext={SDRAM:#x}",
    ]
    flags += ["-Imy_cpu", f"-I{include}", f"-I{software}"]
    run_tool(["riscv64-unknown-elf-gcc", *flags, "program.c", "-o", "program.elf"], cwd=folder)
    code = read_elf(folder / "program.elf").segments[0].data
    return [int.from_bytes(code[at : at + 4], "little") for at in range(0, len(code), 4)]


@pytest.mark.parametrize(
    "base",
    [
        pytest.param("tiny", marks=pytest.mark.slow),
        *(pytest.param(name, marks=pytest.mark.campaign) for name in ("standard", "virt")),
    ],
)
def test_the_bios_tests_sdram_takes_commands_and_boots_a_program(base, tmp_path):
    (tmp_path / "mine.py").write_text(DESIGN.format(base=base))
    assert main(["litex", str(tmp_path / "my_cpu"), "--design", str(tmp_path / "mine.py")]) == 0
    build_simulator(tmp_path)
    # Then the BIOS gets its input only from the interrupt handler.
    constants = (tmp_path / "build/sim/software/include/generated/soc.h").read_text()
    assert "UART_INTERRUPT" in constants and "UART_POLLING" not in constants

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        ["obj_dir/Vsim"], cwd=tmp_path / "build/sim/gateware", **pipes
    ) as process:
        try:
            console = Console(process)
            start = console.until("litex> $")
            assert "coosca my_cpu" in start and "BIOS CRC passed" in start and "Memtest OK" in start
            for number, word in enumerate(words_of_program(tmp_path)):
                console.ask(f"mem_write {SDRAM + 4 * number:#x} {word:#x}")
            ending = console.ask(f"boot {SDRAM:#x}", "has stopped")
        finally:
            process.kill()
    assert re.search(rf"5{int(base != 'tiny')}\nException 5 at 0x4.*mtval 0x30000000", ending)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("My-CPU", "lower-case letters"),
        ("class", "lower-case letters"),
        *((name, "another module") for name in ("coosca", "vexriscv", "numpy", "os")),
    ],
)
def test_a_name_that_litex_would_not_find_is_refused(name, reason, tmp_path, capsys):
    assert main(["litex", str(tmp_path / name), "--design", "tiny"]) == 125
    assert reason in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_folder_with_a_users_own_file_is_left_as_it_is(tmp_path, capsys):
    (own := tmp_path / "cpu" / "irq.h").parent.mkdir()
    own.write_text("/* mine */")
    assert main(["litex", str(own.parent), "--design", "tiny"]) == 125
    assert "irq.h exists" in capsys.readouterr().err
    assert list(own.parent.iterdir()) == [own] and own.read_text() == "/* mine */"
