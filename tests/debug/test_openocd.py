"""OpenOCD and GDB as Debian ships them, with the configuration that coosca writes."""

import re
import subprocess

import pytest

from coosca.export.openocd import openocd_config
from coosca.synthesize import load_board
from tests.debug.designs import WITH_PAGING, program_for, with_jtag
from tests.debug.support import gdb, need_tools, openocd, simulator

# The supervisor sees RAM at 0x80000000 and again at 0x40000000, where it works.
PAGED = """
    li t0, -1; csrw pmpaddr0, t0; csrwi pmpcfg0, 0x1f
    la t0, table; li t1, 0x200000cf; sd t1, 8(t0); sd t1, 16(t0)
    srli t0, t0, 12; li t1, 8 << 60; or t0, t0, t1; csrw satp, t0
    la s2, data; li t0, 0x40000000; sub s3, s2, t0; li t0, 0x1234; sw t0, 0(s2)
    la t0, exit; csrw mtvec, t0; la t0, supervisor; csrw mepc, t0
    li t0, 0x1800; csrc mstatus, t0; li t0, 0x800; csrs mstatus, t0
stored:
    mret
supervisor:
    li t0, 0x5678; sw t0, 4(s3)
paged:
    li t0, 42; sw t0, 8(s3); nop; nop
last:
    lw a0, 12(s3); ecall
.bss
.balign 4096
table: .space 4096
"""
SESSION = r"""
    monitor reset halt
    load
    break *stored
    continue
    printf "dirty %x\n", *(int *)$s2
    stepi
    printf "stepped %d in mode %d\n", $pc == &supervisor, $priv
    hbreak *paged
    continue
    printf "paged %x at %x\n", *(int *)($s3 + 4), $s3 >> 28
    eval "watch *(int *)%lu", $s3 + 8
    continue
    delete
    set *(int *)($s3 + 12) = 77
    x/x 0xc0000000
    tbreak *last
    continue
    printf "satp %d\n", $satp >> 60 & 15
    {more}
    continue
"""
FLOATS = r"""
    set $f9.double = 2.5
    stepi
    maintenance flush register-cache
    printf "f9 %g\n", $f9.double
"""


@pytest.mark.parametrize("name", WITH_PAGING)
def test_gdb_loads_breaks_steps_watches_and_reads(name, tmp_path):
    soc = with_jtag(name)
    (first := tmp_path / "first.elf").write_bytes(program_for(soc, "li a0, 1").content)
    (loaded := tmp_path / "paged.elf").write_bytes(program_for(soc, PAGED).content)
    script = SESSION.format(more=FLOATS if soc.core.hart.flen else "")
    with (
        simulator(tmp_path, first, "--design", name, "--set", "jtag=true") as coosca,
        openocd(tmp_path, coosca.config) as port,
    ):
        printed = gdb(port, loaded, script)
        expected = ["Transfer rate", "Breakpoint 1, ", "dirty 1234", "stepped 1 in mode 1"]
        expected += ["Breakpoint 2, ", "paged 5678 at 4", "Old value = 0", "New value = 42"]
        expected += ["Cannot access memory at address 0xc0000000", "breakpoint 4, ", "satp 8"]
        expected += ["f9 2.5"] if soc.core.hart.flen else []
        assert re.search(".*".join(expected), printed, re.S), printed + coosca.log.read_text()
        assert coosca.wait(timeout=120) == 77, coosca.log.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ulx3s", "icebreaker"])
def test_openocd_accepts_a_boards_configuration(name, tmp_path):
    """It ends before `init`, so it looks for no cable."""
    need_tools()
    board, file = load_board(name), tmp_path / "openocd.cfg"
    file.write_text(openocd_config(board.fit(with_jtag("tiny")), cable=board.jtag_cable))
    cable = [] if board.jtag_cable else ["-c", "adapter driver dummy"]
    command = ["openocd", *cable, "-f", file, "-c", "echo [target names]; shutdown"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "coosca.cpu" in done.stderr, done.stderr
