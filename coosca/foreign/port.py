"""What all kinds of memory port share."""

import re
from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value

from coosca.bus import ADDRESS_BITS, Bus
from coosca.bus.signature import lane_bits
from coosca.errors import DesignError, suggest
from coosca.foreign.wires import Wire, Wires

_NOWHERE = (1 << ADDRESS_BITS) - 8


class MemoryPort:
    """Says which of the core's ports make up one way to memory, and by which protocol."""

    def connect(self, m: Module, wires: Wires, bus: Any) -> None:
        """Turn the core's requests into requests on `bus`."""
        raise NotImplementedError


def bus_of_width(m: Module, wires: Wires, read_data: Wire, bus: Any) -> Any:
    """`bus` itself, or a way onto it for a 32-bit port of a 64-bit core."""
    width, xlen = wires.width(read_data, "the data that is read"), len(bus.read_data)
    if width == xlen:
        return bus
    if width != 32:
        allowed = "32" if xlen == 32 else "32 or 64"
        raise DesignError(f"{read_data} has {width} bits, but this core's bus must have {allowed}.")
    narrow: Any = Bus(32).create(path=("narrow",))
    waiting, upper = Signal(), Signal()
    free = ~waiting | bus.done
    m.d.comb += [getattr(bus, name).eq(getattr(narrow, name)) for name in ("address", "size")]
    m.d.comb += [
        bus.valid.eq(narrow.valid & free),
        bus.write.eq(narrow.write),
        bus.mask.eq(Mux(narrow.address[2], narrow.mask << 4, narrow.mask)),
        bus.write_data.eq(narrow.write_data.replicate(2)),
        narrow.ready.eq(bus.ready & free),
        narrow.done.eq(bus.done),
        narrow.error.eq(bus.error),
        narrow.read_data.eq(bus.read_data.word_select(upper, 32)),
    ]
    with m.If(bus.valid & bus.ready):
        m.d.sync += [waiting.eq(1), upper.eq(narrow.address[2])]
    with m.Elif(bus.done):
        m.d.sync += waiting.eq(0)
    return narrow


def byte_address(wires: Wires, wire: Wire, *, dropped_bits: int = 0) -> Value:
    """An address beyond the first 4 GiB becomes one where nothing answers."""
    width = wires.width(wire, "the address")
    if width + dropped_bits < ADDRESS_BITS:
        raise DesignError(
            f"The address {wire} has {width} bits, which do not reach the RAM and the devices. "
            f"Bring out all {ADDRESS_BITS} bits of the byte's address."
        )
    whole = Cat(Const(0, dropped_bits), wires.read(wire, "the address", width))
    if len(whole) == ADDRESS_BITS:
        return whole
    return Mux(whole[ADDRESS_BITS:].any(), _NOWHERE, whole[:ADDRESS_BITS])


def ask_for_word(m: Module, bus: Any, address: Value, write: Any, mask: Value, data: Any) -> None:
    """A request for the word that holds `address`. A read with no `mask` takes all its bytes."""
    low = lane_bits(len(bus.read_data))
    m.d.comb += [
        bus.address[low:].eq(address[low:]),
        bus.size.eq(low),
        bus.write.eq(write),
        bus.mask.eq(Mux(write | mask.any(), mask, -1)),
        bus.write_data.eq(data),
    ]


def hold_until_done(m: Module, bus: Any, asking: Value) -> Value:
    """For a core that holds its request until the answer. Gives the cycle of that answer.

    If the core gives a request up, its answer is thrown away.
    """
    sent, wanted = Signal(name="sent"), Signal(name="wanted")
    m.d.comb += bus.valid.eq(asking & ~sent)
    with m.If(bus.valid & bus.ready):
        m.d.sync += [sent.eq(1), wanted.eq(1)]
    with m.Else():
        m.d.sync += [sent.eq(sent & ~bus.done), wanted.eq(wanted & asking)]
    return bus.done & wanted


class PrefixedPort(MemoryPort):
    """A standard bus, whose ports are found by their usual names after a `prefix`."""

    spellings: Mapping[str, tuple[str, ...]]
    """For each signal, what its port may be called."""
    inputs: frozenset[str]
    """The signals that go into the core."""

    def __init__(self, prefix: str = "", **names: Wire) -> None:
        for signal in names.keys() - self.spellings.keys():
            hint = suggest(signal, self.spellings)
            raise DesignError(f"{type(self).__name__} has no signal called {signal}. {hint}")
        self.prefix, self.names = prefix, names

    def find(self, wires: Wires, *needed: str) -> dict[str, Wire]:
        """The port of each signal, or None. A port may have i_ or o_ before it, or _i or _o
        after it, and capitals make no difference."""
        found = {signal: self._find(wires, signal) for signal in self.spellings}
        if missing := [signal for signal in needed if found[signal] is None]:
            raise DesignError(
                f"{type(self).__name__}({self.prefix!r}) finds no port of {wires.module} for "
                f'{", ".join(missing)}. Check the prefix, or name it, as in {missing[0]}="...".'
            )
        return found

    def form_of(self, signal: str) -> re.Pattern[str]:
        spellings = "|".join(self.spellings[signal])
        return re.compile(rf"([io]_)?{re.escape(self.prefix)}_*({spellings})(_[io])?", re.I)

    def _find(self, wires: Wires, signal: str) -> Wire:
        if signal in self.names:
            return self.names[signal]
        form, is_input = self.form_of(signal), signal in self.inputs
        ports = [n for n in wires.values if form.fullmatch(n) and (n in wires.inputs) == is_input]
        if len(ports) > 1:
            raise DesignError(
                f'Both {ports[0]} and {ports[1]} could be {signal}. Choose with {signal}="...".'
            )
        return next(iter(ports), None)
