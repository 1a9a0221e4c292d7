"""The bridge from the bus to Wishbone (revision B4: classic cycles, with registered feedback)."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from coosca.bus.signature import ADDRESS_BITS, Bus, lane_bits

_CLASSIC, _INCREMENTING, _END_OF_BURST = 0b000, 0b010, 0b111


class Wishbone(wiring.Signature):
    """A Wishbone port of `width` data bits, as the master sees it. `adr` counts whole words."""

    def __init__(self, width: int) -> None:
        super().__init__(
            {
                "cyc": Out(1),
                "stb": Out(1),
                "we": Out(1),
                "adr": Out(ADDRESS_BITS - lane_bits(width)),
                "sel": Out(width // 8),
                "dat_w": Out(width),
                "cti": Out(3),
                "bte": Out(2),
                "dat_r": In(width),
                "ack": In(1),
                "err": In(1),
            }
        )


class WishboneBridge(wiring.Component):
    """A promised run of requests becomes one burst. Every output of `wishbone` is a register.

    `cyc` falls after each burst or single access, because an arbiter turns to another master
    only then.
    """

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__({"bus": In(Bus(width)), "wishbone": Out(Wishbone(width))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bus, port = self.bus, self.wishbone
        in_burst, answered = Signal(), Signal()
        m.d.comb += [
            answered.eq(port.stb & (port.ack | port.err)),
            bus.ready.eq(~port.stb | answered & in_burst),
        ]

        m.d.sync += [bus.done.eq(answered), bus.error.eq(port.stb & port.err)]
        with m.If(answered):
            m.d.sync += [port.stb.eq(0), port.cyc.eq(in_burst)]
            with m.If(~port.we & ~port.err):
                m.d.sync += bus.read_data.eq(port.dat_r)

        with m.If(bus.valid & bus.ready):
            goes_on = bus.following != 0
            m.d.sync += [
                in_burst.eq(goes_on),
                port.cyc.eq(1),
                port.stb.eq(1),
                port.we.eq(bus.write),
                port.adr.eq(bus.address[lane_bits(self.width) :]),
                port.sel.eq(bus.mask),
                port.dat_w.eq(bus.write_data),
                port.cti.eq(Mux(goes_on, _INCREMENTING, Mux(in_burst, _END_OF_BURST, _CLASSIC))),
            ]
        return m
