"""Several initiators share one target."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from coosca.bus.signature import Bus, copy_request


class Arbiter(wiring.Component):
    """Initiators take turns, and a burst is never broken.

    Up to `outstanding` requests may wait for their responses. For a request every cycle, make
    that one more than the target's latency.
    """

    def __init__(self, width: int, count: int, *, outstanding: int = 2) -> None:
        self.count = count
        self.outstanding = outstanding
        super().__init__(
            {
                "initiators": In(Bus(width)).array(count),
                "target": Out(Bus(width)),
                "grant": Out(range(max(count, 2))),  # whose request the target sees
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        target = self.target
        taken = target.valid & target.ready

        last = Signal.like(self.grant)
        in_burst = Signal()
        with m.If(taken):
            m.d.sync += [last.eq(self.grant), in_burst.eq(target.following != 0)]
        m.d.comb += self.grant.eq(last)
        with m.If(~in_burst):
            self._choose_next(m, last)

        # Responses come back in order, so a list of who asked is enough to route them.
        bits = len(self.grant)
        waiting = Signal(range(self.outstanding + 1))
        askers = Signal(self.outstanding * bits, reset_less=True)
        oldest = Cat(askers[:bits], askers).word_select(waiting, bits)
        has_room = waiting != self.outstanding
        m.d.sync += waiting.eq(waiting + taken - target.done)
        with m.If(taken):
            m.d.sync += askers.eq(Cat(self.grant, askers))

        for index, initiator in enumerate(self.initiators):
            # The first initiator is the default, which saves a level of multiplexers.
            with m.If((self.grant == index) | (index == 0)):
                m.d.comb += copy_request(target, initiator)
                m.d.comb += target.valid.eq(initiator.valid & has_room)
            m.d.comb += [
                initiator.ready.eq((self.grant == index) & target.ready & has_room),
                initiator.done.eq(target.done & (oldest == index)),
                initiator.read_data.eq(target.read_data),
                initiator.error.eq(target.error),
            ]
        return m

    def _choose_next(self, m: Module, last: Signal) -> None:
        for previous in range(self.count):
            with m.If(last == previous):
                # The last assignment wins, so the nearest initiator comes last.
                for distance in reversed(range(1, self.count)):
                    index = (previous + distance) % self.count
                    with m.If(self.initiators[index].valid):
                        m.d.comb += self.grant.eq(index)
