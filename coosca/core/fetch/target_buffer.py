"""A branch target buffer: predicts in the fetch stage, so a taken branch costs no cycle."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.memory import Memory
from amaranth.utils import exact_log2

from coosca.core.fetch.direction import DirectionPredictor
from coosca.core.fetch.port import FetchPort
from coosca.core.fetch.predictor import TargetPredictor
from coosca.core.fetch.program_counter import ProgramCounter
from coosca.core.fetch.return_stack import ReturnStack
from coosca.core.fields import (
    DISTRUSTED,
    FILED_HALF,
    FOLLOWING_PC,
    HOSTED,
    PC,
    PREDICTED_HALF,
    PREDICTED_TAKEN,
    TAKEN,
    TARGET,
    TRANSFER,
    TRAPPED,
    Transfer,
)
from coosca.core.options import BLOCK_RAM, power_of_two
from coosca.core.stages import Fetch
from coosca.pipeline import Field, any_of
from coosca.pipeline.timing import all_by_carry, equal_pairs


class BranchTargetBuffer(TargetPredictor):
    """Remembers where `entries` taken branches and jumps were, and where they went. It tells them
    apart by `tag_bits` more bits of their address.

    Each block has a slot for each 16 bits, or half. Behind an `Aligner`, a branch is filed under
    its last half, so that all of it has been fetched when the fetch turns away. Targets keep their
    low `reach` bits, and take the rest from the branch's own address.
    """

    sees_every_lane = True
    needs = (DirectionPredictor, ProgramCounter)

    def __init__(self, *, entries: int = 1024, tag_bits: int = 10, reach: int = 24) -> None:
        self.entries = power_of_two(self, "entries", entries, least=4)
        self.tag_bits, self.reach = tag_bits, reach

    def declare(self) -> None:
        self._halves = 2 * self.core.lanes
        self._offset_bits = exact_log2(2 * self._halves)
        self._index_bits = exact_log2(self.entries // self._halves)
        self._entry = data.StructLayout(
            {"kind": Transfer, "tag": self.tag_bits, "target": self.reach - 1}
        )
        self._block = Field("predicted_block", self._index_bits + self.tag_bits)

    def build(self, m: Module) -> None:
        fetch, pc = self.core.stage(Fetch), self.core[ProgramCounter]
        direction, stack = self.core[DirectionPredictor], self.core.find(ReturnStack)
        by_block = self.core[FetchPort].by_block
        commit, low = self.core.commit, self._offset_bits
        start, block = fetch[PC][1:low], fetch[PC][low:]
        m.d.comb += fetch.provide(self._block, block[: self._index_bits + self.tag_bits])
        filed = (commit[FOLLOWING_PC][1:low] - 1)[: low - 1] if by_block else commit[PC][1:low]
        m.d.comb += commit.provide(FILED_HALF, filed)

        kinds, targets, takes = [], [], []
        for half in range(self._halves):
            slots = Memory(shape=self._entry, depth=1 << self._index_bits, init=[], attrs=BLOCK_RAM)
            m.submodules[f"half_{half}"] = slots
            read = slots.read_port()
            m.d.comb += read.addr.eq(pc.next[low:])
            entry = read.data
            known = equal_pairs(entry.tag, self._tag(fetch[self._block]))
            ahead = start <= half if by_block else start == half
            likely = (entry.kind != Transfer.BRANCH) | direction.taken[half]
            target = Cat(Const(0, 1), entry.target, fetch[PC][self.reach :])
            kinds.append(entry.kind)
            targets.append(
                Mux(entry.kind == Transfer.RETURN, stack.port.top, target) if stack else target
            )
            heeded = ahead & ~fetch.outgoing(DISTRUSTED)
            takes.append(all_by_carry([*known, (entry.kind != Transfer.NONE) & likely, heeded]))
            self._train(m, slots.write_port(), half)

        def of_the_first_taken(values: Sequence[Any]) -> Value:
            chosen = values[-1]
            for is_taken, value in reversed(list(zip(takes, values[:-1], strict=False))):
                chosen = Mux(is_taken, value, chosen)
            return chosen

        taken = Signal()
        m.d.comb += [
            taken.eq(any_of(takes)),
            fetch.amend(PREDICTED_HALF, of_the_first_taken(range(self._halves))),
        ]
        if stack:
            following = fetch.outgoing(FOLLOWING_PC)
            inside = [Cat(Const(2 * half, low), block) for half in range(1, self._halves)]
            m.d.comb += [
                stack.port.predicted.eq(Mux(taken, of_the_first_taken(kinds), Transfer.NONE)),
                stack.port.link.eq(
                    of_the_first_taken([*inside, following]) if by_block else following
                ),
            ]
        self.predict(m, fetch, taken, of_the_first_taken(targets))

    def _tag(self, block: Value) -> Value:
        return block[self._index_bits :]

    def _train(self, m: Module, write: data.View, half: int) -> None:
        """Learn from committed instructions, and drop entries that prove to be no branch."""
        commit, fetch = self.core.commit, self.core.stage(Fetch)
        here = commit.leaving & ~commit[TRAPPED] & ~commit[HOSTED] & (commit[FILED_HALF] == half)
        phantom = commit[PREDICTED_TAKEN] & (commit[TRANSFER] == Transfer.NONE)
        with m.If(here & (commit.outgoing(TAKEN) | phantom)):
            m.d.sync += [
                write.en.eq(1),
                write.addr.eq(commit[self._block]),
                write.data.kind.eq(commit[TRANSFER]),
                write.data.tag.eq(self._tag(commit[self._block])),
                write.data.target.eq(commit.outgoing(TARGET)[1:]),
            ]
        with m.Else():
            m.d.sync += [
                write.en.eq(fetch.outgoing(DISTRUSTED)),
                write.addr.eq(fetch[self._block]),
                write.data.kind.eq(Transfer.NONE),
            ]
