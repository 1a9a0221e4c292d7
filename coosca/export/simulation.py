"""The top level that simulators run. docs/simulation-ports.md describes its ports."""

from dataclasses import dataclass
from typing import Any

from amaranth import Cat, ClockDomain, Elaboratable, Module, Mux, Signal, Value
from amaranth.lib import wiring

from coosca.export.harness_ram import HarnessRam
from coosca.export.ports import Port, PortList
from coosca.export.verilog import to_verilog
from coosca.system import Clint, Finisher, SoC, Uart
from coosca.system.blame import blaming_the_design
from coosca.system.devices.clint import SKIP_BITS

SIMULATION_TOP = "coosca_sim"


@dataclass(frozen=True)
class SimulationVerilog:
    text: str
    events: tuple[Any, ...]
    """The core's events, in the order of the bits of the `events` port."""
    stages: tuple[str, ...]
    ports: dict[str, Port]


def simulation_verilog(soc: SoC, *, flat: bool = False) -> SimulationVerilog:
    """`flat` gives up the names and the hierarchy for speed, where the design allows it."""
    with blaming_the_design():
        top = SimulationTop(soc)
        text = to_verilog(top, SIMULATION_TOP, top.ports, flat=flat)
    return SimulationVerilog(
        text,
        events=tuple(top.circuit.core.event_names),
        stages=tuple(stage.name for stage in soc.core.stages),
        ports=top.ports.describe(),
    )


class SimulationTop(Elaboratable):
    """No logic depends on an input, so a simulator settles the design only once a cycle."""

    def __init__(self, soc: SoC) -> None:
        self.soc = soc
        self.circuit = soc.circuit(simulation=True)
        self.ports = PortList()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.soc = self.circuit
        m.domains.sync = sync = ClockDomain()
        self.ports.add_input("clk", sync.clk)
        m.d.comb += sync.rst.eq(self._registered_input(m, "rst", 1))

        self._expose_core(m)
        self._serve_ram(m)
        self._expose_console(m)
        self._expose_idle_time(m)
        finisher = self.circuit.device(Finisher)
        self.ports.output(m, "exit_valid", finisher.pins.valid if finisher else 0, 1)
        self.ports.output(m, "exit_code", finisher.pins.code if finisher else 0, 16)
        return m

    def _registered_input(self, m: Module, name: str, width: int) -> Signal:
        register = Signal(width, name=f"{name}_registered", reset_less=True)
        m.d.sync += register.eq(self.ports.input(name, width))
        return register

    def _expose_core(self, m: Module) -> None:
        core = self.circuit.core
        self.ports.expose(m, "retire", core.retire)
        self.ports.expose(m, "host", core.host)
        for name in ("events", "sleeping", *(n for n in core.signature.members if "stage_" in n)):
            value = getattr(core, name)
            self.ports.output(m, name, value, max(len(value), 1))

    def _serve_ram(self, m: Module) -> None:
        circuit, ports = self.circuit, self.ports
        width, latency = self.soc.core.xlen, self.soc.ram.latency
        delays = self._registered_input(m, "bus_delays", 8)

        m.submodules.ram = ram = HarnessRam(width, latency=latency)
        wiring.connect(m, circuit.ram, ram.bus)
        m.d.comb += [
            ram.stall.eq(delays[0:2].all()),
            ram.read_data.eq(ports.input("ram0_read_data", 64)),
        ]
        for name in ("valid", "address", "write", "mask", "write_data"):
            ports.output(m, f"ram0_{name}", getattr(ram, name))
        ports.output(m, "ram0_by_device", circuit.ram_by_device)

        straddles = circuit.core.fetch_straddles
        m.submodules.fetch_ram = fetch = HarnessRam(width, latency=latency, straddles=straddles)
        if circuit.fetch_ram is not None:
            wiring.connect(m, circuit.fetch_ram, fetch.bus)
        m.d.comb += fetch.stall.eq(delays[2:4].all())
        m.d.comb += fetch.read_data.eq(ports.input("ram1_read_data", 64))
        ports.output(m, "ram1_valid", fetch.valid)
        ports.output(m, "ram1_address", fetch.address)

    def _expose_console(self, m: Module) -> None:
        uart = self.circuit.device(Uart)
        offered = self._registered_input(m, "uart_rx_valid", 1)
        byte = self._registered_input(m, "uart_rx_data", 8)
        ready = Signal(name="rx_ready")
        if uart:
            rx, was_ready = uart.pins.rx, Signal()
            arriving = offered & was_ready
            m.d.comb += [uart.pins.tx.ready.eq(1), ready.eq(~rx.valid & ~arriving)]
            m.d.sync += was_ready.eq(ready)
            with m.If(arriving):
                m.d.sync += [rx.valid.eq(1), rx.payload.eq(byte)]
            with m.Elif(rx.ready):
                m.d.sync += rx.valid.eq(0)
        self.ports.output(m, "uart_rx_ready", ready)
        self.ports.output(m, "uart_tx_valid", uart.pins.tx.valid if uart else 0, 1)
        self.ports.output(m, "uart_tx_data", uart.pins.tx.payload if uart else 0, 8)
        self.ports.output(m, "uart_listening", uart.pins.listening if uart else 0, 1)

    def _expose_idle_time(self, m: Module) -> None:
        core, clint = self.circuit.core, self.circuit.device(Clint)
        busy = Cat(device.busy for device in self.circuit.devices).any()
        self.ports.output(m, "idle", core.sleeping & ~busy)

        skip = self._registered_input(m, "skip_ticks", SKIP_BITS)
        m.d.comb += core.skipped_cycles.eq(skip * self.soc.cycles_per_tick)
        armed: Value | int = 0
        ticks: Value | int = 0
        if clint:
            m.d.comb += [clint.pins.halted.eq(core.host.halted), clint.pins.skip_ticks.eq(skip)]
            now, due = clint.mtime.value, clint.mtimecmp.value
            left = (due - now)[:64]
            armed = core.timer_enabled & ~due[-1]
            ticks = Mux(now >= due, 0, Mux(left[SKIP_BITS:].any(), (1 << SKIP_BITS) - 1, left))
        self.ports.output(m, "timer_armed", armed, 1)
        self.ports.output(m, "timer_ticks", ticks, SKIP_BITS)
