"""The top levels that other people's tools take: the core alone, or the whole SoC."""

from collections.abc import Sequence
from typing import Any, Literal

from amaranth import ClockDomain, Elaboratable, Module
from amaranth.lib import wiring

from coosca.bus import (
    Arbiter,
    Axi4Bridge,
    Decoder,
    Region,
    RegisterSlice,
    StraddleAdapter,
    WishboneBridge,
)
from coosca.netlist.ports import PortList
from coosca.system import Device, Finisher, SoC, Uart
from coosca.tops.clocks import expose_clocks
from coosca.tops.serial import Serialiser

OutsideBus = Literal["axi4", "wishbone"]

_WISHBONE_OUTSTANDING = 3
AXI_LATENCY = 15
"""Enough requests may wait for a cache line to be fetched without a gap."""
CORE_INPUTS = (
    "timer_interrupt",
    "software_interrupt",
    "external_interrupt",
    "supervisor_external_interrupt",
    "time",
)


class Top(Elaboratable):
    def __init__(self, soc: SoC) -> None:
        self.soc = soc
        self.ports = PortList()

    def _clocked_module(self) -> Module:
        m = Module()
        m.domains.sync = sync = ClockDomain()
        self.ports.add_input("clk", sync.clk)
        self.ports.add_input("rst", sync.rst)
        return m

    def _expose_as_axi(self, m: Module, bus: Any) -> None:
        m.submodules.axi_bridge = bridge = Axi4Bridge(self.soc.core.xlen)
        wiring.connect(m, bus, bridge.bus)
        self.ports.expose(m, "m_axi", bridge.axi)


class CoreTop(Top):
    """The core with its caches, and the devices `inside`. Every other access leaves through one
    port. The core refuses addresses outside `regions`, which by default are the SoC's."""

    inputs: Sequence[str] = CORE_INPUTS

    def __init__(
        self,
        soc: SoC,
        *,
        bus: OutsideBus = "axi4",
        regions: Sequence[Region] | None = None,
        reset_address: int | None = None,
        inside: Sequence[Device] = (),
    ) -> None:
        super().__init__(soc)
        self.bus, self.regions = bus, regions or soc.platform.regions
        self.reset_address = soc.reset_address if reset_address is None else reset_address
        self.devices = [device.with_signals(soc) for device in inside]
        self._outstanding = AXI_LATENCY + 1 if bus == "axi4" else _WISHBONE_OUTSTANDING

    def device(self, kind: type[Device]) -> Any:
        """With `core`, what a device's `connect` asks of its circuit."""
        return next((device for device in self.devices if isinstance(device, kind)), None)

    def elaborate(self, platform: Any) -> Module:
        m = self._clocked_module()
        width = self.soc.core.xlen
        self.core: Any = self.soc.core.circuit(
            regions=self.regions, reset_address=self.reset_address, simulation=False
        )
        m.submodules.core = core = self.core
        for name in self.inputs:
            signal = getattr(core, name)
            m.d.comb += signal.eq(self.ports.input(name, len(signal)))
        self.ports.output(m, "sleeping", core.sleeping)
        for name, pins in core.brick_pins.items():
            self.ports.expose(m, name, pins)

        fetch = core.fetch
        if core.fetch_straddles:
            m.submodules.straddle = adapter = StraddleAdapter(width)
            wiring.connect(m, fetch, adapter.initiator)
            fetch = adapter.target
        m.submodules.arbiter = arbiter = Arbiter(width, 2, outstanding=self._outstanding)
        wiring.connect(m, core.data, arbiter.initiators[0])
        wiring.connect(m, fetch, arbiter.initiators[1])
        leaving = self._add_devices(m, arbiter.target) if self.devices else arbiter.target
        if self.bus == "axi4":
            self._expose_as_axi(m, leaving)
        else:
            m.submodules.wishbone_bridge = bridge = WishboneBridge(width)
            wiring.connect(m, leaving, bridge.bus)
            self.ports.expose(m, "wb", bridge.wishbone)
        return m

    def _add_devices(self, m: Module, bus: Any) -> Any:
        """Gives the requests that are for none of them."""
        width, regions = self.soc.core.xlen, [device.region for device in self.devices]
        split = Decoder(width, [regions], fallback=True, outstanding=self._outstanding)
        m.submodules.inside_decoder = split
        m.submodules.device_slice = registers = RegisterSlice(width)
        m.submodules.device_decoder = decoder = Decoder(width, regions, outstanding=1)
        wiring.connect(m, bus, split.initiator)
        wiring.connect(m, split.targets[0], registers.initiator)
        wiring.connect(m, registers.target, decoder.initiator)
        for target, device in zip(decoder.targets, self.devices, strict=True):
            m.submodules[device.name] = device.module()
            wiring.connect(m, target, device.bus)
            if device.pins_leave_the_chip:
                self.ports.expose(m, device.name, device.pins)
        for device in self.devices:
            device.connect(m, self)  # type: ignore[arg-type]
        return split.targets[1]


class SoCTop(Top):
    """The first RAM is on the chip, or with `axi` lies behind an AXI4 port."""

    def __init__(self, soc: SoC, *, axi: bool) -> None:
        super().__init__(soc)
        self.axi = axi

    def elaborate(self, platform: Any) -> Module:
        m = self._clocked_module()
        m.submodules.soc = circuit = self.soc.circuit()
        expose_clocks(self.ports, circuit.clocks)
        if self.axi:
            self._expose_as_axi(m, circuit.ram)
        else:
            add_block_ram(m, circuit)

        kinds = {device.name: device for device in circuit.devices}
        for name, pins in circuit.pins.items():
            if isinstance(kinds.get(name), Uart):
                m.submodules[f"{name}_serialiser"] = serialiser = Serialiser()
                serialiser.attach(m, pins)
                m.d.comb += serialiser.rx.eq(self.ports.input(f"{name}_rx", 1))
                self.ports.output(m, f"{name}_tx", serialiser.tx)
            else:
                self.ports.expose(
                    m, "exit" if isinstance(kinds.get(name), Finisher) else name, pins
                )
        return m


def add_block_ram(m: Module, circuit: Any) -> None:
    """Serve the first RAM of a SoC's circuit from memory on the chip."""
    circuit.rams[0].build_on_chip(m, circuit)
