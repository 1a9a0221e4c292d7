"""The bricks that read instructions from memory."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from amaranth import Cat, Const, Module, Mux, Signal, Value

from coosca.core.brick import Brick
from coosca.core.fetch.program_counter import ProgramCounter
from coosca.core.fields import (
    FAULT_IN_SECOND_HALF,
    FETCH_ADDRESS,
    FETCH_ADDRESS_UNKNOWN,
    FETCH_FAULT,
    INSTRUCTION,
    FetchFault,
)
from coosca.core.ranks import FetchRank
from coosca.core.stages import Fetch
from coosca.errors import DesignError
from coosca.pipeline import Flag, Stage, any_of

if TYPE_CHECKING:
    from coosca.core.core import Core


class FetchPort(Brick):
    """The base of the bricks that provide `INSTRUCTION` in the fetch stage.

    Other bricks tell it what they need as they declare themselves. `invalidate` makes it forget
    what it has read.
    """

    one_per_core = True
    needs: Sequence[type[Brick]] = (ProgramCounter,)

    def attach(self, core: "Core") -> None:
        super().attach(core)
        self.stage = core.stage(Fetch, self)
        self.instruction_stage = self.stage
        """The first stage that holds whole instructions."""
        self.is_checked = self.is_expanded = False
        self.block_bytes = 4 * core.lanes
        self.invalidate = Flag("invalidate")

    def deliver_blocks(self, *, to: Stage, expanded: bool = False) -> None:
        """Fetch aligned blocks, of 32 bits for each lane, which the caller cuts into instructions
        for `to`. With `expanded`, it also expands the compressed ones."""
        self.instruction_stage, self.is_expanded = to, expanded

    def await_check(self) -> None:
        """The caller may change or refuse an address in the stage that uses it, so no request
        can go to the bus a cycle ahead."""
        self.is_checked = True

    @property
    def by_block(self) -> bool:
        return self.instruction_stage is not self.stage

    @property
    def straddles(self) -> bool:
        """Whether memory must give 32 bits at any even address."""
        return "c" in self.core.hart.extensions and not self.by_block

    def require_aligner(self, asker: Brick) -> None:
        if self.straddles:
            raise DesignError(
                f"{asker.label} works on aligned blocks, and compressed instructions straddle "
                "those. Add Aligner() to the core."
            )

    def executable(self, address: Value) -> Value:
        return any_of(region.holds(address) for region in self.core.regions if region.executable)

    def fault(self, m: Module) -> None:
        """Make this fetch an access fault, unless translation has found a fault first."""
        m.d.comb += self.stage.amend(FETCH_FAULT, FetchFault.ACCESS, rank=FetchRank.ACCESS)


class DirectFetch(FetchPort):
    """Reads each instruction over the bus. With one-cycle memory it never stalls."""

    def build(self, m: Module) -> None:
        stage, bus, pc = self.stage, self.core.pins.fetch, self.core[ProgramCounter]
        address = stage.outgoing(FETCH_ADDRESS)
        awaited = Signal()  # a request is on its way
        obsolete = Signal()  # and the program counter has changed since
        kept, kept_word, kept_error = Signal(), Signal(32), Signal()

        arrives = bus.done & ~obsolete
        present = kept | arrives
        faulty = stage.outgoing(FETCH_FAULT) != FetchFault.NONE
        with m.If(~present & ~faulty):
            m.d.comb += stage.stall("fetch wait")

        # Asking for the next address as it is chosen has the answer here when it is needed.
        ahead = Const(0) if self.is_checked else pc.changes
        known = ~stage.outgoing(FETCH_ADDRESS_UNKNOWN)
        wanted = Mux(ahead, self.executable(pc.next), known & ~present & ~faulty)
        self._request(m, wanted & (~awaited | bus.done), Mux(ahead, pc.next, address))
        with m.If(bus.valid & bus.ready):
            m.d.sync += [awaited.eq(1), obsolete.eq(pc.changes & ~ahead)]
        with m.Elif(bus.done):
            m.d.sync += awaited.eq(0)
        with m.Elif(pc.changes):
            m.d.sync += obsolete.eq(1)

        lane = Const(0) if self.straddles else address[2 : (self.xlen // 8).bit_length() - 1]
        word = Mux(kept, kept_word, bus.read_data.word_select(lane, 32))
        error = Mux(kept, kept_error, arrives & bus.error)
        m.d.sync += [kept.eq(present & ~pc.changes), kept_word.eq(word), kept_error.eq(error)]
        m.d.comb += stage.provide(INSTRUCTION, word)

        with m.If(~self.executable(address) | error):
            self.fault(m)
        if self.straddles:
            with m.Elif(present & (word[:2] == 0b11) & ~self.executable(address + 2)):
                self.fault(m)
                m.d.comb += stage.amend(FAULT_IN_SECOND_HALF, 1)

    def _request(self, m: Module, valid: Value, address: Value) -> None:
        bus = self.core.pins.fetch
        offset_bits = (self.xlen // 8).bit_length() - 1
        m.d.comb += [
            bus.valid.eq(valid),
            bus.address.eq(address if self.straddles else Cat(Const(0, 2), address[2:])),
            bus.size.eq(2),
            bus.mask.eq(0xF << (bus.address[:offset_bits] & 4)),
        ]
