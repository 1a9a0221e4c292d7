"""A 16550 UART, as far as Linux's 8250 driver and OpenSBI use one."""

from typing import TYPE_CHECKING, Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Member, Out

from coosca.system.device import Device
from coosca.system.register import Register

if TYPE_CHECKING:
    from coosca.system.soc import SoC

BAUD = 115_200
FEWEST_CYCLES_PER_BIT = 8
_NO_INTERRUPT, _TRANSMITTER_EMPTY, _DATA_RECEIVED = 0b0001, 0b0010, 0b0100
_CARRIER_AND_CLEAR_TO_SEND = 0xB0


class Uart(Device):
    """Ends in two byte streams. A received byte waits in its stream until software reads it.

    The device tree gives 16 times the real clock, which makes the divisor the cycles in a bit.
    That reaches baud rates that a true 16550 cannot with a slow clock.
    """

    base = 0x1000_0000
    size = 0x100
    interrupt_source: int | None = 10

    data = Register(0, bits=8, size=1, stored=False)
    ier = Register(1, bits=8, size=1, stored=False)
    iir = Register(2, bits=8, size=1, stored=False)  # FCR when written
    lcr = Register(3, bits=8, size=1)
    mcr = Register(4, bits=5, size=1)
    lsr = Register(5, bits=8, size=1, stored=False)
    msr = Register(6, bits=8, size=1, stored=False, init=_CARRIER_AND_CLEAR_TO_SEND)
    scratch = Register(7, bits=8, size=1)

    def declare_pins(self) -> dict[str, Member]:
        return {
            "tx": Out(stream.Signature(8)),
            "rx": In(stream.Signature(8)),
            "sending": In(1),  # a serialiser is still shifting a byte out
            "ring": In(1),  # MSR's ring indicator
            "cycles_per_bit": Out(16, init=round(self.soc.clock_hz / BAUD)),
            "listening": Out(1),
        }

    def build(self, m: Module) -> None:
        pins = self.pins
        m.submodules.queue = queue = SyncFIFOBuffered(width=8, depth=16)
        wiring.connect(m, queue.r_stream, wiring.flipped(pins.tx))
        empty = queue.level == 0
        m.d.comb += [
            queue.w_data.eq(self.data.write_data),
            self.wait.eq(~queue.w_rdy),  # so a program that never polls loses nothing
            self.busy.eq(~empty),
            self.msr.value[6].eq(pins.ring),
            self.lsr.value[0].eq(pins.rx.valid),
            self.lsr.value[5:7].eq(Cat(empty, empty & ~pins.sending)),
        ]

        # LCR's top bit swaps the first two registers for the divisor's bytes.
        enabled = Signal(4)
        divisor = Signal(16)
        with m.If(self.lcr.value[7]):
            for register, byte in ((self.data, divisor[:8]), (self.ier, divisor[8:])):
                m.d.comb += register.value.eq(byte)
                with m.If(register.written):
                    m.d.sync += byte.eq(register.write_data)
        with m.Else():
            m.d.comb += [
                self.data.value.eq(Mux(pins.rx.valid, pins.rx.payload, 0)),
                pins.rx.ready.eq(self.data.read),
                queue.w_en.eq(self.data.written),
                self.ier.value.eq(enabled),
            ]
            with m.If(self.ier.written):
                m.d.sync += enabled.eq(self.ier.write_data)

        # Programs written for QEMU set a tiny divisor, which no wire could follow.
        usual = pins.cycles_per_bit.init
        m.d.sync += pins.cycles_per_bit.eq(Mux(divisor < FEWEST_CYCLES_PER_BIT, usual, divisor))
        self._raise_interrupts(m, enabled, empty, queue.w_en)

    def _raise_interrupts(self, m: Module, enabled: Signal, empty: Any, filled: Signal) -> None:
        cause = Signal(4, init=_NO_INTERRUPT)
        empty_was_reported = Signal()
        with m.If(enabled[0] & self.pins.rx.valid):
            m.d.comb += cause.eq(_DATA_RECEIVED)
        with m.Elif(enabled[1] & empty & ~empty_was_reported):
            m.d.comb += cause.eq(_TRANSMITTER_EMPTY)
            with m.If(self.iir.read):
                m.d.sync += empty_was_reported.eq(1)
        with m.If(filled | ~enabled[1]):
            m.d.sync += empty_was_reported.eq(0)

        fifos_on = Signal()
        with m.If(self.iir.written):
            m.d.sync += fifos_on.eq(self.iir.write_data[0])
        m.d.comb += [
            self.iir.value.eq(cause | Mux(fifos_on, 0xC0, 0)),
            self.interrupt.eq(cause != _NO_INTERRUPT),
            self.pins.listening.eq(enabled[0]),
        ]

    def tree_properties(self, soc: "SoC") -> dict[str, Any]:
        return {
            "compatible": "ns16550a",
            "clock-frequency": 16 * soc.clock_hz,
            "current-speed": BAUD,
        }
