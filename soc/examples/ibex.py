"""Ibex, in SystemVerilog, from its package. It has traps, interrupts and user mode."""

from coosca.foreign import Choices, ForeignCore, Simple, packaged
from coosca.system import Clint, Finisher, Ram, SoC, Uart

PRIM, WRAPPERS = "vendor/lowrisc_ip/ip/prim", "dv/uvm/core_ibex/common/prim"
FILES = ["rtl/ibex_pkg.sv", f"{PRIM}/rtl/prim_ram_1p_pkg.sv", f"{PRIM}/rtl/prim_secded_pkg.sv"]
FILES += [f"{WRAPPERS}/prim_pkg.sv"]
FILES += ["rtl/ibex_[a-km-su-z]*.sv", "rtl/ibex_load_store_unit.sv", "rtl/ibex_top.sv"]
FILES += [f"{WRAPPERS}/prim_{name}.sv" for name in ("buf", "clock_gating")]
FILES += [f"{PRIM}_generic/rtl/prim_generic_{name}.sv" for name in ("buf", "clock_gating")]


def port(side: str, **writes: str) -> Simple:
    ends = {"valid": "req_o", "ready": "gnt_i", "done": "rvalid_i", "error": "err_i"}
    ends |= {"address": "addr_o", "read_data": "rdata_i", **writes}
    return Simple(**{role: f"{side}_{end}" for role, end in ends.items()})


def design() -> SoC:
    root = packaged("ibex")
    core = ForeignCore(
        "ibex_top",
        sources=[root / name for name in FILES],
        includes=[root / PRIM / "rtl", root / "vendor/lowrisc_ip/dv/sv/dv_utils"],
        defines=["RVFI", "SYNTHESIS"],
        isa="rv32imc_zicsr_zifencei",
        modes="mu",
        clock="clk_i",
        reset="~rst_ni",
        reset_address=0x1080,
        fetch=port("instr"),
        data=port("data", write="we_o", mask="be_o", write_data="wdata_o"),
        interrupts={kind: f"irq_{kind}_i" for kind in ("software", "timer", "external")},
        tie={"boot_addr_i": 0x1000, "fetch_enable_i": 0b0101, "scan_rst_ni": 1, "*": 0},
        choices=Choices(misaligned="allow", access_faults=True, fixed_bits={"mtvec": (0xFF, 1)}),
    )
    return SoC(core, devices=[Ram(dual_port=True), Uart(), Clint(), Finisher()])
