"""The buses between a core and its devices."""

from collections.abc import Sequence
from typing import Any

from amaranth import Elaboratable, Module, Signal
from amaranth.lib import wiring

from coosca.bus import Arbiter, Decoder, Region, RegisterSlice, StraddleAdapter
from coosca.system.device import Device
from coosca.system.devices.ram import Ram


class Interconnect(Elaboratable):
    """`core` has the buses `fetch` and `data`, and `devices` have their signals.

    Requests for RAM pass straight through, one a cycle, beside those on the RAMs' fetch ports.
    Requests for other devices pass through a register, which keeps them off the critical path.
    Devices' DMA joins the core's requests for RAM, or goes into the core by the bus `coherent`.
    """

    def __init__(
        self, width: int, core: Any, devices: Sequence[Device], coherent: Any = None
    ) -> None:
        self.width, self.core, self.coherent = width, core, coherent
        self.rams = [device for device in devices if isinstance(device, Ram)]
        self.others = [device for device in devices if not isinstance(device, Ram)]
        self.outstanding = max(ram.latency for ram in self.rams) + 1
        self.by_device = Signal(name="ram_by_device")
        """The request that RAM sees comes from a device's DMA."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        to_rams, to_devices = self._route_core(m)
        self._reach_rams(m, to_rams)
        self._reach_devices(m, to_devices)
        return m

    def _route_core(self, m: Module) -> list[Any]:
        """Gives a bus with the core's requests for RAM, and one with all the rest."""
        fetch, data = self.core.fetch, self.core.data
        every_ram = [ram.region for ram in self.rams]
        if dual := [ram for ram in self.rams if ram.dual_port]:
            *direct, fetch = self._split(m, "fetch", fetch, [ram.region for ram in dual])
            for bus, ram in zip(direct, dual, strict=True):
                wiring.connect(m, bus, ram.fetch)
        fetch = self._align(m, fetch)
        if len(dual) < len(self.rams):
            return self._split(m, "core", self._merge(m, "core", [data, fetch]).target, [every_ram])
        to_rams, data = self._split(m, "data", data, [every_ram])
        return [to_rams, self._merge(m, "device", [data, fetch]).target]

    def _reach_rams(self, m: Module, bus: Any) -> None:
        regions = [ram.region for ram in self.rams]
        if movers := [device for device in self.others if device.uses_dma]:
            checked = [self._split(m, d.name, d.dma, [regions], fallback=False)[0] for d in movers]
            if self.coherent:
                merged = self._merge(m, "dma", checked).target if checked[1:] else checked[0]
                wiring.connect(m, merged, self.coherent)
            else:
                arbiter = self._merge(m, "ram", [bus, *checked])
                m.d.comb += self.by_device.eq(arbiter.grant != 0)
                bus = arbiter.target
        buses = self._split(m, "rams", bus, regions[:-1]) if regions[1:] else [bus]
        for each, ram in zip(buses, self.rams, strict=True):
            wiring.connect(m, each, ram.bus)

    def _reach_devices(self, m: Module, bus: Any) -> None:
        m.submodules.device_slice = registers = RegisterSlice(self.width)
        regions = [device.region for device in self.others]
        m.submodules.device_decoder = decoder = Decoder(self.width, regions, outstanding=1)
        wiring.connect(m, bus, registers.initiator)
        wiring.connect(m, registers.target, decoder.initiator)
        for target, device in zip(decoder.targets, self.others, strict=True):
            wiring.connect(m, target, device.bus)

    def _merge(self, m: Module, name: str, initiators: list[Any]) -> Arbiter:
        arbiter = Arbiter(self.width, len(initiators), outstanding=self.outstanding)
        m.submodules[f"{name}_arbiter"] = arbiter
        for initiator, port in zip(initiators, arbiter.initiators, strict=True):
            wiring.connect(m, initiator, port)
        return arbiter

    def _split(
        self,
        m: Module,
        name: str,
        initiator: Any,
        regions: Sequence[Region | Sequence[Region]],
        fallback: bool = True,
    ) -> list[Any]:
        """The initiator's requests for each of `regions`, and with `fallback` all its others."""
        decoder = Decoder(self.width, regions, fallback=fallback, outstanding=self.outstanding)
        m.submodules[f"{name}_decoder"] = decoder
        wiring.connect(m, initiator, decoder.initiator)
        return list(decoder.targets)

    def _align(self, m: Module, fetch: Any) -> Any:
        if not self.core.fetch_straddles:
            return fetch
        m.submodules.straddle = adapter = StraddleAdapter(self.width)
        wiring.connect(m, fetch, adapter.initiator)
        return adapter.target
