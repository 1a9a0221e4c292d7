"""The program counter."""

from amaranth import Module, Mux, Signal, Value

from coosca.core.brick import Brick
from coosca.core.fields import COMPRESSED, FAULT_IN_SECOND_HALF, FETCH_ADDRESS, FOLLOWING_PC, PC
from coosca.core.stages import Fetch
from coosca.pipeline import Lane


class ProgramCounter(Brick):
    """Holds the address to fetch from, and fills the fetch stage with it.

    `next` is the address that the stage will hold in the next cycle, in time to address a block
    RAM. `changes` is high when that will be a new fetch.
    """

    sees_every_lane = True
    one_per_core = True

    def declare(self) -> None:
        self.next = Signal(self.xlen, name="next_pc")
        self.changes = Signal(name="pc_changes")

    def build(self, m: Module) -> None:
        stage, pipeline = self.core.stage(Fetch), self.core.pipeline
        pc = Signal(self.xlen, init=self.core.reset_address)
        m.d.comb += [
            stage.feed(valid=1),
            stage.provide(PC, pc),
            stage.provide(FETCH_ADDRESS, pc),
            stage.provide(FOLLOWING_PC, following_pc(stage)),
            self.changes.eq(pipeline.redirected | stage.moving),
        ]
        # A prediction comes out of a RAM, late in the cycle, so it passes only one multiplexer.
        with m.If(pipeline.first_wins):
            m.d.comb += self.next.eq(pipeline.first_target & ~1)
        with m.Elif(pipeline.redirected_later):
            m.d.comb += self.next.eq(pipeline.later_target & ~1)
        with m.Elif(stage.moving):
            m.d.comb += self.next.eq(stage.outgoing(FOLLOWING_PC))
        with m.Else():
            m.d.comb += self.next.eq(pc)
        m.d.sync += pc.eq(self.next)


def following_pc(stage: Lane) -> Value:
    """The address just past the instruction in `stage`, or that of its half that faulted."""
    short = stage.outgoing(COMPRESSED) | stage.outgoing(FAULT_IN_SECOND_HALF)
    return (stage[PC] + Mux(short, 2, 4))[: len(stage[PC])]
