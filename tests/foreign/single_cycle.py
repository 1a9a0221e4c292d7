from coosca.foreign import Direct, ForeignCore
from coosca.system import Finisher, Ram, SoC, Uart

ARGUMENTS = {
    "isa": "rv32i",
    "reset": "reset",
    "reset_address": 0,
    "fetch": Direct(address="pc", read_data="instruction"),
    "data": Direct(
        address="address",
        read="load",
        read_data="read_data",
        mask="strobes",
        write_data="write_data",
    ),
    "rvfi": {
        "pc_rdata": "pc",
        "insn": "instruction",
        "rd_write": "reg_write",
        "rd_addr": "rd",
        "rd_wdata": "result",
    },
}


def design(verilog: str = "single_cycle.v"):
    core = ForeignCore("single_cycle", sources=[verilog], **ARGUMENTS)
    return SoC(core, devices=[Ram(), Uart(), Finisher()])
