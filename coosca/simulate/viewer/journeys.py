"""Follows each instruction through the stages, from what the stages show in each cycle."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice
from typing import Any, Literal

from coosca.core.record import TAG_BITS
from coosca.simulate.diagnosis.places import describe_trap
from coosca.simulate.native import Retirement, Snapshot

Fate = Literal["in flight", "retired", "trapped", "flushed"]
Detail = int | tuple[int, int] | str | None
_BLOCK_BYTES_A_LANE = 4
_TAGS = 1 << TAG_BITS


@dataclass(eq=False, slots=True)
class Journey:
    """One instruction's way through the pipeline, or that of a block fetched in vain.

    A window holds millions, so those that are alike share their `place` and their `shape`.
    """

    place: tuple[int, int | None, bool]
    """The pc, the instruction word if it retired, and whether it is only a fetched block."""
    start: int
    shape: tuple[tuple[int, int, int], ...]
    """Each stage that it was in, with its first cycle and the one after its last, from `start`."""
    fate: Fate
    detail: Detail
    """The value or two that it wrote, its trap, or the cycle in which it was flushed."""
    lane: int = 0

    @property
    def pc(self) -> int:
        return self.place[0]

    @property
    def end(self) -> int:
        return self.start + self.shape[-1][2]

    @property
    def spans(self) -> dict[int, tuple[int, int]]:
        """For each stage that it was in, the first cycle there and the one after the last."""
        return {stage: (self.start + first, self.start + end) for stage, first, end in self.shape}

    def stage_in(self, cycle: int) -> int | None:
        cycle -= self.start
        return next((stage for stage, first, end in self.shape if first <= cycle < end), None)


@dataclass(eq=False, slots=True)
class _Traveller:
    """A journey that is not over."""

    number: int
    pc: int
    is_block: bool
    spans: dict[int, list[int]] = field(default_factory=dict)
    lane: int = 0
    tag: int = 0
    """What the last stage showed, and its report repeats."""
    is_used: bool = False
    """An instruction was cut from this block, and is shown in its place."""


class Tracker:
    """Stages before `first_whole` carry blocks of memory, which wait in the aligner's queue."""

    def __init__(self, widths: Sequence[int], first_whole: int) -> None:
        self._journeys: list[Journey | None] = []
        self._shared: dict[Any, Any] = {}
        self._first_whole, self._block_bytes = first_whole, _BLOCK_BYTES_A_LANE * max(widths)
        second_lanes = count(len(widths))
        self._slots = [[n, *islice(second_lanes, width - 1)] for n, width in enumerate(widths)]
        """Where a snapshot has each stage's lanes."""
        self._held: list[list[_Traveller]] = [[] for _ in widths]
        """For each stage, the oldest first."""
        self._queue: deque[_Traveller] = deque()
        self._first_cycle: int | None = None
        self._has_taken_block = False
        self._finishing: deque[_Traveller] = deque()

    def see(self, now: Snapshot) -> None:
        held, cycle, valid, flushed = self._held, now.cycle, now.valid, now.flushed
        self._first_cycle = cycle if self._first_cycle is None else self._first_cycle
        for stage in reversed(range(len(held))):
            waiting, held[stage] = held[stage], []
            if stage + 1 == self._first_whole and flushed >> stage & 1:
                while self._queue:
                    self._finish(self._queue.popleft(), "flushed", cycle)
            slots = [slot for slot in self._slots[stage] if valid >> slot & 1]
            if len(slots) > 1 and (now.tag[slots[0]] - now.tag[slots[1]]) % _TAGS == 1:
                slots.reverse()
            for slot in slots:
                traveller = waiting.pop(0) if waiting else self._begin(stage, now.pc[slot])
                traveller.lane = int(slot != stage)
                self._move(traveller, stage, slot, now)
            for traveller in waiting:
                if not slots:  # Otherwise it has only lost its place in a pair, and comes again.
                    self._finish(traveller, "in flight")

    def _move(self, traveller: _Traveller, stage: int, slot: int, now: Snapshot) -> None:
        cycle = now.cycle
        traveller.spans.setdefault(stage, [cycle, cycle])[1] = cycle + 1
        if now.flushed >> slot & 1:
            self._finish(traveller, "flushed", cycle)
        elif not now.leaving >> slot & 1:
            self._held[stage].append(traveller)
        elif stage + 1 == len(self._held):
            traveller.tag = now.tag[slot]
            self._finishing.append(traveller)
        elif stage + 1 == self._first_whole:
            self._queue.append(traveller)
        else:
            self._held[stage + 1].append(traveller)

    def retire(self, retired: Retirement) -> Journey | None:
        """None if it left the pipeline before the window began, and its report has waited."""
        if all(each.tag != retired.tag for each in self._finishing):
            return None
        # What left the last stage but is never reported was the host's, and is left out.
        while (traveller := self._finishing.popleft()).tag != retired.tag:
            pass
        traveller.pc = retired.pc  # The stages show only its low half.
        if retired.trap:
            self._finish(traveller, "trapped", describe_trap(retired))
        else:
            result = retired.frd_value if retired.writes_frd else retired.rd_value
            values = (result, retired.rd2_value) if retired.rd2 else result
            self._finish(traveller, "retired", values, retired.instruction)
        return self._journeys[traveller.number]

    def journeys(self) -> list[Journey]:
        """Ends the recording."""
        for traveller in [*self._finishing, *chain(*self._held), *self._queue]:
            self._finish(traveller, "in flight")
        return sorted(filter(None, self._journeys), key=lambda journey: journey.start)

    def _begin(self, stage: int, pc: int) -> _Traveller:
        traveller = _Traveller(len(self._journeys), pc, is_block=stage < self._first_whole)
        self._journeys.append(None)
        if stage == self._first_whole:
            blocks = [block.pc // self._block_bytes for block in self._queue]
            if pc // self._block_bytes in blocks:
                self._take_block(traveller, blocks)
                self._has_taken_block = True
            elif stage and not self._has_taken_block and self._first_cycle is not None:
                # Its block was queued before the window. This keeps it ahead of later ones.
                traveller.spans = {stage - 1: [self._first_cycle] * 2}
        return traveller

    def _take_block(self, traveller: _Traveller, blocks: list[int]) -> None:
        """An instruction was fetched when the block with its first half was."""
        queue, wanted = self._queue, traveller.pc // self._block_bytes
        place = blocks.index(wanted)
        # In a tight loop the same block comes again, and the one at the front is then used up.
        if place == 0 and queue[0].is_used and traveller.pc <= queue[0].pc:
            place = blocks.index(wanted, 1) if wanted in blocks[1:] else 0
        for _ in range(place):
            queue.popleft()
        queue[0].is_used, queue[0].pc = True, traveller.pc
        traveller.spans = dict(queue[0].spans)

    def _finish(
        self, done: _Traveller, fate: Fate, detail: Detail = None, word: int | None = None
    ) -> None:
        if done.is_used:
            return
        start = next(iter(done.spans.values()))[0]
        shape = tuple((s, first - start, end - start) for s, (first, end) in done.spans.items())
        place, shape = (
            self._shared.setdefault(x, x) for x in ((done.pc, word, done.is_block), shape)
        )
        self._journeys[done.number] = Journey(place, start, shape, fate, detail, done.lane)
