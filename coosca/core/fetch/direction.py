"""Guessing whether a conditional branch is taken, for a `BranchTargetBuffer`."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.memory import Memory
from amaranth.utils import exact_log2

from coosca.core.brick import Brick
from coosca.core.fetch.predictor import TargetPredictor, as_it_redirects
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


class CounterTable:
    """Saturating counters of two bits, one for each half of a block. `next_index` chooses those
    of the block that is fetched in the next cycle."""

    def __init__(
        self, m: Module, owner: DirectionPredictor, name: str, next_index: Value, index_bits: int
    ) -> None:
        self._owner, core = owner, owner.core
        index, self._writes = Signal(index_bits, name=f"{name}_index"), []
        m.d.sync += index.eq(next_index)
        values = []
        for half in range(owner.halves):
            weakly_low = [1] * (1 << index_bits)
            table = Memory(shape=2, depth=1 << index_bits, init=weakly_low, attrs=BLOCK_RAM)
            m.submodules[f"{name}_{half}"] = table
            read = table.read_port()
            m.d.comb += read.addr.eq(next_index)
            values.append(read.data)
            self._writes.append(table.write_port())
        self.guesses = Cat(value[1] for value in values)

        # The counters travel with the branch, which spares the table a second read port.
        used, counters = Field(f"{name}_index", index_bits), Field(name, 2 * owner.halves)
        fetch = core.stage(Fetch)
        m.d.comb += [fetch.provide(used, index), fetch.provide(counters, Cat(values))]
        self._used = core.commit[used]
        self._old = core.commit[counters].word_select(owner.resolved_half, 2)
        self.guessed = self._old[1]
        """What it said of the branch in the commit stage."""

    def learn(self, m: Module, when: Value, up: Value) -> None:
        old = self._old
        for half, write in enumerate(self._writes):
            m.d.sync += [
                write.en.eq(when & (self._owner.resolved_half == half)),
                write.addr.eq(self._used),
                write.data.eq(Mux(up, old + (old != 3), old - (old != 0))),
            ]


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
        index = self.index(m, self.core[ProgramCounter].next)
        table = CounterTable(m, self, "counters", index, self.index_bits)
        table.learn(m, self.resolved, self.resolved_taken)
        m.d.comb += self.taken.eq(table.guesses)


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
            its_path = as_it_redirects(m, stage, remembered)
            with m.If(stage.redirecting):
                m.d.comb += [before.eq(its_path), turned.eq(stage.outgoing(TAKEN))]
        turns = turned | self.core.pipeline.first_wins
        older = Cat(Const(0, self.shift), before)
        m.d.sync += path.eq(Mux(turns, older ^ pc[1:4] ^ pc[4:7], before))
        return super().index(m, pc) ^ Mux(turns, older, before)


class Tournament(PathCounters):
    """`entries` counters that are chosen by the path, as in `PathCounters` with its `shift`, beside
    `plain_entries` that are chosen by the address alone. The plain ones learn a new branch sooner.
    A third table remembers, for each branch, which of the two has been right when they differed.
    """

    def __init__(self, *, entries: int = 16384, shift: int = 1, plain_entries: int = 8192) -> None:
        super().__init__(entries=entries, shift=shift)
        self.plain_entries = power_of_two(self, "plain_entries", plain_entries, least=4)

    def build(self, m: Module) -> None:
        pc, taken = self.core[ProgramCounter].next, self.resolved_taken
        block = pc[exact_log2(2 * self.halves) :]
        plain_bits = exact_log2(self.plain_entries // self.halves)
        by_path = CounterTable(m, self, "by_path", self.index(m, pc), self.index_bits)
        plain = CounterTable(m, self, "plain", block, plain_bits)
        chooser = CounterTable(m, self, "chooser", block, plain_bits)
        for table in (by_path, plain):
            table.learn(m, self.resolved, taken)
        chooser.learn(
            m, self.resolved & (by_path.guessed != plain.guessed), by_path.guessed == taken
        )
        trusted = chooser.guesses
        m.d.comb += self.taken.eq(by_path.guesses & trusted | plain.guesses & ~trusted)
