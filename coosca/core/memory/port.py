"""The bricks that carry out loads and stores."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal

from amaranth import Const, Module, Signal, Value, ValueLike
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from coosca.bus import ADDRESS_BITS, Arbiter, Bus, exchange
from coosca.core.brick import Brick
from coosca.core.fields import (
    ACCESS,
    ADDRESS,
    BY_UNIT,
    OPERAND_2,
    PHYSICAL_ADDRESS,
    TO_UNIT,
    TRAPPED,
)
from coosca.core.memory.access import KeptResponse, access_fault, from_lanes, request, store_value
from coosca.core.stages import Execute, MemoryAccess
from coosca.isa import Mode
from coosca.pipeline import Flag, Stage, any_of

if TYPE_CHECKING:
    from coosca.core.core import Core

LentCheck = wiring.Signature(
    {"valid": Out(1), "address": Out(ADDRESS_BITS), "r": In(1), "w": In(1)}
)
"""While `valid`, a guard tells whether the supervisor may read `address`, and write it."""

Cleaning = wiring.Signature({"valid": Out(1), "address": Out(ADDRESS_BITS), "done": In(1)})
"""Hold `valid` until `done`. RAM then has all that was stored in the line before `valid` rose."""


class DataPort(Brick):
    """The base of the bricks that do the plain loads and stores.

    Other bricks reach the same memory, through the cache if there is one, with `reading`,
    `writing` or a `bus` of their own.

    A brick raises `write_back_all` to bring memory up to date, or `write_back_line` for just the
    committing instruction's address (with `drop_line` to forget it too), until `written_back`.
    While `line_absent` is high, that address is not cached and there is no need to ask.
    """

    one_per_core = True

    def attach(self, core: "Core") -> None:
        super().attach(core)
        self.is_checked = False
        self.guard: Any = None
        self.write_back_all = Flag("write_back_all")
        self.write_back_line = Flag("write_back_line")
        self.drop_line = Flag("drop_line")
        self.drop_all: Signal | None = None
        """A brick may declare this wire. While it is high, `write_back_all` forgets lines too."""
        self.unfinished = Flag("unfinished")
        self.written_back = Signal()
        self.line_absent = Signal()
        self.awaited = Signal()  # the committing instruction's access has no answer yet
        self._clients: list[Any] = []
        self.outside_buses: list[Any] = []
        self.cleaning: Any = None

    @contextmanager
    def reading(self, m: Module, address: Value, *, size: int = 1) -> Iterator[Value]:
        """Reads `size` bytes at a physical address, aligned to that size.

        Use it under an `m.If` that lasts until the answer. The block is active in that cycle, and
        is given the value: `with m.If(wanted), port.reading(m, address) as value: ...`.
        """
        bus = self.bus()
        m.d.comb += request(bus, address, exact_log2(size), write=0)
        with exchange(m, bus):
            place = address[exact_log2(size) : exact_log2(self.xlen // 8)]
            yield bus.read_data.word_select(place, 8 * size)

    @contextmanager
    def writing(self, m: Module, address: Value, value: ValueLike, *, size: int) -> Iterator[None]:
        """As `reading`. Until the write is done, the port is not `drained`."""
        bus, word = self.bus(), Signal(self.xlen)
        m.d.comb += [word.eq(value), self.unfinished.set()]
        m.d.comb += request(bus, address, exact_log2(size), write=1, value=word)
        with exchange(m, bus):
            yield

    @property
    def drained(self) -> Value:
        """Whether every write of an earlier instruction is done. Fences wait for this.

        A brick with writes of its own to come raises the flag `unfinished`.
        """
        return ~self.unfinished.merged()

    def bus(self) -> Any:
        """A bus for single accesses at physical addresses."""
        self._clients.append(Bus(self.xlen).create(path=("memory",)))
        return self._clients[-1]

    def outside_bus(self) -> Any:
        """As `bus`, for accesses that are not this hart's own. Ask for it while declaring."""
        self.outside_buses.append(self.bus())
        return self.outside_buses[-1]

    def cleaner(self) -> Any:
        """A `Cleaning`, for the one brick that reads RAM past this port. Ask while declaring."""
        self.cleaning = Cleaning.create(path=("cleaning",))
        return self.cleaning

    def await_check(self, *, guard: Any = None) -> None:
        """The caller may change or refuse an address in MemoryAccess, so no request can go to the
        bus sooner. A `guard` also has a say in the accesses to page tables."""
        self.is_checked, self.guard = True, guard or self.guard

    def supervisor_may(self, m: Module, address: Value, right: Literal["r", "w"]) -> Value:
        """Whether the guard, if there is one, lets the supervisor use a page-table entry there."""
        return self.guard.rights(m, address, Mode.SUPERVISOR, 1)[right] if self.guard else Const(1)

    def borrow_check(self, m: Module, address: Value, right: Literal["r", "w"] = "r") -> Value:
        """As `supervisor_may`, with no checker of its own. Loads and stores wait meanwhile."""
        if not self.guard:
            return Const(1)
        m.d.comb += [self.guard.lent.valid.eq(1), self.guard.lent.address.eq(address)]
        return getattr(self.guard.lent, right)

    def share(self, m: Module, target: Any) -> None:
        """Connect every bus that was lent to `target`."""
        if len(self._clients) == 1:
            wiring.connect(m, self._clients[0], target)
            return
        m.submodules.arbiter = arbiter = Arbiter(self.xlen, len(self._clients))
        for client, initiator in zip(self._clients, arbiter.initiators, strict=True):
            wiring.connect(m, client, initiator)
        wiring.connect(m, arbiter.target, target)

    def is_memory(self, address: Value) -> Value:
        """Whether a physical address is in RAM, where reading has no side effect."""
        return any_of(region.holds(address) for region in self.core.regions if region.memory)

    def check_address(self, m: Module, stage: Stage) -> None:
        """Fault an access that no device would take, so that it never reaches the bus."""
        address, access = stage.outgoing(PHYSICAL_ADDRESS), stage[ACCESS]
        possible = any_of(
            region.holds(address)
            & (region.writable | ~access.write)
            & (region.memory | ~access.atomic)
            for region in self.core.regions
        )
        with m.If(~possible):
            access_fault(self, m, stage)

    def request(self, bus: Any, stage: Stage) -> list[Any]:
        """Statements that put the access in `stage` on `bus`."""
        access = stage[ACCESS]
        address = stage.outgoing(PHYSICAL_ADDRESS)
        return request(bus, address, access.size, access.write, store_value(stage))

    def deliver(self, m: Module, stage: Stage, word: Value) -> None:
        """Give the load in `stage` its result, out of a whole word of memory."""
        self.give_loaded(m, stage, from_lanes(m, word, stage[ADDRESS], stage[ACCESS]))

    def give_loaded(self, m: Module, stage: Stage, loaded: Value) -> None:
        """Give what was loaded to the instruction's register, or to the unit that asked."""
        m.d.comb += stage.amend(TO_UNIT, loaded)
        with m.If(~stage.outgoing(BY_UNIT)):
            self.give_result(m, stage, loaded)

    def access_at_commit(
        self, m: Module, bus: Any, chosen: Value, reason: str, *, slow: bool = False
    ) -> KeptResponse:
        """If `chosen`, make the committing instruction's access over `bus` and wait for it.

        `slow` is for an access that an earlier stage has checked. It takes a cycle more, and the
        stall then depends on registers alone.
        """
        commit = self.core.commit
        response = KeptResponse(m, bus, restart=commit.ready, slow=slow)
        trapped = commit[TRAPPED] if slow else commit.outgoing(TRAPPED)
        wanted = commit.valid & chosen & ~trapped
        m.d.comb += [bus.valid.eq(wanted & ~response.sent), *self.request(bus, commit)]
        m.d.comb += self.awaited.eq(chosen & ~response.answered)
        with m.If(wanted & ~response.answered):
            m.d.comb += commit.stall(reason)
        with m.If(chosen):
            self.deliver(m, commit, response.data)
        with m.If(response.failed):
            access_fault(self, m, commit)
        return response


