"""The block device's registers, in the layout of virtio over MMIO (4.2.2)."""

from typing import TYPE_CHECKING, Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import Member

from coosca.core import CoherentDma
from coosca.system.device import Device
from coosca.system.devices.virtio.queue import LARGEST_QUEUE, Virtqueue
from coosca.system.devices.virtio.requests import BlockRequests, Storage
from coosca.system.register import Register

if TYPE_CHECKING:
    from coosca.system.soc import SoC

_BLOCK_DEVICE = 2
_FEATURES = 1 << 32 | 1 << 2  # VIRTIO_F_VERSION_1 and VIRTIO_BLK_F_SEG_MAX
_DRIVER_OK, _NEEDS_RESET = 2, 6  # bits of the status
_USED_BUFFER, _CHANGED = 0, 1  # bits of the interrupt status
_RINGS = ("descriptors", "available", "used")


def _word(text: str) -> int:
    return int.from_bytes(text.encode(), "little")


class VirtioBlock(Device):
    """A disk with the registers, the address and the interrupt of the first on QEMU's virt board.

    It moves the data by DMA. Its pins lead to what holds the sectors, which in a simulation is
    the image of `--disk`. While that has no sectors, drivers find an empty slot.
    """

    base = 0x1000_1000
    interrupt_source: int | None = 1
    uses_dma = True

    magic = Register(0x00, init=_word("virt"), stored=False)
    version = Register(0x04, init=2, stored=False)
    device_id = Register(0x08, stored=False)
    vendor_id = Register(0x0C, init=_word("QEMU"), stored=False)  # xv6 accepts no other.
    device_features = Register(0x10, stored=False)
    device_features_select = Register(0x14)
    queue_select = Register(0x30)
    queue_size_max = Register(0x34, stored=False)
    queue_size = Register(0x38, stored=False)
    queue_ready = Register(0x44, bits=1, stored=False)
    queue_notify = Register(0x50, stored=False)
    interrupt_status = Register(0x60, bits=2)  # Only a simulator writes it, to restore a state.
    interrupt_acknowledge = Register(0x64, bits=2, stored=False)
    status = Register(0x70, bits=8, stored=False)
    descriptors_low = Register(0x80, stored=False)
    descriptors_high = Register(0x84, stored=False)
    available_low = Register(0x90, stored=False)
    available_high = Register(0x94, stored=False)
    used_low = Register(0xA0, stored=False)
    used_high = Register(0xA4, stored=False)
    capacity = Register(0x100, bits=64, stored=False)
    most_segments = Register(0x10C, init=LARGEST_QUEUE - 2, stored=False)

    def declare_pins(self) -> dict[str, Member]:
        return dict(Storage(self.soc.core.xlen).members)

    def build(self, m: Module) -> None:
        width, abandoning, restart = self.soc.core.xlen, Signal(), Signal()
        queue, requests = Virtqueue(width), BlockRequests(width)
        m.submodules.queue = ResetInserter(restart)(queue)
        m.submodules.requests = ResetInserter(restart)(requests)
        wiring.connect(m, queue.chain, requests.chain)
        wiring.connect(m, requests.storage, wiring.flipped(self.pins))
        wiring.connect(m, queue.dma, wiring.flipped(self.dma))

        # Work is abandoned between two accesses, so that no answer comes late or is cut short.
        awaited = Signal()
        m.d.sync += awaited.eq(self.dma.valid & self.dma.ready | awaited & ~self.dma.done)
        with m.If(abandoning):
            m.d.comb += [self.dma.valid.eq(0), restart.eq(~awaited & ~requests.in_sector)]
            m.d.sync += abandoning.eq(~restart)
        with m.Elif(queue.broken):
            m.d.sync += [abandoning.eq(1), self.status.value[_NEEDS_RESET].eq(1)]

        self._describe_itself(m)
        self._raise_interrupts(m, queue, abandoning)
        settings = self._set_up_queue(m, queue, abandoning)
        with m.If(self.status.written & self.status.write_data.any()):
            needs_reset = self.status.value[_NEEDS_RESET] | queue.broken & ~abandoning
            m.d.sync += self.status.value.eq(self.status.write_data | needs_reset << _NEEDS_RESET)
        with m.Elif(self.status.written):
            own = (
                self.status,
                self.interrupt_status,
                self.queue_select,
                self.device_features_select,
            )
            m.d.sync += [each.eq(0) for each in (*settings, *(each.value for each in own))]
            m.d.sync += abandoning.eq(1)

    def _describe_itself(self, m: Module) -> None:
        half = self.device_features_select.value
        features = Mux(half == 0, _FEATURES & 0xFFFF_FFFF, Mux(half == 1, _FEATURES >> 32, 0))
        m.d.comb += [
            self.device_id.value.eq(Mux(self.pins.sectors.any(), _BLOCK_DEVICE, 0)),
            self.device_features.value.eq(features),
            self.capacity.value.eq(self.pins.sectors),
        ]

    def _raise_interrupts(self, m: Module, queue: Virtqueue, abandoning: Signal) -> None:
        causes, raised = self.interrupt_status.value, Signal(2)
        with m.If(~abandoning):
            m.d.comb += [
                raised[_USED_BUFFER].eq(queue.interrupt),
                raised[_CHANGED].eq(queue.broken),
            ]
        m.d.sync += causes.eq(causes & ~self.interrupt_acknowledge.write_data | raised)
        m.d.comb += self.interrupt.eq(causes.any())

    def _set_up_queue(self, m: Module, queue: Virtqueue, abandoning: Signal) -> list[Signal]:
        """Gives the signals that a reset clears."""
        ready, notified, registers = Signal(), Signal(), self.registers
        settings = [(self.queue_size, queue.size), (self.queue_ready, ready)]
        for name in _RINGS:
            ring = getattr(queue, name)
            settings += [
                (registers[f"{name}_low"], ring[:32]),
                (registers[f"{name}_high"], ring[32:]),
            ]
        with m.If(self.queue_select.value == 0):
            m.d.comb += [
                self.queue_size_max.value.eq(LARGEST_QUEUE),
                self.queue_ready.value.eq(ready),
            ]
            for register, setting in settings:
                with m.If(register.written):
                    m.d.sync += setting.eq(register.write_data)

        status = self.status.value
        running = Cat(ready, status[_DRIVER_OK], ~status[_NEEDS_RESET], ~abandoning).all()
        m.d.comb += queue.start.eq(notified & running)
        m.d.comb += self.busy.eq(queue.start | ~queue.idle | abandoning)
        with m.If(self.queue_notify.written & (self.queue_notify.write_data == 0)):
            m.d.sync += notified.eq(1)
        with m.Elif(queue.start & queue.idle):
            m.d.sync += notified.eq(0)
        return [notified, *(setting for _, setting in settings)]

    def tree_properties(self, soc: "SoC") -> dict[str, Any]:
        kind = "dma-coherent" if soc.core.find(CoherentDma) else "dma-noncoherent"
        return {"compatible": "virtio,mmio", kind: True}
