"""The data cache, as the pipeline sees it: the hits. `CacheController` does all the rest."""

from typing import Any

from amaranth import Module, Mux, Signal, Value

from coosca.core.fields import ACCESS, ADDRESS, PHYSICAL_ADDRESS, TRAPPED
from coosca.core.memory.access import (
    lane_mask,
    lowered,
    next_address,
    parts_of_a_load,
    store_value,
    to_lanes,
)
from coosca.core.memory.cache import Cache, Ways, pick, way_number
from coosca.core.memory.cache_controller import CacheController
from coosca.core.memory.port import DataPort
from coosca.core.stages import MemoryAccess
from coosca.errors import DesignError
from coosca.pipeline import Field


class DataCache(Cache, DataPort):
    """A write-back cache of `size` bytes, with `ways` lines of `line` bytes in each set.
    `replacement` chooses the line to give up, at random by default. A load has its result in
    `MemoryAccess`, and a store writes as it commits.

    A load's result is forwarded before it is known to be a hit, as the clock leaves no time to
    wait. If it was a miss, the commit stage gets the right value and refetches what followed.
    """

    sees_every_lane = True
    commit_after = MemoryAccess
    controller: Any = CacheController

    def build(self, m: Module) -> None:
        self.check_shape()
        lookup, commit = self.core.stage(MemoryAccess), self.core.commit
        if commit.index != lookup.index + 1:
            following = self.core.stages[lookup.index + 1]
            raise DesignError(
                f"{self.label} needs the stage right after {lookup} to commit. "
                f"Write core.with_stages(..., commit={following})."
            )
        ways, hit_ways = Ways(m, self, byte_writes=True), Field("hit_ways", self.ways)
        hit = commit[hit_ways].any()
        accessing = commit.valid & commit[ACCESS].plain & ~commit[TRAPPED]
        m.d.comb += self.line_absent.eq(~hit)
        storing = Signal()
        m.d.comb += storing.eq(accessing & commit[ACCESS].write & hit)

        m.d.comb += ways.read_row.eq(self.row_of(next_address(lookup)))
        physical, hits = lookup.outgoing(PHYSICAL_ADDRESS), Signal(self.ways)
        m.d.comb += hits.eq(self.hits(ways, physical))
        m.d.comb += lookup.provide(hit_ways, Mux(self.is_memory(physical), hits, 0))
        self.check_address(m, lookup)
        self._controller = controller = self.controller(self, ways, storing)
        self._read(m, ways, hits)

        address = commit[PHYSICAL_ADDRESS]
        self._store_mask = lane_mask(address, commit[ACCESS].size, self.xlen)
        self._store_data = Signal(self.xlen, name="store_data")
        m.d.comb += [
            self._store_data.eq(to_lanes(store_value(commit), commit[ACCESS].size)),
            ways.write_word_in.eq(Mux(storing & commit.leaving, commit[hit_ways], 0)),
            ways.write_row.eq(self.row_of(address)),
            ways.write_mask.eq(self._store_mask),
            ways.write_data.eq(self._store_data),
            self.count("data cache access").eq(accessing & commit.leaving),
        ]

        missed = commit[ACCESS].plain & ~hit
        self._serve_miss(m, missed)
        with m.If(missed & commit[ACCESS].read):
            self.refetch(m, "load missed")

        controller.build(m, accessing & hit, way_number(commit[hit_ways]))
        self._wait_for_fresh_data(m, storing)

    def conclude(self, m: Module) -> None:
        self.share(m, self._controller.port)
        self._controller.merge(m)

    def hits(self, ways: Ways, address: Value) -> Value:
        """Which way holds an address in memory. The top bits that all those share are left out."""
        memories = [region for region in self.core.regions if region.memory]
        first, last = min(r.base for r in memories), max(r.end for r in memories) - 1
        return ways.hits(address[: max(first ^ last, self.size).bit_length()])

    def _serve_miss(self, m: Module, missed: Value) -> None:
        self.access_at_commit(m, self.bus(), missed, "data cache miss", slow=True)

    def _is_readable(self) -> Value:
        """Whether what the RAMs are asked in this cycle is of use to the pipeline in the next."""
        return self._controller.idle

    def _read(self, m: Module, ways: Ways, hits: Value) -> None:
        """The tags' verdict comes last in the cycle, so all that can be is done before it: each
        way's bytes are moved into place, and those that the load does not read are not picked."""
        lookup, controller = self.core.stage(MemoryAccess), self._controller
        access, idle = lookup[ACCESS], controller.idle
        offset = Mux(idle, lookup[ADDRESS][:3], 0)
        moved = [lowered(m, word, offset, access.size) for word in ways.words]
        signed = access.plain & ~access.unsigned
        negative, extension = pick(hits, [top & signed for _, top in moved]), Signal(self.xlen)
        for part, is_loaded in parts_of_a_load(self.xlen, access.size):
            chosen = Mux(idle & is_loaded, hits, 0) | Mux(idle, 0, controller.way)
            m.d.comb += controller.word[part].eq(pick(chosen, [word[part] for word, _ in moved]))
            m.d.comb += extension[part].eq(Mux(negative & ~is_loaded, -1, 0))
        with m.If(access.plain):
            self.give_loaded(m, lookup, controller.word | extension)

    def _wait_for_fresh_data(self, m: Module, storing: Value) -> None:
        """The RAMs are read again in each cycle that an access waits in `MemoryAccess`."""
        lookup, commit = self.core.stage(MemoryAccess), self.core.commit
        idle, was_readable = self._controller.idle, Signal()
        row, store_row = self.row_of(lookup[ADDRESS]), self.row_of(commit[ADDRESS])
        stored, stored_row = Signal(), Signal(len(row))
        m.d.sync += [
            was_readable.eq(self._is_readable()),
            stored.eq(storing),
            stored_row.eq(store_row),
        ]
        overtaken = storing & (store_row == row) | stored & (stored_row == row)
        with m.If(lookup[ACCESS].plain | lookup[ACCESS].cache_block):
            with m.If(~idle | ~was_readable):
                m.d.comb += lookup.stall("data cache busy")
            with m.Elif(lookup[ACCESS].read & overtaken):
                m.d.comb += lookup.stall("load after store")
