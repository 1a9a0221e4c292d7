"""Everything that can trap is known in Execute, so CSRs and traps are all handled there."""

import parts
from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from parts import BRANCH, JAL, LOAD, OP, STORE, is_, wire
from system import MRET, Csrs, is_csr, is_exception, muldiv

FAST = 0  # multiplies in one cycle, and guesses at jumps in Decode
STAGE = data.StructLayout(
    {"valid": 1, "loads": 1, "stores": 1, "trap": 1, "guessed": 1, "rd": 5, "rs1": 5, "rs2": 5}
    | dict.fromkeys(["pc", "insn", "a", "b", "result"], 32)
)
"""An empty stage neither loads, nor stores, nor writes a register."""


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
    timer_interrupt: In(1)
    rvfi_valid: Out(1)
    rvfi_pc_rdata: Out(32)
    rvfi_insn: Out(32)
    rvfi_rd_addr: Out(5)
    rvfi_rd_wdata: Out(32)
    rvfi_trap: Out(1)

    def elaborate(self, platform):
        m, insn = Module(), self.imem_rdata
        ex, mem, wb = Signal(STAGE), Signal(STAGE), Signal(STAGE)
        pc, decoding = Signal(32, init=0x7FFF_FFFC), Signal()

        loaded = parts.loaded(m, wb.insn, wb.result, self.dmem_rdata)
        value = wire(m, Mux(wb.loads, loaded, wb.result))
        parts.report(m, self, wb.valid, wb.pc, wb.insn, wb.rd, value)
        m.d.comb += self.rvfi_trap.eq(wb.trap)

        parts.access(m, self, mem.insn, mem.result, mem.b, mem.loads, mem.stores)
        m.d.sync += wb.eq(mem)

        writers = (wb.rd, value), (mem.rd, mem.result)
        a, b = newest(m, ex.rs1, ex.a, *writers), newest(m, ex.rs2, ex.b, *writers)
        result, jumps, target = parts.execute(m, ex.insn, ex.pc, a, b)
        csrs, busy = Csrs(self.timer_interrupt), Signal()
        faults, cause = is_exception(m, ex.insn, result, jumps & target[1])
        interrupted = wire(m, ex.valid & csrs.interrupt & ~busy)
        traps = wire(m, interrupted | ex.valid & faults)
        runs = wire(m, ex.valid & ~traps)
        old_csr = csrs.access(m, ex.insn, a, runs)
        with m.If(traps):
            csrs.trap(m, ex.pc, Mux(interrupted, 0x8000_0007, cause))
        is_slow = wire(m, is_(ex.insn, OP) & (ex.insn[25:] == 1))
        slow_result, done = muldiv(m, ex.insn[12:15], a, b, busy, FAST)
        waits = wire(m, runs & is_slow & ~done)
        m.d.sync += [busy.eq(waits), mem.eq(ex), mem.b.eq(b), mem.trap.eq(faults)]
        m.d.sync += mem.valid.eq(ex.valid & ~interrupted & ~waits)
        m.d.sync += mem.result.eq(Mux(is_slow, slow_result, Mux(is_csr(ex.insn), old_csr, result)))
        with m.If(traps | waits):
            m.d.sync += [mem.rd.eq(0), mem.loads.eq(0), mem.stores.eq(0)]
        returns = wire(m, ex.insn == MRET)
        redirects = wire(m, traps | runs & (returns | (jumps != ex.guessed)))

        rd, rs1, rs2 = parts.register_fields(m, insn)
        read = parts.register_file(m, rs1, rs2, wb.rd, value)
        first, second = (
            newest(m, n, old, writers[0]) for n, old in zip((rs1, rs2), read, strict=True)
        )
        stall = wire(m, ex.loads & (ex.rd != 0) & ((ex.rd == rs1) | (ex.rd == rs2)))
        guess = wire(m, FAST & decoding & (is_(insn, JAL) | is_(insn, BRANCH) & insn[31]))
        with m.If(~waits):
            m.d.sync += [ex.valid.eq(1), ex.pc.eq(pc), ex.insn.eq(insn), ex.rd.eq(rd)]
            m.d.sync += [ex.loads.eq(is_(insn, LOAD)), ex.stores.eq(is_(insn, STORE))]
            m.d.sync += [ex.rs1.eq(rs1), ex.rs2.eq(rs2), ex.a.eq(first), ex.b.eq(second)]
            m.d.sync += ex.guessed.eq(guess)
            with m.If(~decoding | stall | redirects):
                m.d.sync += [ex.valid.eq(0), ex.rd.eq(0), ex.loads.eq(0), ex.stores.eq(0)]

        with m.If(traps):
            m.d.comb += self.imem_addr.eq(csrs.mtvec)
        with m.Elif(redirects):
            m.d.comb += self.imem_addr.eq(Mux(returns, csrs.mepc, Mux(jumps, target, ex.pc + 4)))
        with m.Elif(stall | waits):
            m.d.comb += self.imem_addr.eq(pc)
        with m.Else():
            m.d.comb += self.imem_addr.eq(pc + Mux(guess, parts.immediate(m, insn) & ~3, 4))
        m.d.sync += [pc.eq(self.imem_addr), decoding.eq(1)]
        return m
