"""Your CPU. See handout.md."""

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out


class Cpu(wiring.Component):
    imem_addr: Out(32)
    imem_rdata: In(32)
    dmem_addr: Out(32)
    dmem_read: Out(1)
    dmem_rdata: In(32)
    dmem_wmask: Out(4)
    dmem_wdata: Out(32)
    timer_interrupt: In(1)
    rvfi_valid: Out(1)
    rvfi_pc_rdata: Out(32)
    rvfi_insn: Out(32)
    rvfi_rd_addr: Out(5)
    rvfi_rd_wdata: Out(32)
    rvfi_trap: Out(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # TODO: copy your five-stage core here, and give it the two new ports.
        return m
