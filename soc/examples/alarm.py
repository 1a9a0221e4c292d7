"""A device with an interrupt: `coosca run alarm --design alarm` runs sw/examples/alarm.c on it."""

from amaranth import Module
from five_stage import design as five_stage

from coosca.system import Device, Register, SoC


class Alarm(Device):
    """Counts cycles down, and interrupts on reaching zero."""

    base = 0x1001_0000
    interrupt_source = 11

    remaining = Register(0x0)
    ringing = Register(0x4, bits=1)  # write 0 to silence it

    def build(self, m: Module) -> None:
        remaining = self.remaining.value
        with m.If(remaining != 0):
            m.d.sync += remaining.eq(remaining - 1)
        with m.If(remaining == 1):
            m.d.sync += self.ringing.value.eq(1)
        m.d.comb += [self.interrupt.eq(self.ringing.value), self.busy.eq(remaining != 0)]


def design() -> SoC:
    return five_stage().with_devices(Alarm())
