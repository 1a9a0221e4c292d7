import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from coosca.software import build_program
from tests.software.support import need, write

SOURCE = """
volatile int total, forever;
__attribute__((noinline)) int add(int amount) {
    total += amount;
    return total;
}
int main(void) {
    for (int i = 1; i <= 3; i++) add(i);
    while (forever) {}
    return total;
}
"""


@pytest.fixture
def debugging(design, tmp_path):
    """Starts `coosca run --gdb`, and gives the process, its port and the program."""

    @contextmanager
    def start(name, simulator, program=None):
        (source := tmp_path / "sum.c").write_text(SOURCE)
        program = program or build_program(source, design(name).platform, flags=["-O0"])
        (elf := tmp_path / "sum.elf").write_bytes(program.content)
        words = ["run", elf, "--design", name, "--sim", simulator, "--gdb", "0"]
        command = [sys.executable, "-m", "coosca", *words]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            try:
                line = next(line for line in process.stderr if "Waiting for GDB" in line)
                yield process, int(line.rpartition(":")[2]), program
            finally:
                process.kill()

    return start


class Client:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)

    def send(self, text):
        self.socket.sendall(b"$%b#%02x" % (text.encode(), sum(text.encode()) % 256))

    def receive(self):
        data = b""
        while not (match := re.search(rb"\$(.*)#..$", data)):
            data += self.socket.recv(1) or pytest.fail("The server hung up.")
        return match[1].decode()

    def ask(self, text):
        self.send(text)
        return self.receive()

    def number(self, text):
        return int.from_bytes(bytes.fromhex(self.ask(text)), "little")


def test_the_protocol(debugging, simulator):
    with debugging("standard", simulator) as (process, port, program):
        gdb, symbols = Client(port), program.symbols
        add, total = symbols["add"], symbols["total"]
        assert gdb.number("p20") == 0x1000
        code = gdb.ask(f"m{add:x},4")
        assert gdb.ask(f"Z0,{add:x},2") == "OK"
        assert gdb.ask(f"m{add:x},4") == code
        for amount, so_far in ((1, 0), (2, 1), (3, 3)):
            assert gdb.ask("c") == "S05"
            assert [gdb.number(q) for q in ("p20", "pa", f"m{total:x},4")] == [add, amount, so_far]
            assert gdb.ask("s") == "S05"
            assert gdb.number("p20") - add in (2, 4)
        assert [gdb.ask(q) for q in ("m0,4", "Z0,0,2", "M0,1:00", "mzz", "")] == ["E01"] * 3 + [
            ""
        ] * 2
        assert gdb.ask(f"Pa={(30).to_bytes(8, 'little').hex()}") == "OK"

        assert gdb.ask(f"M{symbols['forever']:x},1:01") == "OK"
        gdb.send("c")
        time.sleep(0.2)
        gdb.socket.sendall(b"\x03")
        assert gdb.receive() == "S02"
        assert gdb.ask(f"M{symbols['forever']:x},1:00") == "OK"
        assert gdb.ask("c") == f"W{33:02x}"
        assert process.wait(60) == 33


def test_watchpoints_stop_just_after_the_access(debugging, design, program, simulator):
    text = """
        la s0, word; li a0, 7; sw a0, 4(s0); sb a0, 3(s0)
    stored: lw a1, 4(s0); ld a1, 0(s0)
    loaded: sw a0, 0(s0)
    again: exit
    .data; .balign 8
    word: .dword 0"""
    built = program(design("standard"), text)
    with debugging("standard", simulator, built) as (process, port, _):
        gdb, word = Client(port), f"{built.symbols['word']:x}"
        for kind, name, label in ((2, "", "stored"), (3, "r", "loaded"), (4, "a", "again")):
            assert gdb.ask(f"Z{kind},{word},4") == "OK"
            assert gdb.ask("c") == f"T05{name}watch:{word};"
            assert [gdb.ask(q) for q in (f"z{kind},{word},4", "s")] == ["OK", "S05"]
            assert gdb.number("p20") == built.symbols[label]
        assert gdb.ask("c") == "W07"
        assert process.wait(60) == 7


