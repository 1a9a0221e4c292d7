"""A core's AXI4 or AXI4-Lite manager port (Arm IHI 0022)."""

from types import SimpleNamespace
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value

from coosca.bus import ADDRESS_BITS, exchange
from coosca.bus.signature import lane_bits
from coosca.foreign.port import PrefixedPort, ask_for_word, bus_of_width, byte_address
from coosca.foreign.wires import Wire, Wires

_FIXED, _INCREMENTING, _WRAPPING = range(3)
_DECODE_ERROR = 0b11
_ADDRESS = ("valid", "ready", "id", "addr", "len", "size", "burst")
_CHANNELS = {
    "aw": _ADDRESS,
    "w": ("valid", "ready", "data", "strb"),
    "b": ("valid", "ready", "id", "resp"),
    "ar": _ADDRESS,
    "r": ("valid", "ready", "id", "resp", "data", "last"),
}
_TO_READ = ("arvalid", "arready", "araddr", "rvalid", "rdata")
_TO_WRITE = ("awvalid", "awready", "awaddr", "wvalid", "wready", "wdata", "wstrb", "bvalid")


class Axi4(PrefixedPort):
    """Its ports are found by `prefix`, and any signal can be named too, as in `araddr="ra"`.

    What AXI4-Lite leaves out may be missing, and so may all the channels that write. One
    transaction is served at a time, and it may be a burst of any kind.
    """

    spellings = {
        channel + name: (f"{channel}_?(bits_|payload_)?{name}",)
        for channel, names in _CHANNELS.items()
        for name in names
    }
    inputs = frozenset(
        channel + name
        for channel, names in _CHANNELS.items()
        for name in names
        if (name == "ready") != (channel in ("b", "r"))
    )

    def connect(self, m: Module, wires: Wires, bus: Any) -> None:
        port = self.find(wires, *_TO_READ)
        if port["awvalid"] or port["wvalid"]:
            self.find(wires, *_TO_WRITE)
        _Subordinate(m, wires, port, bus_of_width(m, wires, port["rdata"], bus)).build()


class _Subordinate:
    def __init__(self, m: Module, wires: Wires, port: dict[str, Wire], bus: Any) -> None:
        self.m, self.wires, self.port, self.bus = m, wires, port, bus
        self.width = len(bus.read_data)
        widths = {"addr": ADDRESS_BITS, "len": 8, "size": 3, "burst": 2}
        widths["id"] = max(self._width("arid"), self._width("awid"))
        self.burst = SimpleNamespace(**{n: Signal(w, name=f"axi_{n}") for n, w in widths.items()})
        self.left, self.writing = Signal(8), Signal()
        self.failed, self.word = Signal(), Signal(self.width)

    def build(self) -> None:
        m, bus = self.m, self.bus
        mask = Mux(self.writing, self._read("wstrb", self.width // 8, 0), self._lanes_read())
        data = self._read("wdata", self.width, 0)
        ask_for_word(m, bus, self.burst.addr, self.writing, mask, data)
        wants_read, wants_write = self._read("arvalid", 1, 0), self._read("awvalid", 1, 0)
        has_data, last = self._read("wvalid", 1, 0), self.left == 0
        takes_write = wants_write & has_data & ~(wants_read & self.writing)  # They take turns.

        with m.FSM() as state:
            with m.State("idle"):
                m.d.sync += self.failed.eq(0)
                with m.If(takes_write):
                    self._begin("aw")
                    m.next = "write"
                with m.Elif(wants_read):
                    self._begin("ar")
                    m.next = "read"
            with m.State("read"), exchange(m, bus):
                m.d.sync += [self.word.eq(bus.read_data), self.failed.eq(bus.error)]
                m.next = "give"
            with m.State("give"), m.If(self._read("rready", 1, 1)):
                self._advance(last, then="read", finally_="idle")
            with m.State("write"), m.If(has_data), exchange(m, bus):
                m.d.sync += self.failed.eq(self.failed | bus.error)
                self._advance(last, then="write", finally_="respond")
            with m.State("respond"), m.If(self._read("bready", 1, 1)):
                m.next = "idle"

        response = Mux(self.failed, _DECODE_ERROR, 0)
        answers = {
            "arready": state.ongoing("idle") & ~takes_write,
            "awready": state.ongoing("idle") & takes_write,
            "wready": state.ongoing("write") & bus.done,
            "rvalid": state.ongoing("give"),
            "bvalid": state.ongoing("respond"),
            **{"rdata": self.word, "rlast": last, "rresp": response, "bresp": response},
            **{name: self.burst.id[: self._width(name)] for name in ("rid", "bid")},
        }
        for signal, value in answers.items():
            self.wires.drive(self.port[signal], f"AXI's {signal}", value)

    def _begin(self, channel: str) -> None:
        burst, address = self.burst, self.port[f"{channel}addr"]
        length = self._read(f"{channel}len", self._width(f"{channel}len"), 0)
        self.m.d.sync += [
            self.writing.eq(channel == "aw"),
            self.left.eq(length),
            burst.len.eq(length),
            burst.addr.eq(byte_address(self.wires, address) if address else 0),
            burst.id.eq(self._read(f"{channel}id", self._width(f"{channel}id"), 0)),
            burst.size.eq(self._read(f"{channel}size", 3, lane_bits(self.width))),
            burst.burst.eq(self._read(f"{channel}burst", 2, _INCREMENTING)),
        ]

    def _advance(self, last: Value, *, then: str, finally_: str) -> None:
        m, burst = self.m, self.burst
        with m.If(last):
            m.next = finally_
        with m.Else():
            m.next = then
            m.d.sync += self.left.eq(self.left - 1)
        if not (self.port["arlen"] or self.port["awlen"]):
            return
        # A burst stays within 4 KiB, and one that wraps within its own length.
        low, size = burst.addr[:12], burst.size[:2]
        following = (low >> size) + 1 << size
        moving = Mux(burst.burst == _WRAPPING, (burst.len[:4] + 1 << size) - 1, 0xFFF)
        with m.If(burst.burst != _FIXED):
            m.d.sync += low.eq(low & ~moving | following & moving)

    def _lanes_read(self) -> Value:
        """A narrow read must not touch a device's other registers in the same word."""
        size, lane = self.burst.size, self.burst.addr[: lane_bits(self.width)]
        return Cat(Const(n) >> size == lane >> size for n in range(self.width // 8))

    def _width(self, signal: str) -> int:
        wire = self.port[signal]
        return self.wires.width(wire, f"AXI's {signal}") if isinstance(wire, str) else 0

    def _read(self, signal: str, bits: int, otherwise: int) -> Value:
        wire = self.port[signal]
        return self.wires.read(otherwise if wire is None else wire, f"AXI's {signal}", bits)
