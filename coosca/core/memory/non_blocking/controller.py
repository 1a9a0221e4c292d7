"""The controller of a cache that does not block: it starts transfers, and need not await them."""

from typing import TYPE_CHECKING

from amaranth import Cat, Module, Mux, Signal, Value

from coosca.core.memory.cache import Ways
from coosca.core.memory.cache_controller import CacheController, Job

if TYPE_CHECKING:
    from coosca.core.memory.non_blocking.cache import NonBlockingDataCache


class NonBlockingController(CacheController):
    """Leaves refills and write-backs to a `LineMover`. A line becomes valid only when all of it
    has come and its buffered stores are in it, so a hit never has to look anywhere else.

    Devices and the cache's maintenance wait until no transfer is left, which keeps them in order.
    """

    cache: "NonBlockingDataCache"

    def __init__(self, cache: "NonBlockingDataCache", ways: Ways, storing: Value) -> None:
        super().__init__(cache, ways, storing)
        self.mover = cache.mover
        self.fetching = Signal(2)
        """Which of the cache's `fetches` the job is for. Nobody waits for such a job's word."""
        self.resting = Signal()
        """The job is between two looks at the tags, so those may change."""
        self.on_its_way, self.reserved = Signal(), Signal(cache.ways)

    def build(self, m: Module, hit: Value, hit_way: Value) -> None:
        super().build(m, hit, hit_way)
        self.mover.build(m, self.bus)
        self._write_words(m)
        self._validate_lines(m)

    def _take_job(self, m: Module) -> None:
        super()._take_job(m)
        cache = self.cache
        m.d.comb += self.resting.eq(1)
        m.d.sync += self.fetching.eq(0)
        cleans = cache.cleaning.valid if cache.cleaning else 0
        free = ~(self.port.valid | self.wants_all | self.wants_line | cleans) & self.mover.has_room
        for n, fetch in reversed(list(enumerate(cache.fetches))):
            with m.If(free & fetch.valid):
                m.d.sync += [self.request.address.eq(fetch.address), self.fetching.eq(1 << n)]
                m.next = "read"

    def _read(self, m: Module) -> None:
        cache, mover, address = self.cache, self.mover, self.request.address
        # The dirty bits cannot be read while they are written.
        arriving_in = cache.set_of(mover.address(mover.arrival.slot))
        with m.If(((self.job != Job.ACCESS) | ~cache.is_memory(address)) & mover.used.any()):
            m.d.comb += self.resting.eq(1)
        with m.Elif(~mover.arrival.valid | (arriving_in != cache.set_of(address))):
            super()._read(m)

    def _compare(self, m: Module) -> None:
        super()._compare(m)
        reserved = self.mover.reserved_ways(self.request.address)
        m.d.sync += [
            self.on_its_way.eq(self.mover.moving(self.request.address).any()),
            self.reserved.eq(reserved),
            self.valid.eq(self.ways.valid | reserved),
        ]

    def _serve(self, m: Module) -> None:
        with m.If(self.fetching.any()):
            self._end_fetch(m, needed=False)
        with m.Elif(self.request.write & self.mover.arrival.valid):
            m.next = "read"
        with m.Else():
            super()._serve(m)

    def _replace(self, m: Module, evicted: Signal) -> None:
        mover = self.mover
        no_place = (self.victim & self.dirty & self.valid).any() & ~mover.victim_is_free
        m.next = "refill"
        with m.If(self.on_its_way):
            with m.If(self.fetching.any()):
                self._end_fetch(m, needed=False)
        with m.Elif((self.victim & self.reserved).any()):
            m.d.comb += self.replacing.eq(1)  # The policy may choose another next time.
        with m.Elif(mover.has_room & ~no_place):
            super()._replace(m, evicted)
            m.d.comb += [
                self.ways.write_tag_in.eq(self.victim),
                mover.starts.eq(1),
                mover.new.line.eq(self.cache.line_of(self.request.address)),
                mover.new.way.eq(self.victim),
            ]
            with m.If(self.fetching.any()):
                self._end_fetch(m, needed=True)

    def _write_back(self, m: Module) -> None:
        """Copies the line out at a word a cycle, so that it stays ahead of the refill's words."""
        mover, copied = self.mover, Signal(len(self.mover.victim.addr) + 1)
        is_whole = copied[-1]
        m.d.comb += [
            self.ways.read_row.eq(self._row(copied + 1)),
            mover.victim.en.eq(~is_whole),
            mover.victim.addr.eq(copied),
            mover.victim.data.eq(self.word),
            self.resting.eq(1),
        ]
        m.d.sync += copied.eq(copied + ~is_whole)
        with m.If((is_whole | copied[:-1].all()) & mover.has_room):
            m.d.comb += [
                mover.starts.eq(1),
                mover.starts_write.eq(1),
                mover.new.line.eq(self.cache.line_of(self.line)),
                self.cache.count("data cache write-back").eq(1),
            ]
            m.d.sync += copied.eq(0)
            with m.If(self.job != Job.ACCESS):
                m.d.comb += self.cleaned.eq(1)
                m.next = "read"
            with m.Elif(self.fetching.any()):
                m.next = "idle"
            with m.Else():
                m.next = "refill"
        self._notice_failure(m)

    def _refill(self, m: Module) -> None:
        """Waits for the request's line, if that is on its way, and then looks again."""
        m.d.comb += self.resting.eq(1)
        with m.If(self._refused):
            self._respond(m, 0, 1)
        with m.Elif(~self.mover.moving(self.request.address).any()):
            m.next = "read"
        self._notice_failure(m)

    def _notice_failure(self, m: Module) -> None:
        mover = self.mover
        with m.If((mover.moving(self.request.address) & mover.refills & mover.failed).any()):
            m.d.sync += self._refused.eq(~self.fetching.any())

    def _prepare_transfers(self, m: Module) -> None:
        self._refused = Signal(name="refused")
        with m.If(self.idle):
            m.d.sync += self._refused.eq(0)

    def _end_fetch(self, m: Module, *, needed: bool) -> None:
        for chosen, fetch in zip(self.fetching, self.cache.fetches, strict=True):
            m.d.comb += [fetch.done.eq(chosen), fetch.needed.eq(needed)]
        m.next = "idle"

    @property
    def _leaves_clean(self) -> Value:
        return self.cleaned | self.mover.arrival.valid

    def _write_words(self, m: Module) -> None:
        """A refill's word cannot wait. A buffered store waits for all others."""
        cache, ways, mover, store = self.cache, self.ways, self.mover, self.cache.buffered
        arrival = mover.arrival
        has_come = ~mover.awaited.bit_select(store.slot, 1)
        m.d.comb += store.ready.eq(has_come & self.resting & ~self.storing & ~arrival.valid)
        slot = Mux(arrival.valid, arrival.slot, store.slot)
        word = Mux(arrival.valid, arrival.word, store.word)
        with m.If(arrival.valid | store.valid & store.ready):
            m.d.comb += [
                ways.write_word_in.eq(mover.way(slot)),
                ways.write_row.eq(Cat(word, cache.set_of(mover.address(slot)))),
                ways.write_mask.eq(Mux(arrival.valid, -1, store.mask)),
                ways.write_data.eq(Mux(arrival.valid, arrival.data, store.data)),
            ]

    def _validate_lines(self, m: Module) -> None:
        cache, ways, mover = self.cache, self.ways, self.mover
        address = mover.address(mover.oldest)
        m.d.comb += mover.may_end.eq(
            self.resting & ~cache.buffered.slots.bit_select(mover.oldest, 1)
        )
        with m.If(mover.ends & (mover.refills & ~mover.failed).bit_select(mover.oldest, 1)):
            m.d.comb += [
                ways.write_tag_in.eq(mover.way(mover.oldest)),
                ways.write_set.eq(cache.set_of(address)),
                ways.new_tag.tag.eq(cache.tag_of(address)),
                ways.new_tag.valid.eq(1),
            ]
