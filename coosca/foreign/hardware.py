"""The two kinds of hardware that can be wrapped: a Verilog module, and an Amaranth elaboratable."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import (
    ClockDomain,
    ClockSignal,
    DomainRenamer,
    EnableInserter,
    Instance,
    Module,
    ResetInserter,
    Signal,
    Value,
)
from amaranth.lib.wiring import In

from coosca.errors import DesignError, suggest
from coosca.foreign.wires import Wire, Wires
from coosca.netlist.sources import Source


def _gated_clock(m: Module, step: Value) -> Signal:
    """It rises only at the end of a cycle in which `step` is high. That is a register, which
    changes while the clock is high, so the gate makes no glitch."""
    clock = Signal(name="core_clock")
    m.d.comb += clock.eq(ClockSignal() | ~step)
    return clock


@dataclass(frozen=True)
class VerilogModule:
    name: str
    sources: Sequence[Source]
    parameters: Mapping[str, Any]
    clock: Wire
    reset: Wire

    def place(self, m: Module, reset: Value, step: Value | None) -> Wires:
        """Adds it to `m`. With `step`, its clock stands still in every other cycle."""
        ports = {name: port for name, port in self.ports().items() if port.width}
        values: dict[str, Value] = {n: Signal(port.width, name=n) for n, port in ports.items()}
        wires = Wires(m, self.name, values, (n for n, port in ports.items() if port.flow == "i"))
        wires.drive(self.clock, "`clock`", ClockSignal() if step is None else _gated_clock(m, step))
        wires.drive(self.reset, "`reset`", reset)
        m.submodules.wrapped = Instance(
            self.name,
            *(("p", name, value) for name, value in self.parameters.items()),
            *((port.flow, name, values[name]) for name, port in ports.items() if port.flow != "io"),
        )
        return wires

    def ports(self) -> dict[str, Any]:
        from coosca.netlist.modules import Modules  # Few designs need the parser.

        modules = Modules(self.sources, primitives=True)
        if self.name not in modules.names:
            hint = suggest(self.name, modules.names) if modules.names else ""
            raise DesignError(f"No file in `sources` has a module called {self.name}. {hint}")
        return modules.header(self.name, self.parameters).ports


@dataclass(frozen=True)
class AmaranthModule:
    name: str
    make: Callable[[], Any]
    sources: Sequence[Source]

    def place(self, m: Module, reset: Value, step: Value | None) -> Wires:
        hardware = self.make()
        if not hasattr(hardware, "signature"):
            raise DesignError(
                f"{self.name} has no signature to tell its inputs from its outputs. Make it a "
                "wiring.Component, with an In or an Out for each port."
            )
        members = {
            "_".join(map(str, path)): (member, Value.cast(value))
            for path, member, value in hardware.signature.flatten(hardware)
        }
        if step is None:
            m.submodules.wrapped = ResetInserter(reset)(hardware)
        elif not self.sources:
            m.submodules.wrapped = ResetInserter(reset)(EnableInserter(step)(hardware))
        else:  # An enable would not reach into its Verilog.
            m.domains.stepped = domain = ClockDomain()
            m.d.comb += [domain.clk.eq(_gated_clock(m, step)), domain.rst.eq(reset)]
            m.submodules.wrapped = DomainRenamer("stepped")(hardware)
        values = {name: value for name, (_, value) in members.items()}
        inputs = (name for name, (member, _) in members.items() if member.flow == In)
        return Wires(m, self.name, values, inputs)
