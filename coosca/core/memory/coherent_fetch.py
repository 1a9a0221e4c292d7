"""Keeps the instruction cache and the pipeline in step with the data cache."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib.memory import Memory

from coosca.bus import ADDRESS_BITS
from coosca.core.brick import Brick
from coosca.core.fields import ACCESS, ADDRESS, PHYSICAL_ADDRESS, TRAPPED
from coosca.core.memory.access import next_address
from coosca.core.memory.cache import Cache
from coosca.core.memory.instruction_cache import InstructionCache
from coosca.core.memory.port import DataPort
from coosca.core.options import BLOCK_RAM
from coosca.core.stages import Fetch, MemoryAccess
from coosca.errors import DesignError
from coosca.isa import Hart
from coosca.pipeline import Field

REFILLS = Field("refills", 8)
"""How many lines the cache had refilled when the instruction was fetched."""
MAY_BE_CODE = Field("may_be_code", 1)
"""The instruction's address may be that of one in the cache, or in the pipeline behind it."""


class CoherentFetch(Brick):
    """Every instruction is fetched as earlier stores left it, so programs need no FENCE.I.

    Before the instruction cache reads a line, the data cache writes that line back. Each store
    looks its address up in a copy of the instruction cache's tags. If it may be there, the line is
    dropped and the instructions after the store are fetched again.
    """

    sees_every_lane = True
    one_per_core = True
    needs = (InstructionCache, DataPort)
    helps = InstructionCache
    commit_after = MemoryAccess

    def declare(self) -> None:
        self._cache, data = self.core[InstructionCache], self.core[DataPort]
        if isinstance(data, Cache) and data.line < self._cache.line:
            raise DesignError(
                f"{self.label} has the data cache write back one line for each that the "
                f"instruction cache reads. Give the data cache lines of {self._cache.line} bytes."
            )
        self._snooping, self._cleaning = self._cache.snoop(), data.cleaner()
        self._requests: list[tuple[Signal, Value, Signal]] = []

    def describe(self, hart: Hart) -> Hart:
        return replace(hart, coherent_fetch=True)

    @contextmanager
    def forgetting(self, m: Module, address: Value) -> Iterator[None]:
        """Drops the line at a physical address that has been written, if the cache has it.

        Use it under an `m.If` that lasts until that is done. The block is active in that cycle.
        """
        wanted, done = Signal(name="forget"), Signal(name="forgotten")
        self._requests.append((wanted, address, done))
        m.d.comb += wanted.eq(1)
        with m.If(done):
            yield

    def build(self, m: Module) -> None:
        self._read_set = Signal(range(self._cache.sets))
        self._tags = self._copy_tags(m)
        self._borrowed = Signal()  # `_tags` are not those of the instruction in MemoryAccess
        self._clean_before_refills(m)
        self._suspect_stores(m)
        self._commit_stores(m)

    def conclude(self, m: Module) -> None:
        """Serves `forgetting`: one cycle to read the tags, and one to drop what matches."""
        cache, snooping = self._cache, self._snooping
        address, serving = Signal(ADDRESS_BITS), Signal(len(self._requests))
        m.d.sync += serving.eq(0)
        for n, (wanted, its_address, done) in enumerate(self._requests):
            with m.If(wanted & ~serving.any() & ~snooping.refilling):
                m.d.comb += self._read_set.eq(cache.set_of(its_address))
                m.d.sync += [serving.eq(1 << n), address.eq(its_address)]
            # A refill that has just begun may have to be dropped too, so the request waits for it.
            m.d.comb += done.eq(serving[n] & ~snooping.refilling)
        m.d.comb += [self._borrowed.eq(serving.any()), snooping.drop_set.eq(cache.set_of(address))]
        with m.If(serving.any() & ~snooping.refilling):
            m.d.comb += snooping.drop_ways.eq(self._hits(address))

    def _copy_tags(self, m: Module) -> list[Any]:
        snooping, tags = self._snooping, []
        for way in range(self._cache.ways):
            m.submodules[f"tags_{way}"] = copy = Memory(
                shape=snooping.written_tag.shape(), depth=self._cache.sets, init=[], attrs=BLOCK_RAM
            )
            read, write = copy.read_port(), copy.write_port()
            m.d.comb += [
                read.addr.eq(self._read_set),
                write.en.eq(snooping.written_ways[way]),
                write.addr.eq(snooping.written_set),
                write.data.eq(snooping.written_tag),
            ]
            tags.append(read.data)
        return tags

    def _hits(self, address: Value) -> Value:
        return Cat(entry.valid & (entry.tag == self._cache.tag_of(address)) for entry in self._tags)

    def _clean_before_refills(self, m: Module) -> None:
        snooping, cleaning, clean = self._snooping, self._cleaning, Signal()
        in_ram = self.core[DataPort].is_memory(snooping.line)
        m.d.comb += [
            cleaning.valid.eq(snooping.refilling & in_ram & ~clean),
            cleaning.address.eq(snooping.line),
            snooping.may_read.eq(clean),
        ]
        m.d.sync += clean.eq(snooping.refilling & (clean | cleaning.done | ~in_ram))

    def _suspect_stores(self, m: Module) -> None:
        """The tags miss two cases: a line that is on its way in, and one that a refill has pushed
        out while its instructions are still in the pipeline."""
        cache, snooping, lookup = self._cache, self._snooping, self.core.stage(MemoryAccess)
        refills = Signal(REFILLS.shape(self.xlen))
        m.d.sync += refills.eq(refills + (snooping.refilling & snooping.written_ways.any()))
        cached = self._hits(lookup.outgoing(PHYSICAL_ADDRESS)).any()
        m.d.comb += [
            self.core.stage(Fetch).provide(REFILLS, refills),
            self._read_set.eq(cache.set_of(next_address(lookup))),
            lookup.provide(MAY_BE_CODE, cached | (lookup[REFILLS] != refills)),
        ]
        with m.If(self._borrowed & lookup[ACCESS].write):
            m.d.comb += lookup.stall("instruction tags busy")
        for stage in self.core.stages[lookup.index : self.core.commit.index + 1]:
            same_set = cache.set_of(stage[ADDRESS]) == cache.set_of(snooping.line)
            with m.If(snooping.refilling & same_set):
                m.d.comb += stage.amend(MAY_BE_CODE, 1, keep=stage is not lookup)

    def _commit_stores(self, m: Module) -> None:
        commit, stored, address = self.core.commit, Signal(), Signal(ADDRESS_BITS)
        with m.If(stored):
            m.d.comb += self.core.stage(Fetch).stall("code rewritten")
            with self.forgetting(m, address):
                m.d.sync += stored.eq(0)
        with m.If(commit[MAY_BE_CODE] & commit[ACCESS].write & ~commit[TRAPPED]):
            self.refetch(m, "store to code")
            with m.If(commit.leaving):
                m.d.sync += [stored.eq(1), address.eq(commit[PHYSICAL_ADDRESS])]
