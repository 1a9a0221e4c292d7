"""The instruction cache."""

from typing import TYPE_CHECKING, Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from coosca.bus import ADDRESS_BITS, Bus
from coosca.core.fetch.aligner import Aligner
from coosca.core.fetch.port import FetchPort
from coosca.core.fetch.program_counter import ProgramCounter
from coosca.core.fields import (
    BLOCK,
    FETCH_ADDRESS,
    FETCH_ADDRESS_UNKNOWN,
    FETCH_FAULT,
    INSTRUCTION,
    PC,
    FetchFault,
)
from coosca.core.memory.cache import Burst, Cache, Ways, pick, way_number
from coosca.core.memory.replacement import Use
from coosca.core.ranks import FetchRank

if TYPE_CHECKING:
    from coosca.core.core import Core


class Snooping(wiring.Signature):
    """What a brick needs to keep the cache up to date, as the cache sees it."""

    def __init__(self, cache: Cache) -> None:
        tag_bits = len(cache.tag_of(Signal(ADDRESS_BITS)))
        super().__init__(
            {
                "refilling": Out(1),
                "line": Out(ADDRESS_BITS),  # an address in the line that is being refilled
                "may_read": In(1),  # the refill waits for this, which must then stay high
                # Each write to the tags.
                "written_ways": Out(cache.ways),
                "written_set": Out(range(cache.sets)),
                "written_tag": Out(data.StructLayout({"tag": tag_bits, "valid": 1})),
                # Lines to forget, at any time but during a refill.
                "drop_ways": In(cache.ways),
                "drop_set": In(range(cache.sets)),
            }
        )


