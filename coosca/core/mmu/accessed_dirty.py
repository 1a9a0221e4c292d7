"""Hardware that sets the A and D bits of page-table entries, as teaching kernels expect."""

from dataclasses import replace

from amaranth import Module, Mux, Signal

from coosca.bus import exchange
from coosca.core.brick import Brick
from coosca.core.fields import ACCESS, HOSTED, PC, TRAP_CAUSE, TRAPPED, TVAL
from coosca.core.memory.access import request
from coosca.core.memory.port import DataPort
from coosca.core.mmu.sv39 import Sv39
from coosca.core.mmu.walker import Walker
from coosca.core.privileged.machine import MachineMode
from coosca.core.privileged.page_table import (
    FLAGS,
    PAGE_BITS,
    is_canonical,
    is_marked,
    may_access,
    may_fetch,
)
from coosca.core.privileged.supervisor import SupervisorMode
from coosca.core.ranks import Rank
from coosca.isa import Cause, Hart

_PAGE_FAULTS = (Cause.FETCH_PAGE_FAULT, Cause.LOAD_PAGE_FAULT, Cause.STORE_PAGE_FAULT)


class AccessedDirtyUpdate(Brick):
    """Sets the A and D bits of page-table entries in hardware, as teaching kernels expect.

    Looks into each page fault as it commits. If only A or D was missing, it sets them and runs the
    instruction again. So no bit is ever set by an instruction that was later flushed.
    """

    sees_every_lane = True
    needs = (Sv39,)

    def describe(self, hart: Hart) -> Hart:
        return replace(hart, updates_accessed_dirty=True)

    def build(self, m: Module) -> None:
        commit, machine, walker = self.core.commit, self.core[MachineMode], self.core[Walker]
        client, result, bus = walker.client(), walker.result, self.core[DataPort].bus()
        cause, address = commit[TRAP_CAUSE], commit[TVAL]
        page_fault = commit[TRAPPED] & ~cause.interrupt & cause.code.matches(*_PAGE_FAULTS)
        faulting = commit.valid & page_fault & ~commit[HOSTED]
        fetches = cause.code == Cause.FETCH_PAGE_FAULT
        writes = ~fetches & commit[ACCESS].write
        allowed = Mux(
            fetches,
            may_fetch(result.flags, machine.mode),
            may_access(result.flags, machine.data_mode, writes, self.core[SupervisorMode]),
        )

        flags, entry_address = Signal(FLAGS), Signal.like(result.entry_address)
        # Both answers come late in a cycle, so each is acted on in the next.
        marking, canonical, writable = Signal(), Signal(), Signal()
        m.d.sync += canonical.eq(is_canonical(address))
        m.d.comb += [client.page.eq(address[PAGE_BITS:]), request(bus, entry_address, 0, 1)]
        m.d.comb += bus.write_data.eq(flags)

        with m.FSM() as fsm:
            with m.State("idle"), m.If(faulting):
                m.next = "check"
            with m.State("check"):
                m.next = "walk"
                with m.If(~canonical):
                    m.next = "fault"
            with m.State("walk"):
                m.d.comb += client.valid.eq(1)
                m.d.sync += [flags.eq(result.flags), entry_address.eq(result.entry_address)]
                with m.If(client.done):
                    m.next = "fault"
                    with m.If(~result.page_fault & ~result.access_fault & allowed):
                        m.next = "mark"
            with m.State("mark"):
                m.d.comb += marking.eq(1)
                m.d.sync += [flags.a.eq(1), flags.d.eq(flags.d | writes)]
                m.d.sync += writable.eq(walker.may_write(marking, entry_address))
                m.next = "write"
                with m.If(is_marked(flags, writes)):
                    m.next = "again"
            with m.State("write"):
                with m.If(~writable):
                    m.next = "refused"
                with m.Else(), exchange(m, bus):
                    m.next = "again"
            with m.State("again"):
                m.d.comb += commit.retry(commit[PC], "page marked", rank=Rank.RETRY)
                m.next = "idle"
            with m.State("refused"):
                # Each access fault's number is 8 below its page fault's, but for the fetch's.
                code = Mux(fetches, Cause.FETCH_ACCESS_FAULT, cause.code[:3])
                m.d.comb += commit.amend(TRAP_CAUSE, code)
                with m.If(commit.ready):
                    m.next = "idle"
            with m.State("fault"), m.If(commit.ready):
                m.next = "idle"
        with m.If(faulting & ~fsm.ongoing("fault") & ~fsm.ongoing("refused")):
            m.d.comb += commit.stall("marking a page")
