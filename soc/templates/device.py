"""A SoC with a device of your own. See its address: `coosca show --design FILE.py`.

In C, include <coosca.h>, then write `MY_PART_ADDEND = 5;` and read `MY_PART_TOTAL`.
"""

from amaranth import Module
from five_stage import design as five_stage

from coosca.system import Device, Register, SoC


class MyPart(Device):
    """To start with, it adds up the numbers that software writes to it."""

    base = 0x1002_0000
    # For an interrupt, set `interrupt_source = 12` here, and drive `self.interrupt` in `build`.

    addend = Register(0x0)
    total = Register(0x4)

    def build(self, m: Module) -> None:
        """The hardware, in Amaranth. The bus and the registers are already there."""
        with m.If(self.addend.written):
            m.d.sync += self.total.value.eq(self.total.value + self.addend.write_data)


def design() -> SoC:
    return five_stage().with_devices(MyPart())
