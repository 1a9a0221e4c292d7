"""The cache that does not block, as the pipeline and its helpers see it."""

from typing import TYPE_CHECKING, Any

from amaranth import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from coosca.bus import ADDRESS_BITS
from coosca.core.fields import ACCESS, HOSTED, PHYSICAL_ADDRESS, TRAPPED
from coosca.core.memory.cache import way_number
from coosca.core.memory.data_cache import DataCache
from coosca.core.memory.non_blocking.controller import NonBlockingController
from coosca.core.memory.non_blocking.mover import LineMover
from coosca.core.options import power_of_two
from coosca.core.ranks import TrapRank
from coosca.core.stages import MemoryAccess
from coosca.isa import Cause
from coosca.pipeline import Field, Flag

if TYPE_CHECKING:
    from coosca.core.core import Core

LineFetch = wiring.Signature(
    {"valid": Out(1), "address": Out(ADDRESS_BITS), "done": In(1), "needed": In(1)}
)
"""Hold `valid` and an address in RAM until `done`. The line is then in the cache or on its way,
and `needed` tells that it was neither before."""


class NonBlockingDataCache(DataCache):
    """A `DataCache` that serves hits while up to `transfers` lines are on their way. It asks for
    the new line first, and writes the old one back behind it.

    A miss still holds its instruction, unless a `StoreBuffer` or `LateLoads` takes it over. If
    memory then refuses the line, the access fault is raised on a later instruction, with the line's
    physical address. Every other trap stays exact.
    """

    controller = NonBlockingController

    def __init__(self, *, transfers: int = 4, **shape: Any) -> None:
        super().__init__(**shape)
        self.transfers = power_of_two(self, "transfers", transfers, least=2, most=16)

    def attach(self, core: "Core") -> None:
        super().attach(core)
        self.mover = LineMover(self, self.transfers)
        slot, lanes = range(self.transfers), self.xlen // 8
        store = {"word": self.mover.arrival.word.shape(), "mask": lanes, "data": self.xlen}
        members = {"happened": 1, "coming": 1, "untouched": 1, "slot": slot, **store}
        self.miss: Any = _bundle("miss", members)
        """The committing access's miss. While its line is `coming` in `slot`, a brick may raise
        `taken_over`. While it is also `untouched`, all of its words are still to arrive."""
        self.taken_over = Flag("miss_taken_over")
        members = {"valid": 1, "ready": 1, "slot": slot, **store, "slots": self.transfers}
        self.buffered: Any = _bundle("buffered", members)
        """A store that was taken over comes back. `slots` has a bit for each that has some."""
        self.prefetch: Any = LineFetch.create(path=("prefetch",))
        self.fetches = [LineFetch.create(path=("demand",)), self.prefetch]

    def _serve_miss(self, m: Module, missed: Value) -> None:
        commit, miss, taken = self.core.commit, self.miss, self.taken_over.merged()
        m.d.comb += [
            miss.happened.eq(commit.valid & missed & ~commit[TRAPPED]),
            miss.word.eq(self.word_of(commit[PHYSICAL_ADDRESS])),
            miss.mask.eq(self._store_mask),
            miss.data.eq(self._store_data),
            self.line_absent.eq(0),  # It may have come since it was looked up.
        ]
        blocked = self._seek_line(m, taken)
        super()._serve_miss(m, blocked)
        with m.If(miss.happened & ~blocked & ~taken):
            m.d.comb += [commit.stall("data cache miss"), self.awaited.eq(1)]
        with m.If(self.mover.arrival.valid & commit[ACCESS].plain & commit[ACCESS].write & ~missed):
            m.d.comb += commit.stall("data cache busy")
        self._raise_late_faults(m, taken & commit.leaving)

    def _seek_line(self, m: Module, taken: Value) -> Value:
        """Finds the missing line among the transfers, or has one started. Returns whether the
        access must wait for it after all. Each step takes a cycle, to keep the stall early."""
        commit, miss, mover, demand = self.core.commit, self.miss, self.mover, self.fetches[0]
        address = commit[PHYSICAL_ADDRESS]
        sought, fetched, sought_again, blocked = (
            Signal(name=name) for name in ("sought", "fetched", "sought_again", "blocked")
        )
        found = Signal(self.transfers)
        m.d.comb += [
            demand.valid.eq(sought & ~miss.coming & ~fetched & ~blocked & self.is_memory(address)),
            demand.address.eq(address),
        ]
        blocks = blocked | ~taken & (miss.coming | sought_again) | ~self.is_memory(address)
        with m.If(miss.happened & ~commit.ready):
            m.d.comb += found.eq(mover.moving(address) & mover.refills & mover.awaited)
            m.d.sync += [
                sought.eq(1),
                fetched.eq(fetched | demand.done),
                sought_again.eq(fetched),
                blocked.eq(blocks),
                miss.coming.eq(found.any() & ~blocks),
                miss.untouched.eq((found & mover.untouched).any() & ~blocks),
                miss.slot.eq(way_number(found)),
            ]
        with m.Else():
            flags = (sought, fetched, sought_again, blocked, miss.coming, miss.untouched)
            m.d.sync += [each.eq(0) for each in flags]
        return blocked

    def _raise_late_faults(self, m: Module, taken: Value) -> None:
        mover, commit, lookup = self.mover, self.core.commit, self.core.stage(MemoryAccess)
        promised, stored = Signal(self.transfers), Signal(self.transfers)
        lost, lost_store, lost_at = Signal(), Signal(), Signal(ADDRESS_BITS)
        tells = Field("tells_of_lost_line", 1, optional=True)
        with m.If(lost & ~lookup[TRAPPED] & ~lookup[HOSTED]):
            m.d.comb += lookup.amend(tells, 1)
            with m.If(lost_store):
                self.trap(m, lookup, Cause.STORE_ACCESS_FAULT, lost_at, rank=TrapRank.FETCH)
            with m.Else():
                self.trap(m, lookup, Cause.LOAD_ACCESS_FAULT, lost_at, rank=TrapRank.FETCH)
        with m.If(commit.leaving & commit[tells]):
            m.d.sync += lost.eq(0)

        with m.If(taken):
            m.d.sync += promised.bit_select(self.miss.slot, 1).eq(1)
            with m.If(commit[ACCESS].write):
                m.d.sync += stored.bit_select(self.miss.slot, 1).eq(1)
        with m.If(mover.ends):
            m.d.sync += [bits.bit_select(mover.oldest, 1).eq(0) for bits in (promised, stored)]
            with m.If((promised & mover.failed).bit_select(mover.oldest, 1)):
                m.d.sync += [
                    lost.eq(1),
                    lost_store.eq(stored.bit_select(mover.oldest, 1)),
                    lost_at.eq(mover.address(mover.oldest)),
                ]

    def _is_readable(self) -> Value:
        """The tags cannot be read while they are written."""
        return super()._is_readable() & ~self.mover.ends


def _bundle(name: str, shapes: dict[str, Any]) -> Any:
    return wiring.Signature({part: Out(shape) for part, shape in shapes.items()}).create(
        path=(name,)
    )
