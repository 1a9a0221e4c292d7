"""Follows each instruction through the stages, from what the stages show in each cycle."""

from collections import deque
from dataclasses import dataclass, field
from typing import Literal

from coosca.simulate.native import Retirement, Snapshot

_BLOCK_BYTES = 4
_LOW_32 = 0xFFFF_FFFF


@dataclass(eq=False)
class Journey:
    """One instruction's way through the pipeline, or that of a block fetched in vain."""

    pc: int
    is_block: bool
    spans: dict[int, list[int]] = field(default_factory=dict)
    """For each stage that it was in, the first cycle there and the one after the last."""
    fate: Literal["in flight", "retired", "trapped", "flushed"] = "in flight"
    retired: Retirement | None = None
    flushed_in: int | None = None

    @property
    def start(self) -> int:
        return min(first for first, _ in self.spans.values())

    @property
    def end(self) -> int:
        return max(end for _, end in self.spans.values())


class Tracker:
    """Stages before `first_whole` carry blocks of memory, which wait in the aligner's queue."""

    def __init__(self, stages: int, first_whole: int) -> None:
        self._journeys: list[Journey] = []
        self._first_whole = first_whole
        self._held: list[Journey | None] = [None] * stages
        self._queue: deque[Journey] = deque()
        self._used_blocks: set[Journey] = set()
        self._finishing: deque[Journey] = deque()

    def see(self, now: Snapshot) -> None:
        held, cycle = self._held, now.cycle
        valid, leaving, flushed = now.valid, now.leaving, now.flushed
        for stage in reversed(range(len(held))):
            journey, held[stage] = held[stage], None
            if stage + 1 == self._first_whole and flushed >> stage & 1:
                while self._queue:
                    self._flush(self._queue.popleft(), cycle)
            if not valid >> stage & 1:
                continue
            if journey is None:
                journey = self._begin(stage, now.pc[stage])
            journey.spans.setdefault(stage, [cycle, cycle])[1] = cycle + 1
            if flushed >> stage & 1:
                self._flush(journey, cycle)
            elif not leaving >> stage & 1:
                held[stage] = journey
            elif stage + 1 == len(held):
                self._finishing.append(journey)
            elif stage + 1 == self._first_whole:
                self._queue.append(journey)
            else:
                held[stage + 1] = journey

    def retire(self, retired: Retirement) -> None:
        """What left the last stage but is never reported was the host's, and is left out."""
        while self._finishing:
            journey = self._finishing.popleft()
            if journey.pc == retired.pc & _LOW_32:
                journey.pc, journey.retired = retired.pc, retired
                journey.fate = "trapped" if retired.trap else "retired"
                return

    def journeys(self) -> list[Journey]:
        shown = [journey for journey in self._journeys if journey not in self._used_blocks]
        return sorted(shown, key=lambda journey: journey.start)

    def _begin(self, stage: int, pc: int) -> Journey:
        journey = Journey(pc, is_block=stage < self._first_whole)
        self._journeys.append(journey)
        if stage == self._first_whole:
            blocks = [block.pc // _BLOCK_BYTES for block in self._queue]
            if pc // _BLOCK_BYTES in blocks:
                self._take_block(journey, blocks)
        return journey

    def _take_block(self, journey: Journey, blocks: list[int]) -> None:
        """An instruction was fetched when the block with its first half was."""
        queue, wanted = self._queue, journey.pc // _BLOCK_BYTES
        place = blocks.index(wanted)
        # In a tight loop the same block comes again, and the one at the front is then used up.
        if place == 0 and queue[0] in self._used_blocks and journey.pc <= queue[0].pc:
            place = blocks.index(wanted, 1) if wanted in blocks[1:] else 0
        for _ in range(place):
            self._used_blocks.add(queue.popleft())
        self._used_blocks.add(queue[0])
        queue[0].pc = journey.pc
        journey.spans = dict(queue[0].spans)

    @staticmethod
    def _flush(journey: Journey, cycle: int) -> None:
        journey.fate, journey.flushed_in = "flushed", cycle
