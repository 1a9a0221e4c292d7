"""FENCE and FENCE.I."""

from amaranth import Module

from coosca.core.brick import Brick
from coosca.core.fetch.port import FetchPort
from coosca.core.memory.port import DataPort
from coosca.isa.base import FENCE, FENCE_I


class Fences(Brick):
    """Loads and stores finish in program order, so FENCE only waits for other bricks' writes."""

    sees_every_lane = True
    instructions = [FENCE, FENCE_I]
    needs = (FetchPort, DataPort)

    def build(self, m: Module) -> None:
        commit, data = self.core.commit, self.core[DataPort]
        with m.If(self.holds(commit) & ~data.drained):
            m.d.comb += commit.stall("fence")
        with m.If(self.holds(commit, FENCE_I)):
            m.d.comb += data.write_back_all.set(data.drained)
            with m.If(~data.written_back):
                m.d.comb += commit.stall("fence.i")
            m.d.comb += self.core[FetchPort].invalidate.set(commit.leaving)
            self.refetch(m, "fence.i")
