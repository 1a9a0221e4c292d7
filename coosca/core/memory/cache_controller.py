"""The data cache's slow side: misses, device accesses, write-backs and other bricks' requests."""

from typing import TYPE_CHECKING

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import enum
from amaranth.lib.memory import Memory
from amaranth.utils import exact_log2

from coosca.bus import ADDRESS_BITS, Bus, exchange
from coosca.core.fields import PHYSICAL_ADDRESS
from coosca.core.memory.cache import Burst, Ways, lowest_one, pick, way_number
from coosca.core.memory.replacement import Use
from coosca.core.options import BLOCK_RAM

if TYPE_CHECKING:
    from coosca.core.memory.data_cache import DataCache


class Job(enum.Enum):
    ACCESS = 0
    WRITE_BACK_LINE = 1
    WRITE_BACK_ALL = 2
    CLEAN = 3  # a line that the instruction cache is about to read


class CacheController:
    """Serves one job at a time. While it is not `idle`, the RAMs are its own."""

    def __init__(self, cache: "DataCache", ways: Ways, storing: Value) -> None:
        self.cache, self.ways, self.storing = cache, ways, storing
        self.bus = cache.core.pins.data
        self.port = Bus(cache.xlen).flip().create(path=("port",))
        self.idle = Signal()
        self.wants_all, self.wants_line, self.drops_line = Signal(), Signal(), Signal()

        self.job = Signal(Job)
        self.request = Bus(cache.xlen).create(path=("request",))
        self.way = Signal(cache.ways)
        self.word = Signal(cache.xlen)  # what was read from that way
        self.line = Signal(ADDRESS_BITS)  # the line that is on the bus
        self.valid, self.dirty, self.victim = (Signal(cache.ways) for _ in range(3))
        self.replacing, self.cleaned = Signal(), Signal()

    def build(self, m: Module, hit: Value, hit_way: Value) -> None:
        cache, ways, bus, request = self.cache, self.ways, self.bus, self.request
        m.d.comb += [
            bus.address.eq(request.address),
            bus.size.eq(request.size),
            bus.write.eq(request.write),
            bus.mask.eq(request.mask),
            bus.write_data.eq(request.write_data),
            ways.write_set.eq(cache.set_of(request.address)),
            ways.new_tag.tag.eq(cache.tag_of(request.address)),
        ]
        m.d.sync += [self.port.done.eq(0), cache.written_back.eq(0)]
        self._prepare_transfers(m)
        with m.If(~self.idle):
            m.d.comb += ways.read_row.eq(cache.row_of(request.address))

        with m.FSM(name="controller"):
            with m.State("empty"):
                m.d.comb += ways.write_tag_in.eq(-1)
                self._next_set(m)
            with m.State("idle"):
                self._take_job(m)
            with m.State("read"):
                self._read(m)
            with m.State("compare"):
                self._compare(m)
            with m.State("decide"):
                self._decide(m)
            with m.State("write back"):
                self._write_back(m)
            with m.State("refill"):
                self._refill(m)
            with m.State("ask device"), exchange(m, bus):
                self._respond(m, bus.read_data, bus.error)

        self._track_dirty_lines(m)
        hit_set = cache.set_of(cache.core.commit[PHYSICAL_ADDRESS])
        served = self.port.done & self.way.any()
        use = Use(
            hit | served,
            Mux(served, cache.set_of(request.address), hit_set),
            Mux(served, way_number(self.way), hit_way),
            self.replacing,
            cache.set_of(request.address),
        )
        m.d.comb += self.victim.eq(cache.victim(m, use, self.valid))

    def merge(self, m: Module) -> None:
        m.d.comb += [
            self.wants_all.eq(self.cache.write_back_all.merged()),
            self.wants_line.eq(self.cache.write_back_line.merged()),
            self.drops_line.eq(self.cache.drop_line.merged()),
        ]

    def _prepare_transfers(self, m: Module) -> None:
        self._moving_line = Signal(name="moving_line")
        self._burst = Burst(m, self.cache, self.bus, self._moving_line, self.line)

    def _take_job(self, m: Module) -> None:
        port, request = self.port, self.request
        m.d.comb += [self.idle.eq(1), port.ready.eq(1)]
        for name in ("address", "size", "write", "mask", "write_data"):
            m.d.sync += getattr(request, name).eq(getattr(port, name))
        m.d.sync += [self.job.eq(Job.ACCESS), self.way.eq(0)]
        with m.If(port.valid):
            m.next = "read"
        with m.Elif(self.wants_all & ~self.cache.written_back):
            m.d.sync += [self.job.eq(Job.WRITE_BACK_ALL), request.address.eq(0)]
            m.next = "read"
        with m.Elif(self.wants_line & ~self.cache.written_back):
            address = self.cache.core.commit[PHYSICAL_ADDRESS]
            m.d.sync += [self.job.eq(Job.WRITE_BACK_LINE), request.address.eq(address)]
            m.next = "read"
        if cleaning := self.cache.cleaning:
            with m.Elif(cleaning.valid):
                m.d.sync += [self.job.eq(Job.CLEAN), request.address.eq(cleaning.address)]
                m.next = "read"

    def _read(self, m: Module) -> None:
        # A store that hit was on its way to the commit stage as this job was taken.
        with m.If((self.job == Job.ACCESS) & ~self.cache.is_memory(self.request.address)):
            m.next = "ask device"
        with m.Elif(~self.storing):
            m.next = "compare"

    def _compare(self, m: Module) -> None:
        m.d.sync += self.way.eq(self.cache.hits(self.ways, self.request.address))
        m.d.sync += self.valid.eq(self.ways.valid)
        m.next = "decide"

    def _decide(self, m: Module) -> None:
        ways, request, dirty = self.ways, self.request, self.dirty & self.valid
        evicted = Signal.like(self.way)
        m.d.comb += ways.read_row.eq(self._row(Const(0, 8)))  # in case a write-back follows
        with m.If(self.job == Job.WRITE_BACK_ALL):
            m.d.comb += evicted.eq(lowest_one(dirty))
            with m.If(~dirty.any()):
                if self.cache.drop_all is not None:
                    m.d.comb += ways.write_tag_in.eq(Mux(self.cache.drop_all, -1, 0))
                self._next_set(m)
                m.d.sync += self.cache.written_back.eq(self.cache.set_of(request.address).all())
        with m.Elif(self.job == Job.WRITE_BACK_LINE):
            m.d.comb += evicted.eq(self.way)
            with m.If(~(dirty & self.way).any()):
                m.d.comb += ways.write_tag_in.eq(Mux(self.drops_line, self.way, 0))
                m.d.sync += self.cache.written_back.eq(1)
                m.next = "idle"
        if cleaning := self.cache.cleaning:
            with m.Elif(self.job == Job.CLEAN):
                m.d.comb += evicted.eq(self.way)
                with m.If(~(dirty & self.way).any()):
                    m.d.comb += cleaning.done.eq(1)
                    m.next = "idle"
        with m.Elif(self.way.any()):
            self._serve(m)
        with m.Else():
            self._replace(m, evicted)

        with m.If((evicted & dirty).any()):
            tag = pick(evicted, [old.tag for old in ways.tags])
            m.d.sync += [self.way.eq(evicted), self.line.eq(request.address)]
            m.d.sync += self.cache.tag_of(self.line).eq(tag)
            m.next = "write back"

    def _serve(self, m: Module) -> None:
        ways, request = self.ways, self.request
        self._write_word(m, request.write, self.cache.row_of(request.address))
        m.d.comb += [ways.write_mask.eq(request.mask), ways.write_data.eq(request.write_data)]
        self._respond(m, self.word, 0)

    def _replace(self, m: Module, evicted: Signal) -> None:
        m.d.comb += [evicted.eq(self.victim), self.replacing.eq(1)]
        m.d.comb += self.cache.count("data cache refill").eq(1)
        m.d.sync += [self.way.eq(evicted), self.line.eq(self.request.address)]
        m.next = "refill"

    def _write_back(self, m: Module) -> None:
        bus, burst = self.bus, self._burst
        m.d.comb += [
            self._moving_line.eq(1),
            self.ways.read_row.eq(self._row(burst.asked + (bus.valid & bus.ready))),
            bus.write.eq(1),
            bus.write_data.eq(self.word),
        ]
        with m.If(burst.finished):
            m.d.comb += [self.cleaned.eq(1), self.cache.count("data cache write-back").eq(1)]
            m.d.sync += self.line.eq(self.request.address)
            m.next = "read"
            with m.If(self.job == Job.ACCESS):
                m.next = "refill"

    def _refill(self, m: Module) -> None:
        ways, bus, burst = self.ways, self.bus, self._burst
        self._write_word(m, bus.done, self._row(burst.answered))
        m.d.comb += [bus.write.eq(0), ways.write_mask.eq(-1), ways.write_data.eq(bus.read_data)]
        m.d.comb += [self._moving_line.eq(1), self.cleaned.eq(1)]
        with m.If(burst.finished):
            m.d.comb += [ways.write_tag_in.eq(self.way), ways.new_tag.valid.eq(~burst.failed)]
            m.next = "read"
            with m.If(burst.failed):
                self._respond(m, bus.read_data, 1)

    def _track_dirty_lines(self, m: Module) -> None:
        """Any write to a way makes its line dirty, except while the line is being `cleaned`."""
        ways, sets = self.ways, self.cache.sets
        m.submodules.dirty = bits = Memory(
            shape=len(self.way), depth=sets, init=[], attrs=BLOCK_RAM
        )
        read, write = bits.read_port(), bits.write_port(granularity=1)
        m.d.sync += self.dirty.eq(read.data)  # They were read for "compare", and serve "decide".
        m.d.comb += [
            read.addr.eq(self.cache.set_of(self.request.address)),
            write.en.eq(Mux(self.cleaned, self.way, ways.write_word_in)),
            write.addr.eq(Mux(self.cleaned, ways.write_set, ways.write_row[-exact_log2(sets) :])),
            write.data.eq(Mux(self._leaves_clean, 0, -1)),
        ]

    @property
    def _leaves_clean(self) -> Value:
        return self.cleaned

    def _next_set(self, m: Module) -> None:
        index = self.cache.set_of(self.request.address)
        m.d.sync += index.eq(index + 1)
        with m.If(index.all()):
            m.next = "idle"
        with m.Elif(self.job == Job.WRITE_BACK_ALL):
            m.next = "read"

    def _write_word(self, m: Module, when: Value, row: Value) -> None:
        m.d.comb += [
            self.ways.write_word_in.eq(Mux(when, self.way, 0)),
            self.ways.write_row.eq(row),
        ]

    def _respond(self, m: Module, word: Value | int, error: Value | int) -> None:
        port = self.port
        m.d.sync += [port.done.eq(1), port.read_data.eq(word), port.error.eq(error)]
        m.next = "idle"

    def _row(self, word: Value) -> Value:
        """The row of a word in the request's set."""
        address = self.request.address
        return Cat(word[: len(self.cache.word_of(address))], self.cache.set_of(address))
