"""Guessing whether a conditional branch is taken, for a `BranchTargetBuffer`."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.memory import Memory
from amaranth.utils import exact_log2

from coosca.core.brick import Brick
from coosca.core.fetch.predictor import TargetPredictor
from coosca.core.fetch.program_counter import ProgramCounter
from coosca.core.fields import (
    FILED_HALF,
    HOSTED,
    TAKEN,
    TRANSFER,
    TRAPPED,
    Transfer,
)
from coosca.core.options import BLOCK_RAM, power_of_two
from coosca.core.stages import Fetch
from coosca.pipeline import Field


class DirectionPredictor(Brick):
    """The base of the bricks that guess whether a branch is taken. A member drives `taken`, a
    guess for each 16 bits, or half, of the block in the fetch stage. It has `halves` of those: two
    for each lane.

    It learns when `resolved` is high: the branch in the commit stage, which was filed under
    `resolved_half`, went the way of `resolved_taken`.
    """

    one_per_core = True
    helps = TargetPredictor

    def declare(self) -> None:
        self.halves = 2 * self.core.lanes
        self.taken = Signal(self.halves)

    @property
    def resolved_half(self) -> Value:
        return self.core.commit[FILED_HALF][: exact_log2(self.halves)]

    @property
    def resolved(self) -> Value:
        commit = self.core.commit
        real = commit.leaving & ~commit[TRAPPED] & ~commit[HOSTED]
        return real & (commit[TRANSFER] == Transfer.BRANCH)

    @property
    def resolved_taken(self) -> Value:
        return self.core.commit.outgoing(TAKEN)


class TwoBitCounters(DirectionPredictor):
    """A table of `entries` saturating counters, chosen by the branch's address."""

    sees_every_lane = True

    def __init__(self, *, entries: int = 1024) -> None:
        self.entries = power_of_two(self, "entries", entries, least=4)

    def declare(self) -> None:
        super().declare()
        self.index_bits = exact_log2(self.entries // self.halves)

    def index(self, m: Module, pc: Value) -> Value:
        """Which row of counters serves the block at `pc`, which is fetched in the next cycle."""
        return pc[exact_log2(2 * self.halves) :]

    def build(self, m: Module) -> None:
        fetch, commit = self.core.stage(Fetch), self.core.commit
        next_index, index = Signal(self.index_bits), Signal(self.index_bits)
        m.d.comb += next_index.eq(self.index(m, self.core[ProgramCounter].next))
        m.d.sync += index.eq(next_index)
        # The counters travel with the branch, which spares the table a second read port.
        used, counters = Field("counter_index", self.index_bits), Field("counters", 2 * self.halves)

        values = []
        for half in range(self.halves):
            weakly_not_taken = [1] * (1 << self.index_bits)
            table = Memory(
                shape=2, depth=1 << self.index_bits, init=weakly_not_taken, attrs=BLOCK_RAM
            )
            m.submodules[f"half_{half}"] = table
            read, write = table.read_port(), table.write_port()
            m.d.comb += [read.addr.eq(next_index), self.taken[half].eq(read.data[1])]
            values.append(read.data)

            old = commit[counters].word_select(half, 2)
            new = Mux(self.resolved_taken, old + (old != 3), old - (old != 0))
            m.d.sync += [
                write.en.eq(self.resolved & (self.resolved_half == half)),
                write.addr.eq(commit[used]),
                write.data.eq(new),
            ]
        m.d.comb += [fetch.provide(used, index), fetch.provide(counters, Cat(values))]


class PathCounters(TwoBitCounters):
    """A table of `entries` counters, chosen by the branch's address and by the last taken branches
    that led to it. Each taken branch pushes the older ones up by `shift` bits.
    """

    def __init__(self, *, entries: int = 16384, shift: int = 1) -> None:
        super().__init__(entries=entries)
        self.shift = shift

    def index(self, m: Module, pc: Value) -> Value:
        fetch = self.core.stage(Fetch)
        path, before, turned = Signal(self.index_bits), Signal(self.index_bits), Signal()
        remembered = Field("path", self.index_bits)
        m.d.comb += [fetch.provide(remembered, path), before.eq(path)]
        # A redirect means that the path since its instruction was a wrong one.
        for stage in self.core.stages[fetch.index + 1 : self.core.commit.index + 1]:
            with m.If(stage.redirecting):
                m.d.comb += [before.eq(stage[remembered]), turned.eq(stage.outgoing(TAKEN))]
        turns = turned | self.core.pipeline.first_wins
        older = Cat(Const(0, self.shift), before)
        m.d.sync += path.eq(Mux(turns, older ^ pc[1:4] ^ pc[4:7], before))
        return super().index(m, pc) ^ Mux(turns, older, before)
