"""Lets later instructions pass a load that missed."""

from amaranth import Module, Signal

from coosca.core.brick import Brick
from coosca.core.decode.scoreboard import Scoreboard
from coosca.core.fields import ACCESS, ACCESS_LAYOUT, ADDRESS, HOSTED
from coosca.core.memory.access import from_lanes
from coosca.core.memory.non_blocking.cache import NonBlockingDataCache
from coosca.isa import base
from coosca.isa.extensions import at_width


class LateLoads(Brick):
    """An integer load that missed commits without its value, and waits in the scoreboard. It takes
    its word as the refill brings it. One load waits so at a time, and a second holds the pipeline.
    """

    sees_every_lane = True
    one_per_core = True
    needs = (NonBlockingDataCache, Scoreboard)
    helps = NonBlockingDataCache
    has_few_late_results = True

    def build(self, m: Module) -> None:
        cache, commit = self.core[NonBlockingDataCache], self.core.commit
        port, miss, arrival = self.core[Scoreboard].port(self), cache.miss, cache.mover.arrival
        is_load = self.holds(commit, *at_width(base.LOADS, self.xlen)) & ~commit[HOSTED]
        # Memory's word is out of date if a store to that line waits in the buffer.
        is_current = ~cache.buffered.slots.bit_select(miss.slot, 1)
        takes = miss.untouched & is_load & is_current & ~port.busy
        m.d.comb += [
            cache.taken_over.set(takes),
            port.starts.eq(takes & commit.leaving),
            self.count("late load").eq(port.starts),
        ]

        slot, word = Signal.like(miss.slot), Signal.like(miss.word)
        offset, access, waiting = Signal(3), Signal(ACCESS_LAYOUT), Signal()
        loaded = from_lanes(m, arrival.data, offset, access)
        m.d.comb += port.done.eq(~waiting)
        with m.If(port.starts):
            m.d.sync += [slot.eq(miss.slot), word.eq(miss.word), waiting.eq(1)]
            m.d.sync += [offset.eq(commit[ADDRESS]), access.eq(commit[ACCESS])]
        with m.If(waiting & arrival.valid & (arrival.slot == slot) & (arrival.word == word)):
            m.d.sync += [port.result.eq(loaded), waiting.eq(0)]
