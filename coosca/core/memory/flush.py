"""Empties the whole data cache, as LiteX's drivers do before they read what a device wrote."""

from amaranth import Module, Signal

from coosca.core.brick import Brick
from coosca.core.memory.data_cache import DataCache
from coosca.isa import Instruction

FLUSH_DATA_CACHE = Instruction("flush_data_cache", 0xFFFF_FFFF, 0x0000_500F)
"""No standard instruction does this. The encoding is the one that LiteX's VexRiscv uses."""


class DataCacheFlush(Brick):
    """Writes back every dirty line, and then forgets every line."""

    sees_every_lane = True
    instructions = [FLUSH_DATA_CACHE]
    needs = (DataCache,)

    def declare(self) -> None:
        self._dropping = self.core[DataCache].drop_all = Signal(name="drop_all")

    def build(self, m: Module) -> None:
        commit, cache = self.core.commit, self.core[DataCache]
        with m.If(self.holds(commit)):
            m.d.comb += [cache.write_back_all.set(cache.drained), self._dropping.eq(1)]
            with m.If(~cache.written_back):
                m.d.comb += commit.stall("flush")
