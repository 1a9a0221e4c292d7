"""What a block device does with a request (5.2.6), and the port to its storage."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from coosca.bus.signature import lane_bits
from coosca.system.devices.virtio.queue import Chain

SECTOR = 512
_HEADER = data.StructLayout({"kind": 32, "reserved": 32, "sector": 64})
_HEADER_BYTES = _HEADER.size // 8
_READ, _WRITE, _FLUSH = 0, 1, 4
_OK, _IO_ERROR, _UNSUPPORTED = 0, 1, 2


class Storage(wiring.Signature):
    """What holds a disk's bytes, as the device sees it. docs/virt.md gives the rules."""

    def __init__(self, width: int) -> None:
        super().__init__(
            {
                "sectors": In(32),
                "valid": Out(1),
                "ready": In(1),
                "write": Out(1),
                "sector": Out(32),
                "word": Out(range(8 * SECTOR // width)),
                "write_data": Out(width),
                "done": In(1),
                "read_data": In(width),
                "error": In(1),
            }
        )


class BlockRequests(wiring.Component):
    """Each sector passes through a buffer, so the storage sees only whole ones, with no pause.
    `in_sector` is high while it must not be reset."""

    def __init__(self, width: int) -> None:
        self.width = width
        members = {"chain": In(Chain(width)), "storage": Out(Storage(width)), "in_sector": Out(1)}
        super().__init__(members)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.buffer = buffer = Memory(
            shape=self.width, depth=8 * SECTOR // self.width, init=[]
        )
        self._read, self._write = buffer.read_port(), buffer.write_port(granularity=8)
        self._position = Signal(range(SECTOR), name="position")
        self._sectors_left = Signal(32 - (SECTOR - 1).bit_length(), name="sectors_left")
        with m.FSM():
            self._read_header(m)
            with m.State("next sector"):
                m.d.sync += self._sectors_left.eq(self._sectors_left - 1)
                with m.If(self._sectors_left == 0):
                    m.next = "finish"
                with m.Elif(self.storage.write):
                    m.next = "copy"
                with m.Else():
                    m.next = "use storage"
            with m.State("copy"):
                self._copy(m)
            with m.State("read first word"):
                m.next = "use storage"
            with m.State("use storage"):
                self._use_storage(m)
            with m.State("finish"):
                m.d.comb += self.chain.finish.eq(1)
                with m.If(self.chain.finished):
                    m.next = "read header"
        return m

    def _read_header(self, m: Module) -> None:
        chain, storage, position = self.chain, self.storage, self._position
        header = Signal(_HEADER)
        with m.State("read header"):
            m.d.comb += chain.move.eq(chain.valid)
            with m.If(chain.moved):
                m.d.sync += header.eq(Cat(header.as_value()[8:], chain.read_data[:8]))
                m.d.sync += position.eq(position + 1)
                with m.If(position == _HEADER_BYTES - 1):
                    m.next = "measure"

        stray_bytes = Signal()
        with m.State("measure"):
            writes = header.kind == _WRITE
            given, wanted = (chain.readable - _HEADER_BYTES)[:32], (chain.writable - 1)[:32]
            length, other_way = Mux(writes, given, wanted), Mux(writes, wanted, given)
            m.d.sync += [
                position.eq(0),
                storage.write.eq(writes),
                storage.sector.eq(header.sector),
                self._sectors_left.eq(length[len(position) :]),
                stray_bytes.eq(length[: len(position)].any() | other_way.any()),
            ]
            m.next = "check"
        with m.State("check"):
            beyond = header.sector[32:].any() | (
                storage.sector + self._sectors_left > storage.sectors
            )
            m.d.sync += chain.status.eq(_OK)
            m.next = "finish"
            with m.If(header.kind.matches(_READ, _WRITE)):
                with m.If(stray_bytes | beyond):
                    m.d.sync += chain.status.eq(_IO_ERROR)
                with m.Else():
                    m.next = "next sector"
            with m.Elif(header.kind != _FLUSH):  # Nothing is ever held back, so that is done.
                m.d.sync += chain.status.eq(_UNSUPPORTED)

    def _copy(self, m: Module) -> None:
        """Moves a sector between the buffer and RAM."""
        chain, position, lanes = self.chain, self._position, lane_bits(self.width)
        lane, from_ram = position[:lanes], self.storage.write
        byte = chain.read_data[:8].replicate(1 << lanes)
        m.d.comb += [
            chain.move.eq(1),
            chain.write.eq(~from_ram),
            chain.word_will_do.eq(lane == 0),
            self._read.addr.eq(position[lanes:]),
            chain.write_data.eq(Cat(self._read.data.word_select(lane, 8), self._read.data[8:])),
            self._write.addr.eq(position[lanes:]),
            self._write.data.eq(Mux(chain.moved_word, chain.read_data, byte)),
        ]
        with m.If(chain.moved):
            following = position + Mux(chain.moved_word, 1 << lanes, 1)
            m.d.sync += position.eq(following)
            with m.If(from_ram):
                m.d.comb += self._write.en.eq(Mux(chain.moved_word, -1, 1 << lane))
            with m.If(following[-1] & from_ram):
                m.next = "read first word"
            with m.Elif(following[-1]):
                self._leave_sector(m)

    def _use_storage(self, m: Module) -> None:
        """Moves a sector between the buffer and the storage."""
        storage, all_asked, failed = self.storage, Signal(), Signal()
        answered, taken = Signal.like(storage.word), storage.valid & storage.ready
        m.d.comb += [
            self.in_sector.eq(1),
            storage.valid.eq(~all_asked),
            self._read.addr.eq(storage.word + taken),
            storage.write_data.eq(self._read.data),
            self._write.addr.eq(answered),
            self._write.data.eq(storage.read_data),
            self._write.en.eq(Mux(storage.done & ~storage.write, -1, 0)),
        ]
        with m.If(taken):
            m.d.sync += Cat(storage.word, all_asked).eq(storage.word + 1)
        with m.If(storage.done):
            m.d.sync += [answered.eq(answered + 1), failed.eq(failed | storage.error)]
        with m.If(storage.done & answered.all()):
            m.d.sync += [all_asked.eq(0), failed.eq(0)]
            with m.If(failed | storage.error):
                m.d.sync += self.chain.status.eq(_IO_ERROR)
                m.next = "finish"
            with m.Elif(storage.write):
                self._leave_sector(m)
            with m.Else():
                m.next = "copy"

    def _leave_sector(self, m: Module) -> None:
        m.d.sync += self.storage.sector.eq(self.storage.sector + 1)
        m.next = "next sector"
