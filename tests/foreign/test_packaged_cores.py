"""Cores that were written elsewhere, and one of ours in Amaranth as if it were."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from coosca import core as c
from coosca.foreign import Choices, ForeignCore, Simple, packaged
from coosca.foreign.starter import start_wrapper
from coosca.simulate import load_design, run
from coosca.software import assemble, isa_test
from coosca.system import Clint, Finisher, Ram, SoC, Uart, shipped_designs
from coosca.verify import verify_isa
from coosca.verify.compliance import verify_compliance
from coosca.verify.random import verify_random

EXAMPLES = ["picorv32", "serv", "ibex"]


def all_pass(report):
    ran = [test for test in report.tests if test.status != "skipped"]
    assert ran and [test for test in ran if test.status != "passed"] == []
    return report


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_wrapper_is_short(name):
    assert len(shipped_designs()[name].read_text().splitlines()) <= 40


@pytest.mark.slow
@pytest.mark.parametrize("name", EXAMPLES)
def test_a_packaged_core_passes(name, tmp_path):
    soc = load_design(name)
    all_pass(verify_isa(soc, jobs=1))
    report = all_pass(verify_random(soc, instructions=30_000, output=tmp_path, jobs=1))
    assert ("machine_timer_interrupt" in report.extra["coverage"]["traps"]) == (name == "ibex")


@pytest.mark.campaign
@pytest.mark.parametrize("name", EXAMPLES)
def test_a_packaged_core_passes_a_million_random_instructions(name, tmp_path):
    all_pass(verify_random(load_design(name), instructions=1_000_000, output=tmp_path))


@pytest.mark.slow
def test_a_fault_in_a_copy_of_picorv32_is_reported_at_its_instruction(tmp_path):
    text = (packaged("picorv32") / "picorv32.v").read_text()
    right = "$signed(mem_rdata_word[15:0])"
    assert text.count(right) == 1
    (tmp_path / "copy.v").write_text(text.replace(right, "mem_rdata_word[15:0]"))
    soc = load_design("picorv32", {"verilog": str(tmp_path / "copy.v")})
    fault = run(soc, isa_test("rv32ui-p-lh", soc.platform)).fault
    assert fault.instruction & 0x707F == 0x1003  # LH
    assert fault.differences == (("rd_value", 0xFFFF_FF00, 0xFF00),)


@pytest.mark.slow
@pytest.mark.parametrize("top", ["picorv32_axi", "picorv32_wb"])
def test_picorv32_runs_on_its_other_buses_as_guessed(tmp_path, top):
    verilog = shutil.copy(packaged("picorv32") / "picorv32.v", tmp_path)
    soc = load_design(start_wrapper(verilog, top=top).files[0])
    all_pass(verify_random(soc, instructions=10_000, output=tmp_path, jobs=1))


@pytest.mark.slow
def test_open_choices_are_followed_and_the_rest_is_checked():
    """Ibex's mtvec starts at its boot address, and it has more bits in mie than we have."""
    soc = load_design("ibex")
    reads = "\n".join(
        f"csrr a0, {csr}" for csr in ("mtvec", "mstatus", "marchid", "misa", "mcycle")
    )
    text = f"""{reads}
        li a1, -1; csrw mie, a1; csrr a0, mie; csrw mie, zero
        csrw mtvec, a1; csrr a0, mtvec
        li t0, 0x100000; li t1, 0x5555; sw t1, 0(t0); j ."""
    program = assemble(f".globl _start\n_start: {text}", soc.platform)
    assert run(soc, program).exit_code == 0

    soc.core.choices = Choices(misaligned="allow")
    result = run(soc, program)
    assert result.fault.differences == (("rd_value", 0xFFFF_FFFD, 0xFFFF_FF01),)
    assert "fixed_bits" in result.message


class Disguised(wiring.Component):
    """One of our cores behind plain ports. It says nothing of its interrupts, as RVFI has it."""

    def __init__(self, core, soc):
        self.inner = core.circuit(
            regions=soc.platform.regions, reset_address=soc.reset_address, simulation=True
        )
        members = self.inner.signature.members
        reports = {"valid": 1, "trap": 1, "pc_rdata": 64, "insn": 32, "rd_addr": 5, "rd_wdata": 64}
        super().__init__(
            {name: members[name] for name in ("fetch", "data")}
            | {"timer": In(1), "software": In(1)}
            | {f"rvfi_{name}": Out(width) for name, width in reports.items()}
        )

    def elaborate(self, platform):
        m = Module()
        m.submodules.inner = inner = self.inner
        wiring.connect(m, inner.fetch, wiring.flipped(self.fetch))
        wiring.connect(m, inner.data, wiring.flipped(self.data))
        retire = inner.retire
        m.d.comb += [
            inner.timer_interrupt.eq(self.timer),
            inner.software_interrupt.eq(self.software),
            self.rvfi_valid.eq(retire.valid & ~retire.interrupt),
            self.rvfi_trap.eq(retire.trap),
            self.rvfi_pc_rdata.eq(retire.pc),
            self.rvfi_insn.eq(retire.instruction),
            self.rvfi_rd_addr.eq(retire.rd),
            self.rvfi_rd_wdata.eq(retire.rd_value),
        ]
        return m


@pytest.mark.slow
def test_an_amaranth_core_of_64_bits_with_atomics_and_traps(tmp_path):
    base = load_design("five_stage", {"xlen": 64}).with_bricks(c.Atomics(), c.Aligner())
    roles = ("valid", "ready", "done", "error", "address", "read_data")
    core = ForeignCore(
        lambda: Disguised(base.core, base),
        isa=base.core.hart.isa.replace("_zicntr", ""),
        reset_address=base.reset_address,
        fetch=Simple(**{role: f"fetch_{role}" for role in roles}),
        data=Simple(**{role: f"data_{role}" for role in (*roles, "write", "mask", "write_data")}),
        interrupts={"timer": "timer", "software": "software"},
        choices=Choices(access_faults=True),
    )
    soc = SoC(core, [Ram(), Uart(), Clint(), Finisher()])
    report = all_pass(verify_random(soc, instructions=60_000, output=tmp_path))
    traps = report.extra["coverage"]["traps"]
    assert {"machine_timer_interrupt", "misaligned_store", "store_access_fault"} <= traps.keys()


@pytest.mark.slow
def test_a_core_that_starts_in_ram_reaches_a_boards_loader(tmp_path, capfd):
    here = Path(__file__).parent
    for name, old, new in (
        ("single_cycle.v", "if (reset) pc <= 0", "if (reset) pc <= 32'h80000000"),
        ("single_cycle.py", '"reset_address": 0', '"reset_address": 0x8000_0000'),
    ):
        (tmp_path / name).write_text((here / name).read_text().replace(old, new))
    options = ["--board", "icebreaker", "--design", str(tmp_path / "single_cycle.py")]
    command = [sys.executable, "-m", "coosca", "fpga", "simulate", "hello", *options]
    assert subprocess.run(command, stdin=subprocess.DEVNULL).returncode == 0
    assert "Hello from coosca!" in capfd.readouterr().out


@pytest.mark.slow
def test_compliance_suits_a_core_with_its_own_choices(tmp_path):
    """Ibex allows misaligned accesses, and its mtvec cannot point just anywhere."""
    only = ["privilege/ecall", "misalign-lw"]
    report = verify_compliance(load_design("ibex"), only=only, report=tmp_path / "report.html")
    assert [test.status for test in report.tests] == ["passed", "passed"], report.summary()
