import parts
from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from parts import LOAD, STORE, is_


class Cpu(wiring.Component):
    imem_addr: Out(32)
    imem_rdata: In(32)
    dmem_addr: Out(32)
    dmem_read: Out(1)
    dmem_rdata: In(32)
    dmem_wmask: Out(4)
    dmem_wdata: Out(32)
    rvfi_valid: Out(1)
    rvfi_pc_rdata: Out(32)
    rvfi_insn: Out(32)
    rvfi_rd_addr: Out(5)
    rvfi_rd_wdata: Out(32)

    def elaborate(self, platform):
        m, insn = Module(), self.imem_rdata
        pc, value = Signal(32, init=0x8000_0000), Signal(32)
        rd, rs1, rs2 = parts.register_fields(m, insn)
        a, b = parts.register_file(m, rs1, rs2, rd, value)
        result, jumps, target = parts.execute(m, insn, pc, a, b)
        parts.access(m, self, insn, result, b, is_(insn, LOAD), is_(insn, STORE))
        loaded = parts.loaded(m, insn, result, self.dmem_rdata)
        m.d.comb += [self.imem_addr.eq(pc), value.eq(Mux(is_(insn, LOAD), loaded, result))]
        m.d.sync += pc.eq(Mux(jumps, target, pc + 4))
        parts.report(m, self, 1, pc, insn, rd, value)
        return m
