"""Two stages that see only branches: one is predicted in Fetch, and resolved in the next."""

from amaranth import Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from coosca import core as c
from coosca.core import fields as f
from coosca.teach.rigs import Rig, student


class Feeder(c.ProgramCounter):
    def __init__(self, rig: Rig) -> None:
        self.rig = rig

    def build(self, m: Module) -> None:
        rig, predictor = self.rig, self.core[c.DirectionPredictor]
        fetch, commit = self.core.stages
        pc = Signal(32)
        m.d.sync += pc.eq(self.next)
        m.d.comb += [
            self.next.eq(rig.next_pc),
            fetch.feed(rig.fetching),
            fetch.provide(f.PC, pc),
            rig.guess.eq(Mux(pc[1], predictor.taken[1], predictor.taken[0])),
            commit.provide(f.TRANSFER, f.Transfer.BRANCH),
            commit.amend(f.TAKEN, rig.taken),
            predictor.resolved_half.eq(commit[f.PC][1]),
        ]


class NoBuffer(c.BranchTargetBuffer):
    """The rig knows where each branch is, so it needs no real one."""

    def build(self, m: Module) -> None:
        pass


def predictor() -> Rig:
    rig = Rig(next_pc=In(32), fetching=In(1), guess=Out(1), taken=In(1))
    bricks = [Feeder(rig), NoBuffer(), student("predictor", "MyPredictor")()]
    rig.add_pipeline(32, [c.Fetch(), c.MemoryAccess()], bricks)
    return rig
