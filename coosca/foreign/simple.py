"""A memory port with a handshake of two or three wires."""

from dataclasses import dataclass
from typing import Any

from amaranth import Const, Module, Value

from coosca.errors import DesignError
from coosca.foreign.port import (
    MemoryPort,
    ask_for_word,
    bus_of_width,
    byte_address,
    hold_until_done,
)
from coosca.foreign.wires import Wire, Wires


@dataclass(frozen=True, kw_only=True)
class PlainPort(MemoryPort):
    """The wires that say what is asked for. A port with no `write_data` only reads."""

    address: str
    """Of a byte. The whole word that holds it is read."""
    read_data: str
    write_data: Wire = None
    """With each byte in its own lane."""
    mask: Wire = None
    """A bit for each byte that is written."""
    write: Wire = None
    """High for a write. Without it, any bit of `mask` makes one."""

    def __post_init__(self) -> None:
        kind = type(self).__name__
        if self.write_data is not None and self.mask is None:
            raise DesignError(f"{kind} needs `mask`, with a bit for each byte that a store writes.")
        if self.write_data is None and (self.mask is not None or self.write is not None):
            raise DesignError(f"{kind} can write, so it needs `write_data`.")

    def ask(self, m: Module, wires: Wires, bus: Any) -> Value:
        """Puts the request on `bus`, but for `valid`. Gives whether it is a write."""
        width = len(bus.read_data)
        mask = wires.read(self.mask or 0, "`mask`", width // 8)
        write = mask.any() if self.write is None else wires.read(self.write, "`write`", 1)
        data = wires.read(self.write_data or 0, "`write_data`", width)
        # Few cores give a read's mask a meaning, so it is not trusted.
        lanes = mask & write.replicate(len(mask)) if self.write_data else Const(0)
        ask_for_word(m, bus, byte_address(wires, self.address), write, lanes, data)
        return write


@dataclass(frozen=True, kw_only=True)
class Simple(PlainPort):
    """The core holds `valid` and its request until `ready`, which comes with the answer.

    With `done`, `ready` only says that the request is taken. The answer comes with `done` in a
    later cycle, for a write too, and the core may ask again meanwhile. OBI works in that way.
    """

    valid: Wire
    ready: str
    done: str | None = None
    error: str | None = None

    def connect(self, m: Module, wires: Wires, bus: Any) -> None:
        bus = bus_of_width(m, wires, self.read_data, bus)
        self.ask(m, wires, bus)
        valid = wires.read(self.valid, "`valid`", 1)
        if self.done is None:
            answered = hold_until_done(m, bus, valid)
            wires.drive(self.ready, "`ready`", answered)
        else:
            answered = bus.done
            m.d.comb += bus.valid.eq(valid)
            wires.drive(self.ready, "`ready`", bus.ready & valid)
            wires.drive(self.done, "`done`", answered)
        wires.drive(self.read_data, "`read_data`", bus.read_data)
        wires.drive(self.error, "`error`", bus.error & answered)
