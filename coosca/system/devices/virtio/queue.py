"""A split virtqueue (2.7): the rings in RAM through which a driver hands buffers to a device."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, ValueLike
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from coosca.bus import ADDRESS_BITS, Bus, exchange
from coosca.bus.signature import lane_bits
from coosca.core.memory.access import request

LARGEST_QUEUE = 256
_DESCRIPTOR = data.StructLayout(
    {
        "address": 32,
        "high_address": 32,
        "length": 32,
        "has_next": 1,
        "write": 1,
        "indirect": 1,
        "other_flags": 13,
        "next": 16,
    }
)
_BYTE, _HALFWORD, _WORD = 0, 1, 2


class Chain(wiring.Signature):
    """One request, as the queue offers it: `readable` bytes, followed by `writable` ones. The
    driver may cut those into buffers anywhere (2.7.4), and the user of this does not see where."""

    def __init__(self, width: int) -> None:
        super().__init__(
            {
                "valid": Out(1),
                "readable": Out(32),
                "writable": Out(32),
                # Hold `move` until `moved`, to read or write the next byte. With `word_will_do`,
                # a whole word may move. A byte lies in the low bits of the data.
                "move": In(1),
                "write": In(1),
                "word_will_do": In(1),
                "write_data": In(width),
                "moved": Out(1),
                "moved_word": Out(1),
                "read_data": Out(width),
                # Hold `finish` until `finished`. It puts `status` in the last writable byte, and
                # gives the buffers back.
                "finish": In(1),
                "status": In(8),
                "finished": Out(1),
            }
        )


class Virtqueue(wiring.Component):
    """Serves requests in order, from `start` until there are none left. If the driver has broken
    a rule, it raises `broken` and waits to be reset.

    It reads a chain twice: first to measure and check it, and then to move its bytes.
    """

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(
            {
                "size": In(32),
                "descriptors": In(64),
                "available": In(64),
                "used": In(64),
                "start": In(1),
                "idle": Out(1),
                "interrupt": Out(1),  # a pulse
                "broken": Out(1),
                "dma": Out(Bus(width)),
                "chain": Out(Chain(width)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        self._index = Signal(16, name="index")  # of the request, in both rings
        self._head = Signal(16, name="head")
        self._descriptor = Signal(_DESCRIPTOR, name="descriptor")
        self._count = Signal(range(LARGEST_QUEUE + 1), name="count")  # of descriptors read so far
        self._last_byte = Signal(ADDRESS_BITS, name="last_byte")
        self._written = Signal(32, name="written")
        self._slot = (self._index & (self.size - 1))[: (LARGEST_QUEUE - 1).bit_length()]
        with m.FSM():
            self._take_request(m)
            self._read_descriptors(m)
            self._move_bytes(m)
            self._give_back(m)
            with m.State("broken"):
                m.d.comb += self.broken.eq(1)
        return m

    def _take_request(self, m: Module) -> None:
        chain = self.chain
        with m.State("idle"):
            m.d.comb += self.idle.eq(1)
            with m.If(self.start & self._is_well_placed()):
                m.next = "read used index"
            with m.Elif(self.start):
                m.next = "broken"
        # Each request is finished before the next is taken, so the used ring tells which is next.
        with m.State("read used index"), self._access(m, self.used + 2, _HALFWORD) as index:
            m.d.sync += self._index.eq(index)
            m.next = "read available index"
        with m.State("read available index"):
            with self._access(m, self.available + 2, _HALFWORD) as index:
                with m.If(index == self._index):
                    m.next = "idle"
                with m.Elif((index - self._index)[:16] > self.size):
                    m.next = "broken"
                with m.Else():
                    m.next = "read head"
        with m.State("read head"):
            with self._access(m, self.available + 4 + 2 * self._slot, _HALFWORD) as head:
                m.d.sync += [self._head.eq(head), *self._rewind(head)]
                m.d.sync += [chain.readable.eq(0), chain.writable.eq(0), self._written.eq(1)]
                m.next = "follow"

    def _read_descriptors(self, m: Module) -> None:
        chain, descriptor = self.chain, self._descriptor
        number, part = Signal.like(self._slot), Signal(2)
        with m.State("follow"):
            m.d.sync += [number.eq(descriptor.next), self._count.eq(self._count + 1)]
            m.next = "read descriptor"
            # A chain that is longer than the table has a loop.
            with m.If(~descriptor.has_next | (descriptor.next >= self.size)):
                m.next = "broken"
            with m.If(self._count == self.size):
                m.next = "broken"
        with m.State("read descriptor"):
            with self._access(m, self.descriptors + 4 * Cat(part, number), _WORD) as word:
                m.d.sync += [
                    descriptor.eq(Cat(descriptor.as_value()[32:], word)),
                    part.eq(part + 1),
                ]
                with m.If(part.all()):
                    m.next = "examine"
        with m.State("examine"):
            total = Mux(descriptor.write, chain.writable, chain.readable) + descriptor.length
            with m.If(descriptor.high_address.any() | descriptor.indirect):
                m.next = "broken"
            with m.Elif(chain.valid):
                m.next = "serve"
            with m.Elif(total[-1] | ~descriptor.write & chain.writable.any()):
                m.next = "broken"
            with m.Else():
                self._measure(m, total)
        with m.State("offer"):
            m.d.sync += [chain.valid.eq(chain.writable.any()), *self._rewind(self._head)]
            m.next = "serve"
            with m.If(~chain.writable.any()):
                m.next = "broken"

    def _measure(self, m: Module, total: Value) -> None:
        chain, descriptor = self.chain, self._descriptor
        with m.If(~descriptor.write):
            m.d.sync += chain.readable.eq(total)
        with m.Elif(descriptor.length.any()):
            m.d.sync += chain.writable.eq(total)
            m.d.sync += self._last_byte.eq(descriptor.address + descriptor.length - 1)
        m.next = "offer"
        with m.If(descriptor.has_next):
            m.next = "follow"

    def _move_bytes(self, m: Module) -> None:
        chain, descriptor, lanes = self.chain, self._descriptor, lane_bits(self.width)
        with m.State("serve"):
            fits = ~descriptor.address[:lanes].any() & descriptor.length[lanes:].any()
            m.d.sync += chain.moved_word.eq(chain.word_will_do & fits)
            with m.If(chain.finish):
                m.next = "write status"
            with m.Elif(chain.move & ~descriptor.length.any()):
                m.next = "follow"
            with m.Elif(chain.move & (chain.write != descriptor.write)):
                m.next = "broken"
            with m.Elif(chain.move):
                m.next = "move"
        with m.State("move"):
            size, step = Mux(chain.moved_word, lanes, 0), Mux(chain.moved_word, 1 << lanes, 1)
            m.d.comb += request(self.dma, descriptor.address, size, chain.write, chain.write_data)
            byte = self.dma.read_data.word_select(descriptor.address[:lanes], 8)
            m.d.comb += chain.read_data.eq(Cat(byte, self.dma.read_data[8:]))
            with self._exchange(m):
                m.d.comb += chain.moved.eq(1)
                m.d.sync += [
                    descriptor.address.eq(descriptor.address + step),
                    descriptor.length.eq(descriptor.length - step),
                    self._written.eq(self._written + Mux(chain.write, step, 0)),
                ]
                m.next = "serve"

    def _give_back(self, m: Module) -> None:
        element = self.used + 4 + 8 * self._slot
        with m.State("write status"), self._access(m, self._last_byte, _BYTE, self.chain.status):
            m.d.comb += self.chain.finished.eq(1)
            m.d.sync += self.chain.valid.eq(0)
            m.next = "write used head"
        with m.State("write used head"), self._access(m, element, _WORD, self._head):
            m.next = "write used length"
        with m.State("write used length"), self._access(m, element + 4, _WORD, self._written):
            m.d.sync += self._index.eq(self._index + 1)
            m.next = "write used index"
        with m.State("write used index"), self._access(m, self.used + 2, _HALFWORD, self._index):
            m.next = "read flags"
        with m.State("read flags"), self._access(m, self.available, _HALFWORD) as flags:
            m.d.comb += self.interrupt.eq(~flags[0])  # The driver sets that bit when it polls.
            m.next = "read available index"

    def _is_well_placed(self) -> Value:
        size_is_legal = self.size.matches(*(1 << n for n in range(LARGEST_QUEUE.bit_length())))
        rings = (self.descriptors, 4), (self.available, 1), (self.used, 2)
        stray_bits = Cat(Cat(ring[:low], ring[ADDRESS_BITS:]) for ring, low in rings)
        return size_is_legal & ~stray_bits.any()

    def _rewind(self, head: Value) -> list[Any]:
        """Statements that leave an empty descriptor in hand, which leads to `head`."""
        descriptor = self._descriptor
        emptied = [descriptor.length.eq(0), self._count.eq(0)]
        return [*emptied, descriptor.has_next.eq(1), descriptor.next.eq(head)]

    @contextmanager
    def _access(
        self, m: Module, address: Value, size: int, value: ValueLike | None = None
    ) -> Iterator[Value]:
        """Reads `1 << size` bytes, or writes `value` there. The block is active when it is done."""
        address, word = address[:ADDRESS_BITS], Signal(self.width)
        m.d.comb += word.eq(0 if value is None else value)
        m.d.comb += request(self.dma, address, size, value is not None, word)
        with self._exchange(m):
            yield self.dma.read_data.word_select(address[size : lane_bits(self.width)], 8 << size)

    @contextmanager
    def _exchange(self, m: Module) -> Iterator[None]:
        with exchange(m, self.dma):
            with m.If(self.dma.error):
                m.next = "broken"
            with m.Else():
                yield
