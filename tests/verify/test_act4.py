"""The configuration for riscv-arch-test 4, held to what the design really does."""

import json
import shlex

import pytest

from coosca.cli.main import main
from coosca.errors import CooscaError
from coosca.simulate import run
from coosca.software import Toolchain, assemble, read_elf
from coosca.verify.compliance import write_act4_configuration
from coosca.verify.compliance.act4.description import unified_database
from tests.software.support import design, write

USES_THE_MACROS = r"""
#include "rvmodel_macros.h"
.macro expect bit, wanted
    li t2, RVMODEL_INTERRUPT_LATENCY
8:  addi t2, t2, -1; bnez t2, 8b
    csrr t2, mip; srli t2, t2, \bit; andi t2, t2, 1; li t3, \wanted; bne t2, t3, fail
.endm
    .section .text.init
    .globl rvtest_entry_point
rvtest_entry_point:
    la sp, __stack_top; sw sp, -4(sp)
    RVMODEL_SET_MSW_INT(t0, t1) expect 3, 1
    RVMODEL_CLR_MSW_INT(t0, t1) expect 3, 0
    RVMODEL_SET_MEXT_INT(t0, t1) expect 11, 1
    RVMODEL_CLR_MEXT_INT(t0, t1) expect 11, 0
#ifdef COOSCA_PLIC
    RVMODEL_SET_SEXT_INT(t0, t1) expect 9, 1
    RVMODEL_CLR_SEXT_INT(t0, t1) expect 9, 0
#endif
    la t0, pass; csrw mtvec, t0; li t0, RVMODEL_ACCESS_FAULT_ADDRESS; lw t0, 0(t0)
fail: RVMODEL_HALT_FAIL
    .balign 4
pass: la a0, text
    RVMODEL_IO_WRITE_STR(t0, t1, t2, a0)
    RVMODEL_HALT_PASS
    .data
text: .string "PASSED"
RVMODEL_DATA_SECTION
"""


@pytest.mark.parametrize("name", ["tiny", "standard"])
def test_the_macros_the_script_and_the_command_work(tmp_path, name, capfd):
    assert main(["verify", "compliance", "--design", name, "--act4", str(tmp_path)]) == 0
    toolchain, elf = Toolchain(design(name).platform.hart), tmp_path / "a.elf"
    toolchain.compile(write(tmp_path, "a.S", USES_THE_MACROS), tmp_path / "a.o")
    toolchain.link([tmp_path / "a.o"], tmp_path / "link.ld", elf)
    symbols = read_elf(elf).symbols
    assert symbols["__bss_end"] <= symbols["__stack_bottom"] < symbols["__stack_top"]
    assert main([*shlex.split((tmp_path / "run_cmd.txt").read_text())[1:], str(elf)]) == 0
    assert capfd.readouterr().out == "PASSED"
    assert f'udb_config: "coosca-{name}.yaml"' in (tmp_path / "test_config.yaml").read_text()
    settings = json.loads((tmp_path / "sail-settings.json").read_text().partition("\n")[2])
    assert settings["base"]["xlen"] == design(name).core.xlen


@pytest.mark.parametrize(
    ("csr", "parameter"),
    [
        ("medeleg", "MEDELEG_DELEGATABLE"),
        ("mideleg", "MIDELEG_DELEGATABLE"),
        ("mcounteren", "MCOUNTENABLE_EN"),
        ("scounteren", "SCOUNTENABLE_EN"),
        ("mcountinhibit", "COUNTINHIBIT_EN"),
    ],
)
def test_the_writable_bits_are_the_hardwares(csr, parameter):
    soc = design("standard")
    bits = unified_database("a", soc.platform)["params"][parameter]
    text = f"""_start: li t0, -1; csrw {csr}, t0; csrr t0, {csr}; sd t0, begin_signature, t1
        li t0, 0x100000; li t1, 0x5555; sw t1, 0(t0); j .
        .data; .balign 8; begin_signature: .dword 0; end_signature:"""
    written = run(soc, assemble(text, soc.platform), signature=True).signature
    assert int.from_bytes(written, "little") == sum(bit << n for n, bit in enumerate(bits))


def test_floating_point_and_the_grain_of_pmp_are_described():
    virt, standard = (unified_database("a", design(name).platform) for name in ("virt", "standard"))
    names = {each["name"] for each in virt["implemented_extensions"]}
    assert {"F", "D", "Zcd", "Sstc"} <= names and "Zcf" not in names
    keys = "MSTATUS_FS_LEGAL_VALUES", "PMP_GRANULARITY", "PMP_NA4_SUPPORTED"
    assert [virt["params"][key] for key in keys] == [(0, 1, 2, 3), 2, True]
    assert [standard["params"][key] for key in keys] == [(0,), 12, False]


def test_it_replaces_only_its_own_files(tmp_path):
    for _ in range(2):
        write_act4_configuration(design(), tmp_path)
    write(tmp_path, "link.ld", "mine")
    with pytest.raises(CooscaError, match=r"link\.ld exists"):
        write_act4_configuration(design(), tmp_path)