class InstructionCache(Cache, FetchPort):
    """A cache of `size` bytes, with `ways` lines of `line` bytes in each set. `replacement` chooses
    the line to give up, at random by default. The RAMs are read as the next address is chosen, so a
    hit takes no cycle of its own.

    A miss is known too late in the cycle to stall the fetch. Its block goes on marked as missed,
    and the aligner asks for it again.
    """

    sees_every_lane = True
    needs = (ProgramCounter, Aligner)

    def attach(self, core: "Core") -> None:
        super().attach(core)
        self._snooping: Any = None
        self._diverted: Any = None

    def divert_refills(self) -> Any:
        """The bus on which it asks for lines, for the one brick that serves those in the place of
        the core's pins. Ask for it while declaring."""
        self._diverted = Bus(self.xlen).create(path=("refills",))
        return self._diverted

    def snoop(self) -> Any:
        """A `Snooping`, for the one brick that watches this cache. Ask for it while declaring."""
        self._snooping = Snooping(self).create(path=("snooping",))
        return self._snooping

    def build(self, m: Module) -> None:
        self.check_shape()
        stage, pc = self.stage, self.core[ProgramCounter]
        address = stage.outgoing(FETCH_ADDRESS)
        ways = Ways(m, self, byte_writes=False)
        hits, line, broken = Signal(self.ways), Signal(ADDRESS_BITS), Signal()
        place = stage[PC][exact_log2(self.block_bytes) : exact_log2(self.xlen // 8)]
        blocks = [word.word_select(place, 8 * self.block_bytes) for word in ways.words]
        m.d.comb += [
            ways.read_row.eq(self.row_of(pc.next)),
            hits.eq(ways.hits(address)),
            stage.provide(INSTRUCTION if self.block_bytes == 4 else BLOCK, pick(hits, blocks)),
            self.count("instruction cache access").eq(stage.leaving),
        ]
        unreadable = broken & (self.line_of(address) == self.line_of(line))
        with m.If(~self.executable(address) | unreadable):
            self.fault(m)
        with m.If(~hits.any()):
            m.d.comb += stage.amend(FETCH_FAULT, FetchFault.MISSED, rank=FetchRank.CACHE_MISS)
        self._refill(m, ways, hits, line, broken)

    def merge(self, m: Module) -> None:
        with m.If(self.invalidate.merged()):
            m.d.sync += self._outdated.eq(1)

    def _refill(self, m: Module, ways: Ways, hits: Value, line: Signal, broken: Signal) -> None:
        """Fills `line`, and empties the cache. A line that the bus refuses stays `broken`."""
        stage, bus = self.stage, self._diverted or self.core.pins.fetch
        self._outdated = outdated = Signal(init=1)
        missed, last_address = Signal(), Signal.like(line)
        way, swept = Signal(self.ways), Signal(range(self.sets))
        absent = stage.outgoing(FETCH_FAULT) == FetchFault.MISSED
        m.d.sync += [
            missed.eq(stage.leaving & absent & ~stage.outgoing(FETCH_ADDRESS_UNKNOWN)),
            last_address.eq(stage.outgoing(FETCH_ADDRESS)),
        ]
        m.d.comb += ways.write_set.eq(swept)

        with m.FSM(name="cache") as fsm:
            with m.State("look up"):
                with m.If(outdated):
                    m.next = "empty"
                with m.Elif(missed):
                    m.d.comb += self.count("instruction cache refill").eq(1)
                    m.d.sync += line.eq(last_address)
                    m.next = "refill"
            with m.State("refill"):
                may_read = self._snooping.may_read if self._snooping else 1
                burst = Burst(m, self, bus, may_read, line)
                m.d.comb += ways.write_set.eq(self.set_of(line))
                with m.If(bus.done):
                    m.d.comb += ways.write_word_in.eq(way)
                with m.If(burst.finished):
                    m.d.comb += [ways.write_tag_in.eq(way), ways.new_tag.valid.eq(~burst.failed)]
                    m.d.sync += broken.eq(burst.failed)
                    m.next = "read again"
            with m.State("empty"):
                m.d.comb += ways.write_tag_in.eq(-1)
                m.d.sync += [swept.eq(swept + 1), outdated.eq(outdated & swept.any()), broken.eq(0)]
                with m.If(swept.all()):
                    m.next = "read again"
            with m.State("read again"):
                m.next = "look up"
        with m.If(~fsm.ongoing("look up") | outdated | missed):
            m.d.comb += stage.stall("instruction cache miss")
        if self._snooping:
            self._serve_snooper(m, ways, fsm, line)

        last_hits, last_valid, last_set = (
            Signal.like(hits),
            Signal.like(hits),
            self.set_of(last_address),
        )
        m.d.sync += [last_hits.eq(Mux(stage.leaving, hits, 0)), last_valid.eq(ways.valid)]
        use = Use(last_hits.any(), last_set, way_number(last_hits), missed, last_set)
        victim = self.victim(m, use, last_valid)
        with m.If(missed):
            m.d.sync += way.eq(victim)
        m.d.comb += [
            ways.write_row.eq(Cat(burst.answered, self.set_of(line))),
            ways.write_data.eq(bus.read_data),
            ways.new_tag.tag.eq(self.tag_of(line)),
        ]

    def _serve_snooper(self, m: Module, ways: Ways, fsm: Any, line: Signal) -> None:
        snooping, dropped = self._snooping, Signal()
        m.d.comb += [
            snooping.refilling.eq(fsm.ongoing("refill")),
            snooping.line.eq(line),
            snooping.written_ways.eq(ways.write_tag_in),
            snooping.written_set.eq(ways.write_set),
            snooping.written_tag.eq(ways.new_tag),
        ]
        with m.If(snooping.drop_ways.any() & ~fsm.ongoing("empty")):
            m.d.comb += ways.write_tag_in.eq(snooping.drop_ways)
            m.d.comb += ways.write_set.eq(snooping.drop_set)
        m.d.sync += dropped.eq(snooping.drop_ways.any())
        with m.If(dropped):  # The tags were read as they were written.
            m.d.comb += self.stage.stall("code rewritten")
