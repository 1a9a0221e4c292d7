"""A core's Wishbone master port (Wishbone B4), classic or pipelined."""

from typing import Any

from amaranth import Module

from coosca.bus import ADDRESS_BITS
from coosca.bus.signature import lane_bits
from coosca.foreign.port import (
    PrefixedPort,
    ask_for_word,
    bus_of_width,
    byte_address,
    hold_until_done,
)
from coosca.foreign.wires import Wire, Wires


class Wishbone(PrefixedPort):
    """Its ports are found by `prefix`, and any signal can be named too, as in `dat_r="rdt"`.

    It is pipelined if it has `stall`. An address of fewer than 32 bits counts words, and so does
    any address with `word_address`. A burst is served a word at a time.
    """

    spellings = {
        "cyc": ("cyc",),
        "stb": ("stb",),
        "we": ("we",),
        "adr": ("adr", "addr"),
        "sel": ("sel", "be"),
        "dat_w": ("dat_w", "dat", "data", "dat_mosi", "wdata"),
        "dat_r": ("dat_r", "dat", "data", "dat_miso", "rdata", "rdt"),
        "ack": ("ack",),
        "err": ("err",),
        "stall": ("stall",),
    }
    inputs = frozenset(("dat_r", "ack", "err", "stall"))

    def __init__(self, prefix: str = "", *, word_address: bool = False, **names: Wire) -> None:
        super().__init__(prefix, **names)
        self.word_address = word_address

    def connect(self, m: Module, wires: Wires, bus: Any) -> None:
        port = self.find(wires, "cyc", "adr", "dat_r", "ack")
        if port["we"] or port["dat_w"]:
            self.find(wires, "we", "sel", "dat_w")
        bus = bus_of_width(m, wires, port["dat_r"], bus)
        width = len(bus.read_data)

        def read(signal: str, bits: int, otherwise: int) -> Any:
            wire = port[signal]
            return wires.read(otherwise if wire is None else wire, f"Wishbone's {signal}", bits)

        words = self.word_address or wires.width(port["adr"], "Wishbone's adr") < ADDRESS_BITS
        address = byte_address(wires, port["adr"], dropped_bits=lane_bits(width) * words)
        mask, data = read("sel", width // 8, 0), read("dat_w", width, 0)
        ask_for_word(m, bus, address, read("we", 1, 0), mask, data)

        asking = read("cyc", 1, 1) & read("stb", 1, 1)
        if port["stall"]:
            m.d.comb += bus.valid.eq(asking)
            answered = bus.done
        else:
            answered = hold_until_done(m, bus, asking)
        failed = bus.error & bool(port["err"])
        answers = {
            "dat_r": bus.read_data,
            "ack": answered & ~failed,
            "err": answered & failed,
            "stall": asking & ~bus.ready,
        }
        for signal, value in answers.items():
            wires.drive(port[signal], f"Wishbone's {signal}", value)
