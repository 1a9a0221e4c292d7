"""The top level that simulators run. docs/simulation-ports.md describes its ports."""

from typing import Any

from amaranth import Cat, Elaboratable, Module, Mux, Signal, Value

from coosca.core import SupervisorTimer
from coosca.netlist.ports import PortList
from coosca.system import Clint, Finisher, SoC, Uart
from coosca.system.devices.clint import SKIP_BITS
from coosca.tops.clocks import add_clocks
from coosca.tops.disk import expose_coherent_dma, serve_disk
from coosca.tops.harness_ram import serve_rams
from coosca.tops.jtag import expose_jtag


class SimulationTop(Elaboratable):
    """No logic depends on an input, so a simulator settles the design only once a cycle."""

    def __init__(self, soc: SoC) -> None:
        self.soc = soc
        self.circuit = soc.circuit(simulation=True, supplies_all_rams=True)
        self.ports = PortList()
        timer = soc.core.find(SupervisorTimer)
        self._supervisor_timer = (timer.armed, timer.deadline) if timer else None

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.soc = self.circuit
        add_clocks(m, self.circuit, self.ports, self._registered_input(m, "rst", 1))
        self._expose_core(m)
        expose_jtag(m, self.circuit.core, self.ports)
        serve_rams(m, self.circuit, self.ports, self._registered_input(m, "bus_delays", 8))
        serve_disk(m, self.circuit, self.ports)
        expose_coherent_dma(m, self.circuit, self.ports)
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
        self.ports.expose(m, "paired", core.paired)
        self.ports.expose(m, "host", core.host)
        if "watch" in core.signature.members:
            self.ports.expose(m, "watch", core.watch)
        stages = (name for name in core.signature.members if name.startswith("stage_"))
        for name in ("events", "sleeping", "ranks_clash", *stages):
            value = getattr(core, name)
            self.ports.output(m, name, value, max(len(value), 1))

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
            armed = core.timer_enabled & ~due[-1]
            if self._supervisor_timer:
                enabled, deadline = self._supervisor_timer
                comes_first = enabled & ~deadline[-1] & (~armed | (deadline < due))
                armed, due = armed | comes_first, Mux(comes_first, deadline, due)
            left = (due - now)[:64]
            ticks = Mux(now >= due, 0, Mux(left[SKIP_BITS:].any(), (1 << SKIP_BITS) - 1, left))
        self.ports.output(m, "timer_armed", armed, 1)
        self.ports.output(m, "timer_ticks", ticks, SKIP_BITS)
