"""Joins the stage that carries 32-bit blocks of memory to those that carry instructions."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.memory import Memory

from coosca.core.brick import Brick
from coosca.core.fetch.port import FetchPort
from coosca.core.fetch.program_counter import ProgramCounter, following_pc
from coosca.core.fields import (
    DISTRUSTED,
    FAULT_IN_SECOND_HALF,
    FETCH_FAULT,
    FOLLOWING_PC,
    INSTRUCTION,
    PC,
    PREDICTED_HALF,
    PREDICTED_TAKEN,
    FetchFault,
)
from coosca.core.ranks import Rank
from coosca.core.stages import Fetch
from coosca.errors import DesignError

_BLOCK = data.StructLayout(
    {"low": 16, "high": 16, "starts_high": 1, "fault": FetchFault, "taken": 1, "taken_half": 1}
)


class Aligner(Brick):
    """A queue of `blocks` fetched blocks, from which it fills the stage after `Fetch`.

    Compressed instructions let fetching run ahead, and the queue then hides the extra block that
    a jump to a straddling instruction needs. With four blocks, those run at full rate. Other
    bricks' fields cross with the block that holds an instruction's last half.
    """

    sees_every_lane = True
    one_per_core = True
    needs: Sequence[type[Brick]] = (FetchPort,)
    lanes_filled = 1

    def __init__(self, *, blocks: int = 4) -> None:
        if blocks < 2 or blocks & blocks - 1:
            raise DesignError(f"An Aligner cannot have {blocks} blocks. Choose 2, 4, 8 or 16.")
        self.blocks = blocks

    def declare(self) -> None:
        self.fetch = self.core.stage(Fetch)
        self.stage = self.core.stages[self.fetch.index + 1]
        if self.stage.width != self.lanes_filled:
            raise DesignError(
                f"{self.label} does not fit {self.stage}(lanes={self.stage.width}). "
                "One lane takes an Aligner(), and two take a PairAligner()."
            )
        self.core[FetchPort].deliver_blocks(to=self.stage)

    def build(self, m: Module) -> None:
        fetch, stage = self.fetch, self.stage
        (oldest,), waiting = self._keep_count(m)
        low_half_used = Signal()

        m.d.comb += fetch.amend(FOLLOWING_PC, Cat(Const(0, 2), fetch[FOLLOWING_PC][2:]))
        block = self._fetched_block(m)
        head, second = map(_BLOCK, self._queue(m, "blocks", block, oldest, oldest + 1))
        (address,) = self._queue(m, "addresses", fetch[PC][2:], oldest)

        high, long, straddles, ends_high, taken, split = (
            Signal(name=name)
            for name in ("high", "long", "straddles", "ends_high", "taken", "split")
        )
        first_half = Mux(high, head.high, head.low)
        last = _BLOCK(Mux(straddles, second, head))
        m.d.comb += [
            high.eq(low_half_used | head.starts_high),
            long.eq(first_half[:2] == 0b11),
            straddles.eq(high & long & (head.fault == FetchFault.NONE)),
            ends_high.eq(high ^ long),
            taken.eq(last.taken & (last.taken_half == ends_high)),
            split.eq(head.taken & long & (head.taken_half == high)),
        ]

        def carry(fields: Value) -> Value:
            return self._queue(m, "fields", fields, oldest + straddles)[0]

        m.d.comb += [
            stage.feed(waiting > (straddles & ~split), carry),
            stage.provide(PC, Cat(0, high, address)),
            stage.provide(FOLLOWING_PC, following_pc(stage)),
            stage.provide(INSTRUCTION, Cat(first_half, Mux(high, second.low, head.high))),
            stage.provide(FETCH_FAULT, last.fault),
            stage.provide(FAULT_IN_SECOND_HALF, straddles & (second.fault != FetchFault.NONE)),
            stage.provide(PREDICTED_TAKEN, taken),
        ]
        self._fetch_again(m, stage[PC], split, last.fault == FetchFault.MISSED)

        self._use_up(m, straddles + (ends_high | taken), low_half_used, ~ends_high & ~taken)

    def _keep_count(self, m: Module) -> tuple[list[Signal], Value]:
        """The places of the oldest blocks, one for each lane, and how many wait in the queue.
        Each place has a register, as the longest paths start there."""
        names = ("oldest", "second_oldest")[: self.lanes_filled]
        self._oldest = [Signal(range(self.blocks), name=n, init=i) for i, n in enumerate(names)]
        self._free = Signal(range(self.blocks), name="free")
        self._waiting = Signal(range(self.blocks + 1), name="waiting")
        self._has_room = self._waiting != self.blocks
        with m.If(~self._has_room):
            m.d.comb += self.fetch.stall("fetch queue full")
        return self._oldest, self._waiting

    def _use_up(self, m: Module, blocks: Value, halves_used: Signal, halves: Value) -> None:
        """What leaves the stage ends so many `blocks`, and uses so many `halves` of the next."""
        fetch, oldest, waiting = self.fetch, self._oldest, self._waiting
        with_new = waiting + fetch.moving
        m.d.sync += [self._free.eq(self._free + fetch.moving), waiting.eq(with_new)]
        with m.If(self.stage.leaving):
            m.d.sync += [
                *(place.eq(place + blocks) for place in oldest),
                waiting.eq(with_new - blocks),
                halves_used.eq(halves),
            ]
        with m.If(fetch.flushed):
            m.d.sync += [each.eq(each.init) for each in (*oldest, self._free, waiting, halves_used)]

    def _fetched_block(self, m: Module) -> Value:
        fetch, block = self.fetch, Signal(_BLOCK)
        m.d.comb += [
            Cat(block.low, block.high).eq(fetch.outgoing(INSTRUCTION)),
            block.starts_high.eq(fetch[PC][1]),
            block.fault.eq(fetch.outgoing(FETCH_FAULT)),
            block.taken.eq(fetch.outgoing(PREDICTED_TAKEN)),
            block.taken_half.eq(fetch.outgoing(PREDICTED_HALF)),
        ]
        return block.as_value()

    def _queue(self, m: Module, name: str, value: Value, *places: Value) -> list[Value]:
        """Store `value` with each block, and read it back at each of `places`."""
        m.submodules[name] = memory = Memory(shape=len(value), depth=self.blocks, init=[])
        write = memory.write_port()
        # Writing to a free place is harmless, so the write need not wait to hear of a cache hit.
        m.d.comb += [write.en.eq(self._has_room), write.addr.eq(self._free), write.data.eq(value)]
        reads = [memory.read_port(domain="comb") for _ in places]
        m.d.comb += [read.addr.eq(place) for read, place in zip(reads, places, strict=True)]
        return [read.data for read in reads]

    def _fetch_again(self, m: Module, pc: Value, split: Value, missed: Value) -> None:
        """Go back to an instruction that missed a cache or TLB, or that a prediction ended inside.

        The latter is fetched unpredicted. Deciding takes a cycle, to keep it off the fetch's path.
        """
        stage, again, was_split, repairing = self.stage, Signal(), Signal(), Signal()
        with m.If(split):
            m.d.comb += stage.stall("prediction inside an instruction")
        with m.Elif(missed):
            m.d.comb += stage.stall("fetch missed")
        m.d.sync += [
            again.eq(stage.valid & (split | missed) & ~stage.flushed),
            was_split.eq(split),
        ]
        with m.If(again):
            m.d.comb += stage.retry(pc, "fetch again", rank=Rank.RETRY)
        with m.If(self.core[ProgramCounter].changes):
            m.d.sync += repairing.eq(again & was_split)
        with m.If(repairing):
            m.d.comb += self.fetch.amend(DISTRUSTED, 1)
