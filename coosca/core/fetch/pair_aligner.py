"""Cuts two instructions a cycle out of blocks of 64 bits."""

from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data

from coosca.core import fields as f
from coosca.core.decode.compressed import Compressed, expand
from coosca.core.decode.pairing import Candidate, Pairing
from coosca.core.fetch.aligner import Aligner
from coosca.core.fetch.port import FetchPort
from coosca.core.fetch.program_counter import following_pc
from coosca.core.fields import FetchFault
from coosca.errors import DesignError
from coosca.pipeline import AHEAD, Lane

_BLOCK = data.StructLayout(
    {"bits": 64, "fault": FetchFault, "upper_refused": 1, "taken": 1, "taken_half": 2}
)


@dataclass
class _Cut:
    """An instruction in the two oldest blocks, whose halves count from 0 to 7."""

    bits: Value
    expanded: Value
    start: Value
    end: Value
    taken: Value
    split: Value
    """A prediction ends inside it."""


class PairAligner(Aligner):
    """The `Aligner` of a core with two lanes. It finds the next two instructions, also across a
    branch that is predicted taken, and `Pairing` says which lane each of them gets.
    """

    sees_every_lane = True
    needs = (FetchPort, Compressed, Pairing)
    lanes_filled = 2

    def declare(self) -> None:
        super().declare()
        if self.xlen != 64:
            raise DesignError("Two lanes fetch 64 bits a cycle, so they need a core with xlen=64.")
        # Each is expanded while the pairing is worked out, and so before it gets its lane.
        self.core[FetchPort].deliver_blocks(to=self.stage, expanded=True)

    def build(self, m: Module) -> None:
        fetch, (main, second_lane) = self.fetch, self.stage.lanes
        (oldest, second_oldest), waiting = self._keep_count(m)
        m.d.comb += fetch.amend(f.FOLLOWING_PC, Cat(Const(0, 3), fetch[f.PC][3:] + 1)[: self.xlen])
        self._blocks = blocks = [
            _BLOCK(each)
            for each in self._queue(m, "blocks", self._fetched_block(m), oldest, second_oldest)
        ]
        self._addresses = self._queue(m, "addresses", fetch[f.PC][3:], oldest, second_oldest)
        self._keep_start(m, oldest, waiting)
        first, second = self._cut_two(m, self._start)

        fault, in_second_half = self._fault(m, first)
        straddles = first.end[2] & (in_second_half | (fault == FetchFault.NONE))
        is_sound = [(each.fault == FetchFault.NONE) & ~each.upper_refused for each in blocks]
        has_second = Signal()
        m.d.comb += has_second.eq(
            is_sound[0]
            & (~second.end[2] | (waiting > 1) & is_sound[1])
            & ~(second.end[3] | first.taken & first.end[2] | first.split | second.split)
        )
        earlier, later = (Candidate(each.bits, each.taken) for each in (first, second))
        first_fits, second_fits, paired, swapped = self.core[Pairing].choose(
            m, earlier, later, has_second
        )

        # A plain instruction has no use for the fetch's fields. So they are read for the one after
        # it, in case that takes the first lane, and need not wait for the verdict.
        def carry(fields: Value) -> Value:
            is_later = Mux(first_fits & has_second, second.end[2], straddles)
            return self._queue(m, "fields", fields, Mux(is_later, second_oldest, oldest))[0]

        is_whole = waiting > (straddles & ~first.split)
        m.d.comb += [main.feed(is_whole, carry), second_lane.feed(is_whole & paired)]
        self._fill(m, main, swapped, first, second)
        self._fill(m, second_lane, ~second_fits, second, first)
        m.d.comb += [
            main.provide(f.FETCH_FAULT, fault),
            main.provide(f.FAULT_IN_SECOND_HALF, in_second_half),
            main.provide(f.PREDICTED_TAKEN, Mux(swapped, second.taken, first.taken)),
            main.provide(f.FOLLOWING_PC, following_pc(main)),
            second_lane.provide(AHEAD, swapped),
        ]
        # This cycle leaves no time for that adder, so the next stage works the address out anew.
        after = self.core.stages[main.index + 1]
        m.d.comb += after.amend(f.FOLLOWING_PC, following_pc(after))
        self._fetch_again(m, self._address_of(first.start), first.split, fault == FetchFault.MISSED)

        # The verdict comes late in the cycle, so it only chooses between values that are ready.
        with m.If(paired):
            self._use_up_to(m, second.end, second.taken)
        with m.Else():
            self._use_up_to(m, Cat(first.end[:2], straddles), first.taken)

    def _keep_start(self, m: Module, oldest: Value, waiting: Value) -> None:
        """The half at which the first instruction starts is a register, as the cutting waits for
        it. So it is chosen a cycle ahead, perhaps for a block that is only now being fetched."""
        arriving, self._start = self.fetch[f.PC][1:3], Signal(2, name="start")
        self._entries = self._queue(m, "entries", arriving, self._oldest[1], oldest + 2)
        self._next_starts = [
            Mux(waiting > ahead, entry, arriving) for ahead, entry in enumerate(self._entries, 1)
        ]
        with m.If(waiting == 0):
            m.d.sync += self._start.eq(arriving)

    def _use_up_to(self, m: Module, end: Value, taken: Value) -> None:
        finishes = end[:2].all() | taken
        in_next_block = Mux(end[2], *reversed(self._next_starts))
        self._use_up(m, end[2] + finishes, self._start, Mux(finishes, in_next_block, end[:2] + 1))

    def _cut_two(self, m: Module, start: Value) -> tuple[_Cut, _Cut]:
        """The second's three possible places are read side by side, as the choice comes late."""
        head, following = self._blocks
        onwards, at_target = Signal(64), Signal(32)
        m.d.comb += [
            onwards.eq(Cat(head.bits, following.bits).bit_select(Cat(Const(0, 4), start), 64)),
            at_target.eq(following.bits.bit_select(Cat(Const(0, 4), self._entries[0]), 32)),
        ]
        first = self._cut(m, "first", onwards[:32], start)
        in_line = Mux(_is_long(first.bits), onwards[32:], onwards[16:48])
        bits = Mux(first.taken, at_target, in_line)
        place = Mux(first.taken, Cat(self._entries[0], 1), first.end + 1)
        return first, self._cut(m, "second", bits, place)

    def _cut(self, m: Module, name: str, source: Value, place: Value) -> _Cut:
        widths = {
            "bits": 32,
            "expanded": 32,
            "start": 3,
            "end": 4,
            "taken": 1,
            "split": 1,
        }
        cut = _Cut(**{part: Signal(width, name=f"{name}_{part}") for part, width in widths.items()})
        long, short = _is_long(cut.bits), expand(m, cut.bits[:16], 64, self.core.hart.extensions)
        m.d.comb += [
            cut.bits.eq(source),
            cut.expanded.eq(Mux(long, cut.bits, short)),
            cut.start.eq(place),
            cut.end.eq(cut.start + long),
            cut.taken.eq(self._turns_at(cut.end)),
            cut.split.eq(long & self._turns_at(cut.start)),
        ]
        return cut

    def _address_of(self, half: Value) -> Value:
        head, following = self._addresses
        return Cat(0, half[:2], Mux(half[2], following, head))

    def _turns_at(self, half: Value) -> Value:
        head, following = (each.taken & (each.taken_half == half[:2]) for each in self._blocks)
        return Mux(half[2], following, head)

    def _fault(self, m: Module, cut: _Cut) -> tuple[Any, Value]:
        """Why the first instruction could not be fetched, and whether its first half could."""

        own, onward = Signal(FetchFault), Signal(FetchFault)
        for its_fault, half in (own, cut.start), (onward, cut.end):
            block = _BLOCK(Mux(half[2], self._blocks[1], self._blocks[0]))
            m.d.comb += its_fault.eq(block.fault)
            with m.If(block.upper_refused & half[1] & (block.fault == FetchFault.NONE)):
                m.d.comb += its_fault.eq(FetchFault.ACCESS)
        fault, in_second_half = Signal(FetchFault), Signal()
        m.d.comb += fault.eq(own)
        with m.If(own == FetchFault.NONE):
            m.d.comb += [fault.eq(onward), in_second_half.eq(onward != FetchFault.NONE)]
        return fault, in_second_half

    def _fill(self, m: Module, lane: Lane, swapped: Value, own: _Cut, other: _Cut) -> None:
        bits = Mux(swapped, other.bits, own.bits)
        m.d.comb += [
            lane.provide(f.PC, self._address_of(Mux(swapped, other.start, own.start))),
            lane.provide(f.INSTRUCTION, Mux(swapped, other.expanded, own.expanded)),
            lane.amend(f.HALFWORD, bits[:16]),
            lane.amend(f.COMPRESSED, ~_is_long(bits)),
        ]

    def _fetched_block(self, m: Module) -> Value:
        fetch, block = self.fetch, Signal(_BLOCK)
        m.d.comb += [
            block.bits.eq(fetch.outgoing(f.BLOCK)),
            block.fault.eq(fetch.outgoing(f.FETCH_FAULT)),
            block.upper_refused.eq(fetch.outgoing(f.UPPER_WORD_REFUSED)),
            block.taken.eq(fetch.outgoing(f.PREDICTED_TAKEN)),
            block.taken_half.eq(fetch.outgoing(f.PREDICTED_HALF)),
        ]
        return block.as_value()


def _is_long(bits: Value) -> Value:
    return bits[:2] == 0b11
