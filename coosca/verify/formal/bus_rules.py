"""The rules of `coosca.bus.signature`, claimed of one end of a bus and assumed of the other."""

from collections.abc import Callable
from typing import Any

from amaranth import Cat, Mux, Signal, Value
from amaranth.utils import exact_log2

from coosca.bus.signature import REQUEST
from coosca.verify.formal.bench import Bench

_PAGE_BITS = 12
MOST_WAITING = 3
"""How many requests the solver's own end of a bus lets wait for their responses."""


class Watched:
    """A bus, and how many of its requests are `waiting` for a response.

    A bus that `straddles` fetches four bytes at any even address.
    """

    def __init__(self, bench: Bench, name: str, bus: Any, *, straddles: bool = False) -> None:
        self.bench, self.name, self.bus, self.straddles = bench, name, bus, straddles
        self.taken = bus.valid & bus.ready
        self.waiting = Signal(range(MOST_WAITING + 1), name=f"{name}_waiting")
        self.has_room = self.waiting != MOST_WAITING
        self.promised = Signal.like(bus.following, name=f"{name}_promised")
        bench.m.d.sync += self.waiting.eq(self.waiting + self.taken - bus.done)

    def play_target(self) -> None:
        """Has the solver answer in any way that the rules allow."""
        bench, bus = self.bench, self.bus
        # As `ready` depends on `valid` here, a `valid` that depends on `ready` makes a loop.
        ready = Mux(bus.valid, self._free("ready"), self._free("ready_unasked"))
        bench.m.d.comb += [
            bus.ready.eq(ready & self.has_room),
            bus.done.eq(self._free("done") & (self.waiting != 0)),
            bus.error.eq(self._free("error")),
            bus.read_data.eq(self._free("read_data", len(bus.read_data))),
        ]

    def prove_initiator(self) -> None:
        self.play_target()
        self.request_rules(self.bench.claim)

    def prove_target(self) -> None:
        """The solver plays the initiator."""
        bench, bus = self.bench, self.bus
        # Likewise, a response that depends on this cycle's request makes a loop.
        answered = Cat(bus.done, bus.error, bus.read_data).any()
        valid = Mux(answered, self._free("valid"), self._free("valid_unanswered"))
        bench.m.d.comb += bus.valid.eq(valid & self.has_room)
        for name in REQUEST:
            member = getattr(bus, name)
            bench.m.d.comb += member.eq(self._free(name, len(member)))
        self.request_rules(bench.assume)
        bench.claim(
            f"{self.name}: each response answers a request of an earlier cycle",
            self.waiting != 0,
            when=bus.done,
        )

    def oldest(self, mark: Value) -> Value:
        """What the one-bit `mark` was when the oldest waiting request was taken."""
        marks = Signal(MOST_WAITING, name=f"{self.name}_marks")
        with self.bench.m.If(self.taken):
            self.bench.m.d.sync += marks.eq(Cat(mark, marks))
        return Cat(0, marks).bit_select(self.waiting, 1)

    def request_rules(self, state: Callable[..., None]) -> None:
        """Calls `state`, which is like `Bench.claim`, with each rule that an initiator keeps."""
        bus, m = self.bus, self.bench.m
        lanes = exact_log2(len(bus.mask))
        offset, word = bus.address[:lanes], bus.address[lanes:_PAGE_BITS]

        def rule(text: str, holds: Any, when: Any = 1) -> None:
            state(f"{self.name}: {text}", holds, when=bus.valid & when)

        if self.straddles:
            rule("a fetch is of four bytes at an even address", (bus.size == 2) & ~offset[0])
            rule("a fetch only reads, and promises nothing", ~bus.write & (bus.following == 0))
            return
        rule("the size fits the bus", bus.size <= lanes)
        for size in range(lanes + 1):
            mask = (1 << (1 << size)) - 1 << offset
            rule("the address is a multiple of the size", offset[:size] == 0, bus.size == size)
            rule("the mask marks the bytes accessed", bus.mask == mask, bus.size == size)

        address, write = Signal.like(bus.address), Signal()
        with m.If(self.taken):
            m.d.sync += [self.promised.eq(bus.following), address.eq(bus.address)]
            m.d.sync += write.eq(bus.write)
        in_burst = self.promised != 0
        rule("a burst is of whole words", bus.size == lanes, in_burst | (bus.following != 0))
        rule("a burst stays within 4 KiB", word + bus.following < 1 << len(word))
        kept = (
            (bus.following == self.promised - 1)
            & (bus.write == write)
            & (word == address[lanes:_PAGE_BITS] + 1)
            & (bus.address[_PAGE_BITS:] == address[_PAGE_BITS:])
        )
        rule("a burst goes on as promised", kept, in_burst)

    def _free(self, name: str, width: int = 1) -> Signal:
        return self.bench.free(f"{self.name} {name}", width)
