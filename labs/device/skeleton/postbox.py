"""Your device. See handout.md."""

from amaranth import Module
from five_stage import design as five_stage

from coosca.system import Device, Register, SoC


class Postbox(Device):
    base = 0x1002_0000
    interrupt_source = 12

    data = Register(0x0, stored=False)
    count = Register(0x4, bits=3, stored=False)
    threshold = Register(0x8, bits=3)
    overflow = Register(0xC, bits=1, stored=False)

    def build(self, m: Module) -> None:
        pass  # TODO


def design() -> SoC:
    """For programs of your own: `coosca run mine.c --design postbox.py`."""
    return five_stage().with_devices(Postbox())
