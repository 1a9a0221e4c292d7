"""Virtual memory."""

from dataclasses import replace

from amaranth import Cat, Module, Mux, Signal, Value

from coosca.bus import ADDRESS_BITS
from coosca.core.brick import Brick
from coosca.core.fetch.aligner import Aligner
from coosca.core.fetch.port import FetchPort
from coosca.core.fetch.program_counter import ProgramCounter
from coosca.core.fields import (
    ACCESS,
    ADDRESS,
    FETCH_ADDRESS,
    FETCH_ADDRESS_UNKNOWN,
    FETCH_FAULT,
    PC,
    PHYSICAL_ADDRESS,
    TRAPPED,
    FetchFault,
)
from coosca.core.memory.access import access_fault, access_trap, next_address
from coosca.core.memory.port import DataPort
from coosca.core.mmu.tlb import Tlb
from coosca.core.mmu.walker import Walker
from coosca.core.options import power_of_two
from coosca.core.privileged.machine import MachineMode
from coosca.core.privileged.page_table import PAGE_BITS, is_marked, may_access, may_fetch
from coosca.core.privileged.supervisor import SupervisorMode
from coosca.core.ranks import FetchRank
from coosca.core.stages import Execute, Fetch, MemoryAccess
from coosca.errors import DesignError
from coosca.isa import CSR, Cause, Hart, Mode

_BARE, _SV39 = 0, 8
_CAREFUL_BLOCKS = 4  # enough to fetch both blocks of a straddling instruction again


class Sv39(Brick):
    """Virtual memory for 64-bit cores. Fetches go through a TLB of `instruction_entries`, and data
    through one of `data_entries`. Address spaces have numbers of `asid_bits`.
    """

    sees_every_lane = True
    one_per_core = True
    needs = (SupervisorMode, Walker, Aligner)
    commit_after = MemoryAccess

    def __init__(
        self, *, instruction_entries: int = 32, data_entries: int = 32, asid_bits: int = 8
    ) -> None:
        self.instruction_entries = power_of_two(
            self, "instruction_entries", instruction_entries, least=2, most=1024
        )
        self.data_entries = power_of_two(self, "data_entries", data_entries, least=2, most=1024)
        if not 0 <= asid_bits <= 16:
            raise DesignError(f"Sv39 cannot have asid_bits={asid_bits}; it must be 0 to 16.")
        self.asid_bits = asid_bits

    def declare(self) -> None:
        if self.xlen != 64:
            raise DesignError("Sv39 is paging for 64-bit cores. Set xlen=64, or remove Sv39().")
        self.core[FetchPort].await_check()
        self.core[DataPort].await_check()
        self.enabled = Signal(name="paging")
        self._root = Signal(ADDRESS_BITS - PAGE_BITS, name="satp_ppn")
        self._asid = Signal(self.asid_bits, name="satp_asid")
        fields = self._root | self._asid.shift_left(44) | self.enabled.shift_left(63)
        self._satp = self.csr_view(CSR.SATP, fields)

    def describe(self, hart: Hart) -> Hart:
        return replace(hart, paging="sv39", asid_bits=self.asid_bits)

    def build(self, m: Module) -> None:
        new = self._satp.data
        with m.If(self._satp.written & new[60:].matches(_BARE, _SV39)):
            m.d.sync += Cat(self._root, self._asid, self.enabled).eq(
                Cat(new[: len(self._root)], new[44:][: self.asid_bits], new[63])
            )
        m.d.comb += self.core[Walker].start_at(self._root)
        self._translate_fetch(m)
        self._translate_data(m)

    def _tlb(
        self, m: Module, name: str, entries: int, address: Value, ahead: Value | None = None
    ) -> Tlb:
        walker = self.core[Walker]
        tlb = Tlb(walker, entries=entries, asid_bits=self.asid_bits, next_address=ahead)
        m.submodules[f"{name}_tlb"] = tlb
        m.d.comb += [
            tlb.address.eq(address),
            tlb.asid.eq(self._asid),
            tlb.clear.eq(self.core[SupervisorMode].fencing),
            self.count(f"{name} tlb walk").eq(tlb.walks),
        ]
        return tlb

    def _translate_fetch(self, m: Module) -> None:
        stage, mode = self.core.stage(Fetch), self.core[MachineMode].mode
        tlb = self._tlb(m, "instruction", self.instruction_entries, stage[PC])
        m.d.comb += [
            tlb.wanted.eq(self.enabled & (mode != Mode.MACHINE)),
            tlb.permitted.eq(may_fetch(tlb.flags, mode) & is_marked(tlb.flags, 0)),
            tlb.restart.eq(self.core[ProgramCounter].changes),
        ]
        with m.If(tlb.wanted):
            m.d.comb += stage.amend(FETCH_ADDRESS, tlb.physical)
        self._wait_for_walk(m, tlb)
        with m.If(tlb.page_fault | tlb.access_fault):
            fault = Mux(tlb.page_fault, FetchFault.PAGE, FetchFault.ACCESS)
            m.d.comb += stage.amend(FETCH_FAULT, fault, rank=FetchRank.TRANSLATION)

    def _wait_for_walk(self, m: Module, tlb: Tlb) -> None:
        """A miss is known too late in the cycle to stall the fetch. So the block goes on marked as
        missed, and until the aligner has asked for it again, each fetch waits to be sure."""
        stage = self.core.stage(Fetch)
        careful, first_cycle, was_waiting = Signal(range(_CAREFUL_BLOCKS + 1)), Signal(), Signal()
        m.d.sync += [
            careful.eq(
                Mux(tlb.waiting, _CAREFUL_BLOCKS, careful - (careful.any() & stage.leaving))
            ),
            first_cycle.eq(tlb.restart),
            was_waiting.eq(tlb.waiting & ~tlb.restart),
        ]
        m.d.comb += tlb.hold_off.eq(first_cycle)
        with m.If(careful.any() & first_cycle | was_waiting):
            m.d.comb += stage.stall("instruction tlb miss")
        with m.If(tlb.waiting):
            m.d.comb += stage.amend(FETCH_ADDRESS_UNKNOWN, 1)
            m.d.comb += stage.amend(FETCH_FAULT, FetchFault.MISSED, rank=FetchRank.UNTRANSLATED)

    def _translate_data(self, m: Module) -> None:
        stage, mode = self.core.stage(MemoryAccess), self.core[MachineMode].data_mode
        ahead = None if stage is self.core.stage(Execute) else next_address(stage)
        tlb, access = self._tlb(m, "data", self.data_entries, stage[ADDRESS], ahead), stage[ACCESS]
        translating = Signal()
        m.d.comb += translating.eq(self.enabled & (mode != Mode.MACHINE))
        allowed = may_access(tlb.flags, mode, access.write, self.core[SupervisorMode])
        accessing = stage.valid & (access.read | access.write) & ~stage[TRAPPED]
        m.d.comb += [
            tlb.wanted.eq(translating & accessing),
            tlb.permitted.eq(allowed & is_marked(tlb.flags, access.write)),
            tlb.restart.eq(stage.ready | stage.flushed),
        ]
        with m.If(translating):
            m.d.comb += stage.amend(PHYSICAL_ADDRESS, tlb.physical)
        with m.If(tlb.waiting):
            m.d.comb += stage.stall("data tlb miss")
        with m.If(tlb.page_fault):
            access_trap(self, m, stage, Cause.LOAD_PAGE_FAULT, Cause.STORE_PAGE_FAULT)
        with m.If(tlb.access_fault):
            access_fault(self, m, stage)
