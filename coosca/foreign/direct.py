"""Memory that never makes the core wait, as in a textbook.

No real bus is like that, so the core's clock stands still while each access is made. One cycle of
the core is then a round of the SoC's cycles:

    fetch    the word at the core's fetch address is read, and held at its input
    data     the load or store that the core now asks for, if any, is made
    step     the core's clock rises at the end of this cycle
    settle   only for a gated clock, which reaches the core late
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Module, Mux, Signal, Value

from coosca.bus import exchange
from coosca.errors import DesignError
from coosca.foreign.port import bus_of_width
from coosca.foreign.simple import PlainPort
from coosca.foreign.wires import Wire, Wires


@dataclass(frozen=True, kw_only=True)
class Direct(PlainPort):
    """Memory with no handshake. A read is answered in the same cycle, or with `latency=1` in the
    next, as block RAM does. A write is made at the clock's edge.

    `read` is high when the core reads. A port that only fetches needs none.
    """

    read: Wire = None
    latency: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.latency not in (0, 1):
            raise DesignError(f"Direct takes a latency of 0 or 1, and not {self.latency!r}.")
        if self.write_data is not None and self.read is None:
            raise DesignError(
                "Direct needs `read`, a wire that is high for a load, since a stray read of a "
                "device can take a byte of input away. To read in every cycle, write read=1."
            )


class Stepper:
    """`step` is high when the core's clock is to rise. Its inputs may change with `between`."""

    def __init__(self, m: Module, *, gated: bool) -> None:
        self.m, self.gated = m, gated
        self.step = Signal(name="step")
        self.between = Signal(name="settle") if gated else self.step

    def serve(self, wires: Wires, ports: Sequence[tuple[Direct, Any]], awake: Value) -> None:
        m = self.m
        accesses = [self._prepare(wires, port, bus, awake) for port, bus in ports]
        m.d.sync += self.step.eq(0)

        def go_to(number: int) -> None:
            m.next = f"port {number}" if number < len(ports) else "step"
            if number == len(ports):
                m.d.sync += self.step.eq(1)

        with m.FSM():
            for number, (bus, wanted, word) in enumerate(accesses):
                with m.State(f"port {number}"):
                    with m.If(~wanted & ~bus.done):
                        go_to(number + 1)
                    with m.Else(), exchange(m, bus):
                        with m.If(~bus.write):
                            m.d.sync += word.eq(bus.read_data)
                        go_to(number + 1)
            with m.State("step"):
                m.next = "settle" if self.gated else "port 0"
            if self.gated:
                with m.State("settle"):
                    m.d.comb += self.between.eq(1)
                    m.next = "port 0"

    def _prepare(
        self, wires: Wires, port: Direct, bus: Any, awake: Value
    ) -> tuple[Any, Value, Signal]:
        """Its bus, whether it asks for anything, and the register for what it reads.

        It may read during reset, when a core on block RAM asks for its first instruction.
        """
        m = self.m
        bus = bus_of_width(m, wires, port.read_data, bus)
        write = port.ask(m, wires, bus)
        read = wires.read(1 if port.read is None else port.read, "`read`", 1)
        word = shown = Signal.like(bus.read_data, name="word")
        if port.latency:
            shown = Signal.like(word, name="last_word")
            with m.If(self.between):
                m.d.sync += shown.eq(word)
        wires.drive(port.read_data, "`read_data`", shown)
        return bus, Mux(write, awake, read), word
