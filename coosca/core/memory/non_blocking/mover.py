"""Moves lines between a cache and memory in the background, several at a time."""

from collections.abc import Sequence
from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import Out
from amaranth.utils import exact_log2

from coosca.bus import ADDRESS_BITS
from coosca.core.memory.cache import Cache
from coosca.pipeline import any_of


class LineMover:
    """A ring of transfers, each a refill or a write-back. They start, ask, are answered and end in
    that ring's order, which is also the order of the bus.

    Each of `used`, `awaited`, `untouched` and `failed` has a bit for each slot of the ring.
    """

    def __init__(self, cache: Cache, slots: int) -> None:
        self.cache, self.slots = cache, slots
        anywhere = Signal(ADDRESS_BITS)
        self._word_bits = len(cache.word_of(anywhere))
        layout = data.StructLayout({"line": len(cache.line_of(anywhere)), "way": cache.ways})
        self._transfers = [Signal(layout, name=f"transfer_{n}") for n in range(slots)]
        self._writes, self._unasked = Signal(slots, name="writes"), Signal(slots, name="unasked")

        self.starts, self.starts_write = Signal(), Signal()
        self.new = Signal(layout)
        self.used, self.failed = Signal(slots), Signal(slots)
        self.awaited = Signal(slots)
        """Some of its answers are still to come."""
        self.untouched = Signal(slots)
        """None of its answers has come, not even in this cycle."""
        word = {"valid": 1, "slot": range(slots), "word": self._word_bits, "data": cache.xlen}
        self.arrival = Signal(data.StructLayout(word))
        """A word of a refill, a cycle after the bus had it. It must be written at once."""
        self.oldest = Signal(range(slots))
        self.may_end, self.ends = Signal(), Signal()
        self.victim: Any = wiring.Signature(
            {"en": Out(1), "addr": Out(self._word_bits), "data": Out(cache.xlen)}
        ).create(path=("victim",))
        """Writes the buffer for the line of the one write-back. Fill it before that starts."""

    @property
    def has_room(self) -> Value:
        return ~self.used.all()

    @property
    def refills(self) -> Value:
        return self.used & ~self._writes

    @property
    def victim_is_free(self) -> Value:
        return ~(self._unasked & self._writes).any()

    def moving(self, address: Value) -> Value:
        """For each slot, whether it moves the line at `address`, in either direction."""
        line = self.cache.line_of(address)
        return self.used & Cat(each.line == line for each in self._transfers)

    def reserved_ways(self, address: Value) -> Value:
        """The ways of an address's set that are being refilled."""
        index = self.cache.set_of(address)
        return any_of(
            Mux(refills & (each.line[: len(index)] == index), each.way, 0)
            for refills, each in zip(self.refills, self._transfers, strict=True)
        )

    def address(self, slot: Value) -> Value:
        return Cat(
            Const(0, exact_log2(self.cache.line)), _of([t.line for t in self._transfers], slot)
        )

    def way(self, slot: Value) -> Value:
        return _of([each.way for each in self._transfers], slot)

    def build(self, m: Module, bus: Any) -> None:
        self._victim = Memory(shape=self.cache.xlen, depth=1 << self._word_bits, init=[])
        m.submodules.victim_line = self._victim
        write, victim = self._victim.write_port(), self.victim
        m.d.comb += [write.en.eq(victim.en), write.addr.eq(victim.addr), write.data.eq(victim.data)]
        self._ask(m, bus)
        self._take_answers(m, bus)
        self._end(m)
        self._start(m)

    def _start(self, m: Module) -> None:
        free = Signal(range(self.slots))
        m.d.sync += free.eq(free + self.starts)
        for n, transfer in enumerate(self._transfers):
            with m.If(self.starts & (free == n)):
                m.d.sync += [transfer.eq(self.new), self._writes[n].eq(self.starts_write)]
                m.d.sync += [bits[n].eq(1) for bits in (self.used, self._unasked, self.awaited)]
                m.d.sync += self.failed[n].eq(0)

    def _ask(self, m: Module, bus: Any) -> None:
        slot, word = Signal(range(self.slots), name="asking"), Signal(self._word_bits, name="asked")
        offset_bits = exact_log2(self.cache.xlen // 8)
        read = self._victim.read_port(domain="comb")
        m.d.comb += read.addr.eq(word)
        with m.If(self._unasked.any()):
            m.d.comb += [
                bus.valid.eq(1),
                bus.address.eq(self.address(slot) | word << offset_bits),
                bus.size.eq(offset_bits),
                bus.mask.eq(-1),
                bus.following.eq(~word),
                bus.write.eq(self._writes.bit_select(slot, 1)),
                bus.write_data.eq(read.data),
            ]
            with m.If(bus.ready):
                m.d.sync += Cat(word, slot).eq(Cat(word, slot) + 1)
                with m.If(word.all()):
                    m.d.sync += self._unasked.bit_select(slot, 1).eq(0)

    def _take_answers(self, m: Module, bus: Any) -> None:
        slot = Signal(range(self.slots), name="answering")
        word, arrival = Signal(self._word_bits, name="answered"), self.arrival
        begun = Mux(word.any() | bus.done, 1 << slot, 0)
        m.d.comb += self.untouched.eq(self.awaited & ~begun[: self.slots])
        m.d.sync += arrival.valid.eq(0)
        with m.If(bus.done & self.awaited.any()):
            m.d.sync += [
                Cat(word, slot).eq(Cat(word, slot) + 1),
                arrival.valid.eq(~self._writes.bit_select(slot, 1)),
                Cat(arrival.slot, arrival.word, arrival.data).eq(Cat(slot, word, bus.read_data)),
            ]
            with m.If(bus.error):
                m.d.sync += self.failed.bit_select(slot, 1).eq(1)
            with m.If(word.all()):
                m.d.sync += self.awaited.bit_select(slot, 1).eq(0)

    def _end(self, m: Module) -> None:
        answered = (self.used & ~self.awaited).bit_select(self.oldest, 1)
        unwritten = self.arrival.valid & (self.arrival.slot == self.oldest)
        m.d.comb += self.ends.eq(self.may_end & answered & ~unwritten)
        with m.If(self.ends):
            m.d.sync += [
                self.used.bit_select(self.oldest, 1).eq(0),
                self.oldest.eq(self.oldest + 1),
            ]


def _of(values: Sequence[Value], slot: Value) -> Value:
    return Value.cast(Array(values)[slot])
