"""Fetches the lines that a loop is about to use."""

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.memory import Memory
from amaranth.utils import exact_log2

from coosca.bus import ADDRESS_BITS
from coosca.core.brick import Brick
from coosca.core.fields import ACCESS, PC, PHYSICAL_ADDRESS, TRAPPED
from coosca.core.memory.non_blocking.cache import NonBlockingDataCache
from coosca.core.options import power_of_two

_STRIDE = signed(16)
_HISTORY = data.StructLayout({"address": _STRIDE.width, "stride": _STRIDE})


class StridePrefetcher(Brick):
    """Remembers the last address and stride of `entries` loads and stores. When one of them makes
    the same step twice, it fetches the line that is `distance` steps or lines further on.

    A prefetch borrows the cache's tags for a few cycles. So an instruction only prefetches once it
    has missed, and stops when it finds that a line was there already.
    """

    sees_every_lane = True
    one_per_core = True
    needs = (NonBlockingDataCache,)
    helps = NonBlockingDataCache

    def __init__(self, *, entries: int = 16, distance: int = 4) -> None:
        self.entries = power_of_two(self, "entries", entries, least=2, most=256)
        self.distance = power_of_two(self, "distance", distance, most=64)

    def build(self, m: Module) -> None:
        cache, commit = self.core[NonBlockingDataCache], self.core.commit
        index_bits = exact_log2(self.entries)
        seen, missed, index, address = Signal(), Signal(), Signal(index_bits), Signal(ADDRESS_BITS)
        m.d.sync += [
            seen.eq(commit.leaving & commit[ACCESS].plain & ~commit[TRAPPED]),
            missed.eq(cache.miss.happened),
            index.eq(commit[PC][1:] ^ commit[PC][1 + index_bits :]),
            address.eq(commit[PHYSICAL_ADDRESS]),
        ]
        stride, steady = self._learn(m, seen, index, address, cache.line)
        armed = Signal(self.entries)
        with m.If(seen & missed):
            m.d.sync += armed.bit_select(index, 1).eq(1)

        is_short = (stride > -cache.line) & (stride < cache.line)
        step = Mux(is_short, Mux(stride < 0, -cache.line, cache.line), stride)
        wanted, asker, target = Signal(), Signal.like(index), Signal(ADDRESS_BITS)
        m.d.sync += [
            wanted.eq(seen & steady & (missed | armed.bit_select(index, 1))),
            asker.eq(index),
            target.eq(address + (step << exact_log2(self.distance))),
        ]
        wish, prefetch, served = (
            Cat(asker, cache.line_of(target)),
            cache.prefetch,
            Signal.like(index),
        )
        m.submodules.wishes = wishes = SyncFIFO(width=len(wish), depth=4)
        m.d.comb += [
            wishes.w_en.eq(wanted & cache.is_memory(target)),
            wishes.w_data.eq(wish),
            prefetch.valid.eq(wishes.r_rdy),
            Cat(served, cache.line_of(prefetch.address)).eq(wishes.r_data),
            wishes.r_en.eq(prefetch.done),
            self.count("prefetch").eq(prefetch.done & prefetch.needed),
        ]
        with m.If(prefetch.done & ~prefetch.needed):
            m.d.sync += armed.bit_select(served, 1).eq(0)

    def _learn(
        self, m: Module, seen: Value, index: Value, address: Value, line: int
    ) -> tuple[Value, Value]:
        """The instruction's old stride, and whether it has now made that again, into a new line."""
        m.submodules.histories = histories = Memory(shape=_HISTORY, depth=self.entries, init=[])
        read, write = histories.read_port(domain="comb"), histories.write_port()
        old, new, low = read.data, write.data, exact_log2(line)
        m.d.comb += [
            read.addr.eq(index),
            write.en.eq(seen),
            write.addr.eq(index),
            new.address.eq(address),
            new.stride.eq(address - old.address),
        ]
        return old.stride, (new.stride == old.stride) & (new.address[low:] != old.address[low:])
