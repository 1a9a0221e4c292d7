import json
import os

from coosca.software import read_elf
from tests.software.support import coosca, write


def test_compile_writes_an_elf_that_runs(tmp_path):
    write(tmp_path, "include/n.h", "#define N (A + B)")
    write(tmp_path, "a.c", '#include "n.h"\nint main(void) { return N; }')
    flags = ["-O0", "-Iinclude", "-DA=3", "--cflags=-DB=4 -Wall", "--design", "tiny"]
    assert coosca("compile", "a.c", "-o", "a.elf", *flags, cwd=tmp_path)[0] == 0
    assert read_elf(tmp_path / "a.elf").xlen == 32
    assert coosca("run", tmp_path / "a.elf", "--design", "tiny", "--sim", "reference")[0] == 7


def test_compile_overwrites_only_an_elf(tmp_path):
    notes = write(tmp_path, "notes.txt", "mine")
    status, _, errors = coosca("compile", "hello", "-o", notes)
    assert (status, notes.read_text()) == (125, "mine") and "is not an ELF" in errors


def test_verify_isa_writes_its_counts(tmp_path):
    words = ["verify", "isa", "um-p", "ma_data", "--design", "five_stage", "--jobs", "2"]
    status, output, _ = coosca(*words, "--json", tmp_path / "out.json")
    report = json.loads((tmp_path / "out.json").read_text())
    assert (status, output.splitlines()[-1]) == (0, "13 passed, 0 failed, 1 skipped")
    assert (report["passed"], report["failed"], len(report["tests"])) == (13, 0, 14)


def test_linux_refuses_a_design_without_supervisor_mode():
    status, _, errors = coosca("linux", "--design", "five_stage")
    assert status == 125 and "supervisor mode" in errors


def test_doctor_tells_how_to_get_what_is_missing(tmp_path):
    bare = {**os.environ, "PATH": str(tmp_path), "COOSCA_TOOLS": str(tmp_path)}
    status, output, _ = coosca("doctor", env=bare)
    lines = {line.split()[0]: line for line in output.splitlines() if line}
    assert status == 0 and "0.5." in lines["amaranth"]
    assert "doctor --install" in lines["verilator"] and "apt-get install" in lines["Debian"]


def test_clean_empties_the_cache(tmp_path):
    own = {**os.environ, "COOSCA_CACHE": str(tmp_path / "cache")}
    coosca("compile", "bare", "-o", tmp_path / "a.elf", "--design", "tiny", env=own)
    assert list((tmp_path / "cache").rglob("*.elf"))
    assert coosca("clean", env=own)[0] == 0
    assert not list((tmp_path / "cache").rglob("*.elf"))
