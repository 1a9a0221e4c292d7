"""The first instructions that the core runs, and the device tree."""

import struct
from copy import copy
from typing import TYPE_CHECKING, Any, Self

from amaranth import Module, Mux, Signal
from amaranth.lib.memory import Memory

from coosca.bus import Region
from coosca.bus.signature import lane_bits
from coosca.system.device import Device
from coosca.system.devices.ram import PAGE

if TYPE_CHECKING:
    from coosca.system.soc import SoC

_JUMP_TO_RAM = struct.pack(
    "<6I",
    0x0000_0597,  # auipc a1, 0
    0x0185_8593,  # addi  a1, a1, 24   the device tree follows this code
    0x0000_0513,  # li    a0, 0        the hart
    0x0010_0293,  # li    t0, 1
    0x01F2_9293,  # slli  t0, t0, 31   lui would extend the sign on RV64
    0x0002_8067,  # jr    t0
)


class BootRom(Device):
    """Holds `code`, and after it, at the next multiple of 8 bytes, the device tree."""

    name = "rom"
    base = 0x1000
    image = b""

    def __init__(self, code: bytes = _JUMP_TO_RAM) -> None:
        self.code = code

    def holding(self, device_tree: bytes) -> Self:
        """A copy with its contents, and the size that they need."""
        rom = copy(self)
        rom.image = _padded(self.code) + _padded(device_tree)
        rom.size = len(rom.image) + -len(rom.image) % PAGE
        return rom

    @property
    def region(self) -> Region:
        return Region(self.name, self.base, self.size, executable=True, writable=False)

    def tree_properties(self, soc: "SoC") -> dict[str, Any] | None:
        return None

    def serve(self, m: Module) -> None:
        bus, width = self.bus, self.soc.core.xlen
        words = [word for (word,) in struct.iter_unpack("<Q" if width == 64 else "<I", self.image)]
        m.submodules.contents = contents = Memory(shape=width, depth=len(words), init=words)
        port = contents.read_port()
        index = self.offset[lane_bits(width) :]
        filled = Signal()
        m.d.sync += [
            bus.done.eq(bus.valid),
            bus.error.eq(bus.write),
            filled.eq(index < len(words)),
        ]
        m.d.comb += [
            bus.ready.eq(1),
            port.addr.eq(index),
            port.en.eq(bus.valid),
            bus.read_data.eq(Mux(filled, port.data, 0)),
        ]


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)
