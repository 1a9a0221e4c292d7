"""Lets devices reach RAM through the core's data cache."""

from contextlib import nullcontext
from typing import Any

from amaranth import Module
from amaranth.lib.wiring import In, Member

from coosca.bus import Bus
from coosca.bus.signature import copy_request
from coosca.core.brick import Brick
from coosca.core.fields import ACCESS
from coosca.core.memory.coherent_fetch import CoherentFetch
from coosca.core.memory.port import DataPort


class CoherentDma(Brick):
    """Devices' DMA goes through the data cache, so drivers need no cache maintenance.

    Its pin `bus` takes one request at a time, for an address in RAM. A SoC connects its devices
    there, and a core that is exported alone has it as a port. No request comes between the read
    and the write of an atomic instruction, and a write to a reserved word ends the reservation.
    """

    sees_every_lane = True
    one_per_core = True
    needs = (DataPort,)

    def declare_pins(self) -> dict[str, Member]:
        return {"bus": In(Bus(self.xlen))}

    def declare(self) -> None:
        self.memory: Any = self.core[DataPort].outside_bus()
        """The requests, as the data port gets them."""

    def build(self, m: Module) -> None:
        device, memory, commit = self.pins.bus, self.memory, self.core.commit
        fetch = self.core.find(CoherentFetch)
        m.d.sync += device.done.eq(0)

        # The cycles between two requests leave the cache idle for long enough to serve the core.
        with m.FSM():
            with m.State("idle"):
                m.d.comb += device.ready.eq(1)
                m.d.sync += [*copy_request(memory, device), memory.following.eq(0)]
                with m.If(device.valid):
                    m.next = "ask"
            with m.State("ask"):
                m.d.comb += memory.valid.eq(~(commit.valid & commit[ACCESS].atomic))
                with m.If(memory.valid & memory.ready):
                    m.next = "await the answer"
            with m.State("await the answer"), m.If(memory.done):
                m.d.sync += [device.read_data.eq(memory.read_data), device.error.eq(memory.error)]
                with m.If(memory.write):
                    m.next = "forget old code"
                with m.Else():
                    self._answer(m)
            with m.State("forget old code"):
                with fetch.forgetting(m, memory.address) if fetch else nullcontext():
                    self._answer(m)

    def _answer(self, m: Module) -> None:
        m.d.sync += self.pins.bus.done.eq(1)
        m.next = "idle"
