"""A device's registers, and the hardware that puts them on the bus."""

from collections.abc import Iterable
from copy import copy
from typing import Any, Self

from amaranth import Cat, Module, Mux, Signal, Value

from coosca.bus.signature import lane_bits
from coosca.errors import DesignError


class Register:
    """A register at `offset` bytes from its device's base.

    It takes `size` bytes (4, or 8 if it has more than 32 `bits`), and bits that it lacks read as
    zero. A write from software goes into `value`, and wins over the device's own in that cycle.
    With `stored=False` it does not: the device alone drives `value`, and acts on `written`.
    """

    value: Signal
    """What software reads."""
    read: Signal
    """High in the cycle when software reads it."""
    written: Signal
    """High in the cycle when software writes it."""
    write_data: Signal
    """What is being written, with zeros in the bytes that are not."""

    def __init__(
        self,
        offset: int,
        *,
        bits: int = 32,
        size: int | None = None,
        init: int = 0,
        stored: bool = True,
    ) -> None:
        self.offset, self.bits, self.init, self.stored = offset, bits, init, stored
        self.size = size or (8 if bits > 32 else 4)
        if self.size not in (1, 2, 4, 8) or not 0 < bits <= 8 * self.size:
            raise DesignError(
                f"A register cannot hold {bits} bits in {self.size} bytes. "
                "Give it 1 to 64 bits, in 1, 2, 4 or 8 bytes."
            )
        if offset < 0 or offset % self.size:
            raise DesignError(
                f"A register of {self.size} bytes cannot be at offset {offset:#x}. "
                f"Put it at a multiple of {self.size}."
            )

    def with_signals(self, name: str) -> Self:
        """A copy for one circuit to use."""
        live = copy(self)
        live.value = Signal(self.bits, name=name, init=self.init)
        live.read = Signal(name=f"{name}_read")
        live.written = Signal(name=f"{name}_written")
        live.write_data = Signal(self.bits, name=f"{name}_write_data")
        return live


def serve_registers(m: Module, bus: Any, offset: Value, registers: Iterable[Register]) -> None:
    """Answer each request that `bus` takes in the next cycle. Gaps read as zero."""
    lanes = len(bus.mask)
    word = offset[lane_bits(len(bus.write_data)) :]
    taken = bus.valid & bus.ready
    m.d.sync += bus.done.eq(taken)

    with m.If(taken):
        m.d.sync += bus.read_data.eq(0)
        for register in registers:
            # A 64-bit register on a 32-bit bus comes in two parts.
            for first in range(0, register.size, lanes):
                index, lane = divmod(register.offset + first, lanes)
                part = slice(8 * first, 8 * (first + lanes))
                mask = bus.mask[lane : lane + register.size]
                with m.If((word == index) & mask.any()):
                    value = register.value[part]
                    m.d.sync += bus.read_data[8 * lane : 8 * lane + len(value)].eq(value)
                    m.d.comb += [register.read.eq(~bus.write), register.written.eq(bus.write)]
                    with m.If(bus.write):
                        _write(m, register, part, mask, bus.write_data[8 * lane :])


def _write(m: Module, register: Register, part: slice, mask: Value, data: Value) -> None:
    masked = Cat(Mux(enable, data.word_select(byte, 8), 0) for byte, enable in enumerate(mask))
    m.d.comb += register.write_data[part].eq(masked)
    if register.stored:
        value = register.value[part]
        for byte, low in enumerate(range(0, len(value), 8)):
            with m.If(mask[byte]):
                m.d.sync += value[low : low + 8].eq(data[low : low + 8])
