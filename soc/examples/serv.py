"""SERV, which works on one bit at a time, from its package. It has two Wishbone ports."""

from coosca.foreign import ForeignCore, Wishbone, packaged
from coosca.system import Clint, Finisher, Ram, SoC, Uart


def design() -> SoC:
    core = ForeignCore(
        "serv_rf_top",
        sources=[packaged("serv") / "rtl" / "*.v"],
        defines=["RISCV_FORMAL"],
        parameters={"RESET_PC": 0x1000, "WITH_CSR": 0},
        isa="rv32i_zifencei",
        reset="i_rst",
        reset_address=0x1000,
        fetch=Wishbone("ibus"),
        data=Wishbone("dbus"),
        tie={"i_ext_*": 0, "i_timer_irq": 0},
    )
    return SoC(core, devices=[Ram(), Uart(), Clint(), Finisher()])
