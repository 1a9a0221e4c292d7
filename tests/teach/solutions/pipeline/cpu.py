import parts
from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from parts import LOAD, STORE, is_, wire

STAGE = data.StructLayout(
    {"valid": 1, "loads": 1, "stores": 1, "rd": 5, "rs1": 5, "rs2": 5}
    | dict.fromkeys(["pc", "insn", "a", "b", "result"], 32)
)
"""An empty stage is all zeros, so it neither loads, nor stores, nor writes a register."""


def newest(m, number, old, *writers):
    """The newest writer comes last."""
    for rd, value in writers:
        old = Mux((number != 0) & (number == rd), value, old)
    return wire(m, old)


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
        ex, mem, wb = Signal(STAGE), Signal(STAGE), Signal(STAGE)
        pc, decoding = Signal(32, init=0x7FFF_FFFC), Signal()

        loaded = parts.loaded(m, wb.insn, wb.result, self.dmem_rdata)
        value = wire(m, Mux(wb.loads, loaded, wb.result))
        parts.report(m, self, wb.valid, wb.pc, wb.insn, wb.rd, value)

        parts.access(m, self, mem.insn, mem.result, mem.b, mem.loads, mem.stores)
        m.d.sync += wb.eq(mem)

        writers = (wb.rd, value), (mem.rd, mem.result)
        a, b = newest(m, ex.rs1, ex.a, *writers), newest(m, ex.rs2, ex.b, *writers)
        result, jumps, target = parts.execute(m, ex.insn, ex.pc, a, b)
        m.d.sync += [mem.eq(ex), mem.b.eq(b), mem.result.eq(result)]

        rd, rs1, rs2 = parts.register_fields(m, insn)
        read = parts.register_file(m, rs1, rs2, wb.rd, value)
        first, second = (
            newest(m, n, old, writers[0]) for n, old in zip((rs1, rs2), read, strict=True)
        )
        stall = wire(m, ex.loads & (ex.rd != 0) & ((ex.rd == rs1) | (ex.rd == rs2)))
        with m.If(decoding & ~stall & ~jumps):
            m.d.sync += [ex.valid.eq(1), ex.pc.eq(pc), ex.insn.eq(insn), ex.rd.eq(rd)]
            m.d.sync += [ex.loads.eq(is_(insn, LOAD)), ex.stores.eq(is_(insn, STORE))]
            m.d.sync += [ex.rs1.eq(rs1), ex.rs2.eq(rs2), ex.a.eq(first), ex.b.eq(second)]
        with m.Else():
            m.d.sync += ex.eq(0)

        # A stalled instruction is simply asked for again.
        m.d.comb += self.imem_addr.eq(Mux(jumps, target, Mux(stall, pc, pc + 4)))
        m.d.sync += [pc.eq(self.imem_addr), decoding.eq(1)]
        return m
