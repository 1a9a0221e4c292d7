"""PicoRV32, from its package, with its own memory bus and its RVFI port."""

from pathlib import Path

from coosca.foreign import ForeignCore, Simple, packaged
from coosca.system import Clint, Finisher, Ram, SoC, Uart


def design(verilog: str = "") -> SoC:
    """`verilog` names a copy of picorv32.v, to use in place of the packaged one."""
    core = ForeignCore(
        "picorv32",
        sources=[Path(verilog).absolute() if verilog else packaged("picorv32") / "picorv32.v"],
        defines=["RISCV_FORMAL"],
        parameters={"COMPRESSED_ISA": 1, "ENABLE_MUL": 1, "ENABLE_DIV": 1, "PROGADDR_RESET": 4096},
        isa="rv32imc_zicntr",
        reset="~resetn",
        reset_address=4096,
        memory=Simple(
            valid="mem_valid",
            ready="mem_ready",
            address="mem_addr",
            read_data="mem_rdata",
            write_data="mem_wdata",
            mask="mem_wstrb",
        ),
        tie={"pcpi_*": 0, "irq": 0},
    )
    return SoC(core, devices=[Ram(), Uart(), Clint(), Finisher()])
