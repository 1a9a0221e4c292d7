"""The instruction cache."""

from amaranth import Cat, Module, Signal, Value
from amaranth.utils import exact_log2

from coosca.bus import ADDRESS_BITS
from coosca.core.fetch.port import FetchPort
from coosca.core.fetch.program_counter import ProgramCounter
from coosca.core.fields import (
    FETCH_ADDRESS,
    FETCH_ADDRESS_UNKNOWN,
    FETCH_FAULT,
    INSTRUCTION,
    PC,
    FetchFault,
)
from coosca.core.memory.cache import Burst, Cache, Ways, way_number
from coosca.core.memory.replacement import Use


class InstructionCache(Cache, FetchPort):
    """The RAMs are read as the next address is chosen, so a hit takes no cycle of its own."""

    def build(self, m: Module) -> None:
        self.require_aligner(self)
        self.check_shape()
        stage, pc = self.stage, self.core[ProgramCounter]
        address = stage.outgoing(FETCH_ADDRESS)
        ways = Ways(m, self, byte_writes=False)
        hits, usable, broken, faulted = Signal(self.ways), Signal(), Signal(), Signal()
        lane = stage[PC][2 : exact_log2(self.xlen // 8)]
        m.d.comb += [
            ways.read_row.eq(self.row_of(pc.next)),
            hits.eq(ways.hits(address)),
            stage.provide(INSTRUCTION, ways.word(hits).word_select(lane, 32)),
            self.count("instruction cache access").eq(stage.leaving),
        ]
        with m.If(~self.executable(address) | broken):
            self.fault(m)

        # A fault is known late in the cycle, so it takes a cycle to lift the stall.
        known = ~stage.outgoing(FETCH_ADDRESS_UNKNOWN)
        faulty = stage.outgoing(FETCH_FAULT) != FetchFault.NONE
        m.d.sync += faulted.eq(known & faulty & ~pc.changes)
        with m.If(~(usable & hits.any()) & ~faulted):
            m.d.comb += stage.stall("instruction cache miss")

        misses = usable & known & ~faulty & ~hits.any() & ~stage.flushed
        failed = self._refill(m, ways, hits, misses, usable)
        still_wanted = Signal()
        m.d.sync += still_wanted.eq((still_wanted | misses) & ~pc.changes)
        m.d.sync += broken.eq((broken | failed & still_wanted) & ~pc.changes)

    def merge(self, m: Module) -> None:
        with m.If(self.invalidate.merged()):
            m.d.sync += self._outdated.eq(1)

    def _refill(self, m: Module, ways: Ways, hits: Value, misses: Value, usable: Signal) -> Value:
        """Fill lines and empty the cache. Returns whether a refill has just failed."""
        stage, bus = self.stage, self.core.pins.fetch
        self._outdated = outdated = Signal(init=1)
        missed, way, failed = Signal(ADDRESS_BITS), Signal(self.ways), Signal()
        swept = Signal(range(self.sets))

        with m.FSM(name="cache") as fsm:
            with m.State("look up"):
                m.d.comb += usable.eq(~outdated)
                m.d.sync += missed.eq(stage.outgoing(FETCH_ADDRESS))
                with m.If(outdated):
                    m.next = "empty"
                with m.Elif(misses):
                    m.next = "choose way"
            with m.State("choose way"):
                m.d.comb += self.count("instruction cache refill").eq(1)
                m.next = "refill"
            with m.State("refill"):
                burst = Burst(m, self, bus, 1, missed)
                with m.If(bus.done):
                    m.d.comb += ways.write_word_in.eq(way)
                with m.If(burst.finished):
                    m.d.comb += [ways.write_tag_in.eq(way), failed.eq(burst.failed)]
                    m.next = "read again"
            with m.State("empty"):
                m.d.comb += ways.write_tag_in.eq(-1)
                m.d.sync += [swept.eq(swept + 1), outdated.eq(outdated & swept.any())]
                with m.If(swept.all()):
                    m.next = "read again"
            with m.State("read again"):
                m.next = "look up"

        choosing, filling = fsm.ongoing("choose way"), fsm.ongoing("refill")
        use = Use(
            stage.leaving, self.set_of(stage[PC]), way_number(hits), choosing, self.set_of(missed)
        )
        victim = self.victim(m, use, ways.valid)
        with m.If(choosing):
            m.d.sync += way.eq(victim)
        m.d.comb += [
            ways.write_row.eq(Cat(burst.answered, self.set_of(missed))),
            ways.write_data.eq(bus.read_data),
            ways.write_set.eq(swept),
            ways.new_tag.tag.eq(self.tag_of(missed)),
        ]
        with m.If(filling):
            m.d.comb += [ways.write_set.eq(self.set_of(missed)), ways.new_tag.valid.eq(~failed)]
        return failed