class DirectData(DataPort):
    """Puts every load and store on the bus. With one-cycle memory it never stalls."""

    sees_every_lane = True

    def build(self, m: Module) -> None:
        commit, bus = self.core.commit, self.bus()
        response = self.access_at_commit(m, bus, commit[ACCESS].plain, "memory wait")
        m.d.comb += self.written_back.eq(1)
        if self.cleaning:
            m.d.comb += self.cleaning.done.eq(1)

        ahead = self.core.stage(Execute)
        if ahead.index + 1 != commit.index or self.is_checked:
            self.check_address(m, self.core.stage(MemoryAccess))
            return
        # An instruction that is moving into the commit stage can no longer be flushed. So its
        # request can go out a cycle ahead, and the answer is there when it arrives.
        self.check_address(m, ahead)
        sure = ahead.leaving & ahead[ACCESS].plain & ~ahead.outgoing(TRAPPED)
        with m.If(~commit.valid | ~commit[ACCESS].plain | response.sent):
            m.d.comb += bus.valid.eq(sure & ~ahead[OPERAND_2.pending])
            m.d.comb += self.request(bus, ahead)
        with m.If(commit.ready):
            m.d.sync += response.sent.eq(bus.valid & bus.ready)

    def conclude(self, m: Module) -> None:
        self.share(m, wiring.flipped(self.core.pins.data))
