"""Reads the next line of code before the instruction cache misses it."""

from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.memory import Memory
from amaranth.utils import exact_log2

from coosca.bus import ADDRESS_BITS
from coosca.bus.signature import copy_request, lane_bits
from coosca.core.brick import Brick
from coosca.core.memory.cache import PAGE_BYTES
from coosca.core.memory.instruction_cache import InstructionCache
from coosca.core.memory.port import DataPort

_MOST_BURSTS = 4
_MOST_DATA_REQUESTS = 2047


class InstructionPrefetcher(Brick):
    """Stands between the instruction cache and the bus. Behind each refill it asks for the next
    line of the page, and keeps that in a buffer. If the cache then misses that line, it has it
    without waiting for memory.

    The buffer is dropped by FENCE.I, and by any write of the core's to its line.
    """

    sees_every_lane = True
    one_per_core = True
    needs = (InstructionCache,)
    helps = InstructionCache

    def declare(self) -> None:
        self._cache = cache = self.core[InstructionCache]
        self._inner = cache.divert_refills()
        anywhere = Signal(ADDRESS_BITS)
        self._line = Signal(len(cache.line_of(anywhere)), name="line")
        self._word_bits = len(cache.word_of(anywhere))
        self._usable = Signal(name="usable")

    def build(self, m: Module) -> None:
        m.submodules.buffer = buffer = Memory(shape=self.xlen, depth=1 << self._word_bits, init=[])
        # For each burst that is on the bus, whether it is a prefetch.
        m.submodules.bursts = bursts = SyncFIFO(width=1, depth=_MOST_BURSTS)
        writing = self._watch_writes(m)
        self._ask(m, bursts, buffer.read_port(domain="comb"), writing)
        self._take_answers(m, bursts, buffer.write_port())
        self._drop_if_written(m)

    def merge(self, m: Module) -> None:
        with m.If(self._cache.invalidate.merged()):
            m.d.sync += self._usable.eq(0)

    def _ask(self, m: Module, bursts: Any, read: Any, writing: Value) -> None:
        cache, inner, bus = self._cache, self._inner, self.core.pins.fetch
        line, word = cache.line_of(inner.address), cache.word_of(inner.address)
        asked, self._served = Signal(self._word_bits), Signal()
        self._served_word = Signal(self.xlen)
        m.d.comb += [*copy_request(bus, inner), read.addr.eq(word)]
        m.d.sync += self._served.eq(0)

        with m.FSM():
            with m.State("idle"), m.If(inner.valid):
                with m.If(~self._usable | (line != self._line)):
                    m.next = "pass on"
                with m.Elif(~bursts.r_rdy):
                    m.d.comb += self.count("prefetched instruction line").eq(1)
                    m.next = "serve"
            with m.State("pass on"):
                m.d.comb += [bus.valid.eq(inner.valid), inner.ready.eq(bus.ready)]
                m.d.comb += bursts.w_en.eq(bus.valid & bus.ready & ~word.any())
                self._go_on(m, writing)
            with m.State("serve"):
                m.d.comb += inner.ready.eq(1)
                m.d.sync += [self._served.eq(inner.valid), self._served_word.eq(read.data)]
                self._go_on(m, writing)
            with m.State("prefetch"):
                m.d.comb += [
                    bus.valid.eq(1),
                    bus.address.eq(Cat(Const(0, lane_bits(self.xlen)), asked, self._line)),
                    bus.size.eq(lane_bits(self.xlen)),
                    bus.mask.eq(-1),
                    bus.following.eq(~asked),
                    bursts.w_en.eq(bus.ready & ~asked.any()),
                    bursts.w_data.eq(1),
                ]
                with m.If(bus.ready):
                    m.d.sync += asked.eq(asked + 1)
                    with m.If(asked.all()):
                        m.next = "idle"

    def _take_answers(self, m: Module, bursts: Any, write: Any) -> None:
        inner, bus, answered = self._inner, self.core.pins.fetch, Signal(self._word_bits)
        m.d.comb += [write.addr.eq(answered), write.data.eq(bus.read_data)]
        m.d.comb += inner.read_data.eq(bus.read_data)
        with m.If(self._served):
            m.d.comb += [inner.done.eq(1), inner.read_data.eq(self._served_word)]
        with m.If(bus.done):
            m.d.sync += answered.eq(answered + 1)
            m.d.comb += bursts.r_en.eq(answered.all())
            with m.If(~bursts.r_data):
                m.d.comb += [inner.done.eq(1), inner.error.eq(bus.error)]
            with m.Elif(bus.error):
                m.d.sync += self._usable.eq(0)
            with m.Else():
                m.d.comb += write.en.eq(1)

    def _go_on(self, m: Module, writing: Value) -> None:
        """After the cache's last request. A write that is on its way could be overtaken."""
        cache, inner = self._cache, self._inner
        ends_page = inner.address[exact_log2(cache.line) : exact_log2(PAGE_BYTES)].all()
        with m.If(inner.valid & inner.ready & cache.word_of(inner.address).all()):
            m.next = "idle"
            with m.If(self.core[DataPort].is_memory(inner.address) & ~ends_page & ~writing):
                m.d.sync += [self._line.eq(cache.line_of(inner.address) + 1), self._usable.eq(1)]
                m.next = "prefetch"

    def _watch_writes(self, m: Module) -> Value:
        """Whether a write may still await its answer. The handshake is known late in the cycle,
        so it is counted in the next."""
        bus, taken, answered = self.core.pins.data, Signal(), Signal()
        self._wrote, self._written = Signal(name="wrote"), Signal.like(self._line, name="written")
        outstanding, writing = Signal(range(_MOST_DATA_REQUESTS + 1)), Signal()
        m.d.sync += [
            taken.eq(bus.valid & bus.ready),
            answered.eq(bus.done),
            outstanding.eq(outstanding + taken - answered),
            self._wrote.eq(bus.valid & bus.ready & bus.write),
            self._written.eq(self._cache.line_of(bus.address)),
            writing.eq(self._wrote | writing & outstanding.any()),
        ]
        return writing | self._wrote

    def _drop_if_written(self, m: Module) -> None:
        with m.If(self._wrote & (self._written == self._line)):
            m.d.sync += self._usable.eq(0)
