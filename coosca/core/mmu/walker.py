"""The page-table walker."""

from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data

from coosca.bus import ADDRESS_BITS, exchange
from coosca.core.brick import Brick
from coosca.core.memory.access import request
from coosca.core.memory.port import DataPort
from coosca.core.privileged.page_table import ENTRY, FLAGS, INDEX_BITS, LEVELS, PAGE_BITS

FRAME_BITS = ADDRESS_BITS - PAGE_BITS + 1
"""A physical page number, with one more bit that stands for all those beyond the bus."""

WALK_RESULT = data.StructLayout(
    {
        "page_fault": 1,
        "access_fault": 1,
        "flags": FLAGS,
        "frame": FRAME_BITS,  # of the 4 KiB page itself, also within a superpage
        "entry_address": ADDRESS_BITS,
    }
)


@dataclass
class Client:
    """Hold `valid` and `page` until `done`. The walker's `result` is good in that cycle."""

    valid: Signal
    page: Signal
    done: Signal


class Walker(Brick):
    """The base of the page-table walkers. It serves its clients in turn, and reads through the data
    port, so it sees dirty lines.
    """

    sees_every_lane = True
    one_per_core = True
    needs = (DataPort,)

    def declare(self) -> None:
        self.root = Signal(FRAME_BITS)
        self.result = Signal(WALK_RESULT)
        self._clients: list[Client] = []
        self._start, self._done = Signal(name="start"), Signal(name="done")
        self._page = Signal(LEVELS * INDEX_BITS, name="page")
        self._write_check: tuple[Value, Value, Signal] | None = None

    def start_at(self, root: Value) -> Any:
        """A statement that gives the frame of the top page table."""
        return self.root.eq(root)

    def client(self) -> Client:
        """Ask for it while building."""
        wants_walk, walk_done = Signal(), Signal()
        self._clients.append(Client(wants_walk, Signal.like(self._page), walk_done))
        return self._clients[-1]

    def may_write(self, when: Value, address: Value) -> Value:
        """Whether the page-table entry at `address` may be written. `when` may be high only in the
        cycle after a walk, in which the checker that the walker borrows is free."""
        self._write_check = when, address, Signal(name="entry_is_writable")
        return self._write_check[-1]

    def walk(self, m: Module, start: Value, page: Value, bus: Any) -> Value:
        """From the pulse `start`, look `page` up from `self.root`, reading over `bus`.

        Return a pulse, in whose cycle `self.result` is good. Permissions, A and D are for others.
        """
        raise NotImplementedError

    def readable(self, m: Module, address: Value) -> Value:
        """Whether a page table may be at `address`. If not, the walk ends in an access fault."""
        port = self.core[DataPort]
        return port.is_memory(address) & port.supervisor_may(m, address, "r")

    def build(self, m: Module) -> None:
        m.d.comb += self._done.eq(self.walk(m, self._start, self._page, self.core[DataPort].bus()))

    def conclude(self, m: Module) -> None:
        serving = Signal(len(self._clients))
        m.d.sync += self._start.eq(0)
        for n, client in enumerate(self._clients):
            m.d.comb += client.done.eq(self._done & serving[n])
            with m.If(client.valid & ~serving.any()):
                m.d.sync += [serving.eq(1 << n), self._page.eq(client.page), self._start.eq(1)]
        with m.If(self._done):
            m.d.sync += serving.eq(0)
        if self._write_check:
            when, address, writable = self._write_check
            with m.If(when):
                m.d.comb += writable.eq(self.core[DataPort].borrow_check(m, address, "w"))


class PageWalker(Walker):
    """Reads the page table a level at a time, as the specification's "Virtual Address Translation
    Process" does.
    """

    def walk(self, m: Module, start: Value, page: Value, bus: Any) -> Value:
        level, table = Signal(range(LEVELS)), Signal(FRAME_BITS)
        entry, done, result = Signal(ENTRY), Signal(), self.result
        address = Signal(ADDRESS_BITS + 1)
        readable = Signal()
        m.d.comb += [
            address.eq(Cat(Const(0, 3), page.word_select(level, INDEX_BITS), table)),
            request(bus, address, size=3, write=0),
        ]

        flags = entry.flags
        frame = Cat(entry.ppn[: FRAME_BITS - 1], entry.ppn[FRAME_BITS - 1 :].any())
        within = Mux(
            level == 2, (1 << 2 * INDEX_BITS) - 1, Mux(level == 1, (1 << INDEX_BITS) - 1, 0)
        )
        is_leaf = flags.r | flags.x
        malformed = ~flags.v | flags.w & ~flags.r | entry.reserved.any()
        bad_leaf = (frame & within).any()
        bad_pointer = (level == 0) | flags.d | flags.a | flags.u
        m.d.comb += [
            result.flags.eq(flags),
            result.frame.eq(frame | page & within),
            result.entry_address.eq(address),
        ]

        with m.FSM():
            with m.State("idle"):
                m.d.sync += [level.eq(LEVELS - 1), table.eq(self.root)]
                with m.If(start):
                    m.next = "check"
            with m.State("check"):
                port = self.core[DataPort]
                m.d.sync += readable.eq(port.is_memory(address) & port.borrow_check(m, address))
                m.next = "read"
            with m.State("read"):
                with m.If(~readable):
                    m.next = "refused"
                with m.Else(), exchange(m, bus):
                    m.d.sync += entry.eq(bus.read_data)
                    m.next = "examine"
                    with m.If(bus.error):
                        m.next = "refused"
            with m.State("examine"):
                m.d.comb += result.page_fault.eq(malformed | Mux(is_leaf, bad_leaf, bad_pointer))
                with m.If(result.page_fault | is_leaf):
                    m.d.comb += done.eq(1)
                    m.next = "idle"
                with m.Else():
                    m.d.sync += [level.eq(level - 1), table.eq(frame)]
                    m.next = "check"
            with m.State("refused"):
                m.d.comb += [result.access_fault.eq(1), done.eq(1)]
                m.next = "idle"
        return done