def test_a_breakpoint_in_a_page_that_may_not_be_written(debugging, design, program, simulator):
    text = """
        li t0, -1; csrw pmpaddr0, t0; li t0, 0x1f; csrw pmpcfg0, t0
        la t0, table; srli t0, t0, 12; li t1, 8 << 60; or t0, t0, t1; csrw satp, t0
        la t0, done; csrw mtvec, t0
        la t0, mapped; li t1, 0x40000000; sub t0, t0, t1; csrw mepc, t0
        li t0, 1 << 11; csrw mstatus, t0
    enter: mret
    mapped: li a0, 5; li a0, 6; ebreak
    done: exit
    .data; .balign 4096
    table: .dword 0, 0x80000000 >> 2 | 0x49"""
    kernel = program(design("standard"), text)
    with debugging("standard", simulator, kernel) as (process, port, _):
        gdb, mapped = Client(port), kernel.symbols["mapped"] - 0x4000_0000
        assert [gdb.ask(f"Z0,{kernel.symbols['enter']:x},4"), gdb.ask("c")] == ["OK", "S05"]
        assert [gdb.ask(q) for q in (f"Z0,{mapped + 4:x},4", "s", "c")] == ["OK", "S05", "S05"]
        assert (gdb.number("p20"), gdb.number("pa")) == (mapped + 4, 5)
        assert gdb.ask(f"z0,{mapped + 4:x},4") == "OK"
        assert (gdb.ask("c"), gdb.number("p20")) == ("S05", mapped + 8)  # the program's own EBREAK
        assert gdb.ask("D") == "OK"
        assert process.wait(60) == 6


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tiny", "five_stage", "standard"])
def test_gdb_itself(debugging, simulator, name, tmp_path):
    if not shutil.which("gdb-multiarch"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Debian's gdb-multiarch")
    with debugging(name, simulator) as (process, port, _):
        commands = [
            *(
                f"target remote 127.0.0.1:{port}",
                *("watch total", "continue", "delete", "rwatch total", "continue", "delete"),
                "break add if amount == 3",
                "continue",
                "backtrace",
            ),
            *("print total", "next", "print total", "set var total = 40", "print/x $misa & 0x100"),
            *("finish", "stepi", "print add(2)", "monitor cycles", "continue"),
        ]
        words = [word for command in commands for word in ("-ex", command)]
        command = ["gdb-multiarch", "-nx", "-batch", *words, tmp_path / "sum.elf"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        text = done.stdout + done.stderr
        for pattern in (
            *(r"Breakpoint 3, add \(amount=3\) at .*sum\.c:4", r"#1 .* in main \(\) at .*sum\.c:8"),
            *(r"Old value = 0\s+New value = 1\s+add .*sum\.c:5", r"read watchpoint.*\s+Value = 1"),
            *(r"\$1 = 3", r"\$2 = 6", r"\$3 = 0x100", r"Value returned is \$4 = 40", r"\$5 = 42"),
            *(r"\d+ cycles, \d+ instructions", "exited with code 052"),
        ):
            assert re.search(pattern, text), text
        assert process.wait(60) == 42


HALVING = """
volatile double start = 3;
__attribute__((noinline)) double scale(double value, float factor) { return value * factor; }
int main(void) { return scale(start, 0.5f) * 2; }
"""


@pytest.mark.slow
def test_gdb_sees_floating_point(debugging, design, simulator, tmp_path):
    need(shutil.which("gdb-multiarch"), "Debian's gdb-multiarch")
    program = build_program(write(tmp_path, "a.c", HALVING), design("virt").platform, flags=["-O0"])
    with debugging("virt", simulator, program) as (process, port, _):
        commands = [
            *(f"target remote 127.0.0.1:{port}", "print $f31.double", "break scale", "continue"),
            *("print $fa0.double", "print $fa1.float", "delete", "set $frm = 1"),
            *("print scale(0.1, 3)", "finish", "info registers fcsr"),
            *("set $fa0.double = 10.5", "continue"),
        ]
        words = [word for command in commands for word in ("-ex", command)]
        command = ["gdb-multiarch", "-nx", "-batch", *words, tmp_path / "sum.elf"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        for text in (
            *("$1 = 0\n", "scale (value=3, factor=0.5)", "$2 = 3\n", "$3 = 0.5\n"),
            *("$4 = 0.29999999999999999", "Value returned is $5 = 1.5", "FRM:1"),
        ):
            assert text in done.stdout, done.stdout + done.stderr
        assert process.wait(60) == 21
