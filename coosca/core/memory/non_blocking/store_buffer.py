"""Lets a store commit although its line is not there yet."""

from amaranth import Cat, Module, Signal
from amaranth.lib.fifo import SyncFIFO

from coosca.core.brick import Brick
from coosca.core.fields import ACCESS
from coosca.core.memory.non_blocking.cache import NonBlockingDataCache
from coosca.core.options import power_of_two


class StoreBuffer(Brick):
    """Keeps up to `entries` stores that missed, and writes each into its line once that has come.

    The line is not valid until then, so no load can overtake a store that waits here.
    """

    sees_every_lane = True
    one_per_core = True
    needs = (NonBlockingDataCache,)
    helps = NonBlockingDataCache

    def __init__(self, *, entries: int = 16) -> None:
        self.entries = power_of_two(self, "entries", entries, least=2, most=256)

    def build(self, m: Module) -> None:
        cache, commit = self.core[NonBlockingDataCache], self.core.commit
        miss, oldest = cache.miss, cache.buffered
        newest = Cat(miss.slot, miss.word, miss.mask, miss.data)
        m.submodules.stores = stores = SyncFIFO(width=len(newest), depth=self.entries)
        takes = miss.coming & commit[ACCESS].write & stores.w_rdy
        m.d.comb += [
            cache.taken_over.set(takes),
            stores.w_en.eq(takes & commit.leaving),
            stores.w_data.eq(newest),
            oldest.valid.eq(stores.r_rdy),
            Cat(oldest.slot, oldest.word, oldest.mask, oldest.data).eq(stores.r_data),
            stores.r_en.eq(oldest.ready),
            cache.unfinished.set(stores.r_rdy),
            self.count("buffered store").eq(stores.w_en),
        ]
        for slot in range(cache.transfers):
            waiting = Signal(range(self.entries + 1), name=f"waiting_for_{slot}")
            comes = stores.w_en & (miss.slot == slot)
            goes = oldest.valid & oldest.ready & (oldest.slot == slot)
            m.d.sync += waiting.eq(waiting + comes - goes)
            m.d.comb += oldest.slots[slot].eq(waiting.any())
