"""The bridge from the bus to AXI4 (Arm IHI 0022)."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from coosca.bus.signature import ADDRESS_BITS, Bus

_INCREMENTING = 0b01
_MODIFIABLE_AND_BUFFERABLE = 0b0011
_MOST_WAITING = 63


class Axi4(wiring.Signature):
    """An AXI4 port of `width` data bits, as the manager sees it, with the standard's names."""

    def __init__(self, width: int) -> None:
        address = {
            "valid": Out(1),
            "ready": In(1),
            "id": Out(1),
            "addr": Out(ADDRESS_BITS),
            "len": Out(8),
            "size": Out(3),
            "burst": Out(2, init=_INCREMENTING),
            "lock": Out(1),
            "cache": Out(4),
            "prot": Out(3),
        }
        response = {"valid": In(1), "ready": Out(1), "id": In(1), "resp": In(2)}
        channels = {
            "aw": address,
            "w": {
                "valid": Out(1),
                "ready": In(1),
                "data": Out(width),
                "strb": Out(width // 8),
                "last": Out(1),
            },
            "b": response,
            "ar": address,
            "r": {**response, "data": In(width), "last": In(1)},
        }
        super().__init__(
            {
                channel + name: member
                for channel, members in channels.items()
                for name, member in members.items()
            }
        )


class Axi4Bridge(wiring.Component):
    """A promised run of requests becomes one burst. No output of `axi` depends on an input.

    Reads overlap one another. AXI does not order reads against writes, so a write waits for
    earlier reads, and everything waits for a write's response. Only the last request of a write
    burst can get an error.
    """

    def __init__(self, width: int) -> None:
        super().__init__({"bus": In(Bus(width)), "axi": Out(Axi4(width)), "idle": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bus, axi = self.bus, self.axi
        taken = bus.valid & bus.ready
        in_burst = Signal()
        reads_waiting = Signal(range(_MOST_WAITING + 1))
        with m.If(taken):
            m.d.sync += in_burst.eq(bus.following != 0)

        for valid, ready in (
            (axi.arvalid, axi.arready),
            (axi.awvalid, axi.awready),
            (axi.wvalid, axi.wready),
            (axi.bready, axi.bvalid),
        ):
            with m.If(ready):
                m.d.sync += valid.eq(0)

        may_read = (reads_waiting != _MOST_WAITING) & (in_burst | ~axi.arvalid)
        may_write = (reads_waiting == 0) & (~axi.wvalid | axi.wready)
        m.d.comb += bus.ready.eq(~axi.bready & Mux(bus.write, may_write, may_read))
        m.d.comb += self.idle.eq(~in_burst & ~axi.bready & (reads_waiting == 0))

        with m.If(taken & ~in_burst):
            with m.If(bus.write):
                self._start_burst(m, "aw")
            with m.Else():
                self._start_burst(m, "ar")
        with m.If(taken & bus.write):
            last = bus.following == 0
            m.d.sync += [
                axi.wvalid.eq(1),
                axi.wdata.eq(bus.write_data),
                axi.wstrb.eq(bus.mask),
                axi.wlast.eq(last),
                axi.bready.eq(last),
            ]

        # A beat stays with the subordinate until its request has been made.
        read_arrives, write_ends = axi.rvalid & axi.rready, axi.bvalid & axi.bready
        m.d.comb += axi.rready.eq(reads_waiting != 0)
        m.d.sync += [
            reads_waiting.eq(reads_waiting + (taken & ~bus.write) - read_arrives),
            bus.done.eq(read_arrives | write_ends | (taken & bus.write & (bus.following != 0))),
            bus.error.eq((read_arrives & axi.rresp[1]) | (write_ends & axi.bresp[1])),
        ]
        with m.If(read_arrives):
            m.d.sync += bus.read_data.eq(axi.rdata)
        return m

    def _start_burst(self, m: Module, channel: str) -> None:
        bus = self.bus
        values = {
            "valid": 1,
            "addr": bus.address,
            "len": bus.following,
            "size": bus.size,
            # A single access may be for a device, which must see it just as it is.
            "cache": Mux(bus.following != 0, _MODIFIABLE_AND_BUFFERABLE, 0),
        }
        for name, value in values.items():
            m.d.sync += getattr(self.axi, channel + name).eq(value)
