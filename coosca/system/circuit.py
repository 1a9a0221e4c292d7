"""The hardware of a SoC: the core, the devices, and the buses and interrupts between them."""

from typing import TYPE_CHECKING, Any, TypeVar

from amaranth import Cat, Elaboratable, Module, Signal
from amaranth.lib import wiring

from coosca.bus import Arbiter, Bus, Decoder, RegisterSlice, StraddleAdapter
from coosca.system.device import Device
from coosca.system.devices.clint import Clint
from coosca.system.devices.plic import Plic
from coosca.system.devices.ram import Ram

if TYPE_CHECKING:
    from coosca.system.soc import SoC

AnyDevice = TypeVar("AnyDevice", bound=Device)


class SoCCircuit(Elaboratable):
    """Whoever uses it serves `ram`, and `fetch_ram` too if the RAM is dual-ported.

    If the core's fetches straddle words, so do those on `fetch_ram`.
    """

    def __init__(self, soc: "SoC", *, simulation: bool) -> None:
        self.soc = soc
        self.width = soc.core.xlen
        self.core: Any = soc.core.circuit(
            regions=soc.platform.regions,
            reset_address=soc.platform.reset_address,
            simulation=simulation,
        )
        self.devices = [each.with_signals(soc) for each in soc.devices if not isinstance(each, Ram)]
        self.ram = Bus(self.width).create(path=("ram",))
        self.fetch_ram = Bus(self.width).create(path=("fetch_ram",)) if soc.ram.dual_port else None
        self.ram_by_device = Signal()
        """The request on `ram` comes from a device."""

    def device(self, kind: type[AnyDevice]) -> AnyDevice | None:
        """The first device of that class, with its signals."""
        return next((device for device in self.devices if isinstance(device, kind)), None)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.core = self.core
        for device in self.devices:
            m.submodules[device.name] = device.module()
        m.submodules.interconnect = self._interconnect()
        self._connect_interrupts(m)
        return m

    def _interconnect(self) -> Module:
        m = Module()
        fetch, data = self.core.fetch, self.core.data
        if self.fetch_ram is None:
            both = self._merge(m, "core", [data, self._align(m, fetch)]).target
            to_ram, to_devices = self._split(m, "core", both)
        else:
            fetch_to_ram, fetch_to_rom = self._split(m, "fetch", fetch)
            wiring.connect(m, fetch_to_ram, wiring.flipped(self.fetch_ram))
            to_ram, data_to_devices = self._split(m, "data", data)
            slow = [data_to_devices, self._align(m, fetch_to_rom)]
            to_devices = self._merge(m, "device", slow).target

        if movers := [device for device in self.devices if device.uses_dma]:
            checked = [self._split(m, each.name, each.dma, fallback=False)[0] for each in movers]
            arbiter = self._merge(m, "ram", [to_ram, *checked])
            m.d.comb += self.ram_by_device.eq(arbiter.grant != 0)
            to_ram = arbiter.target
        wiring.connect(m, to_ram, wiring.flipped(self.ram))

        m.submodules.device_slice = registers = RegisterSlice(self.width)
        regions = [device.region for device in self.devices]
        m.submodules.device_decoder = decoder = Decoder(self.width, regions, outstanding=1)
        wiring.connect(m, to_devices, registers.initiator)
        wiring.connect(m, registers.target, decoder.initiator)
        for target, device in zip(decoder.targets, self.devices, strict=True):
            wiring.connect(m, target, device.bus)
        return m

    def _merge(self, m: Module, name: str, initiators: list[Any]) -> Arbiter:
        arbiter = Arbiter(self.width, len(initiators), outstanding=self.soc.ram.latency + 1)
        m.submodules[f"{name}_arbiter"] = arbiter
        for initiator, port in zip(initiators, arbiter.initiators, strict=True):
            wiring.connect(m, initiator, port)
        return arbiter

    def _split(self, m: Module, name: str, initiator: Any, fallback: bool = True) -> list[Any]:
        """The initiator's requests for RAM, and with `fallback` those for anything else."""
        ram = self.soc.ram
        decoder = Decoder(self.width, [ram.region], fallback=fallback, outstanding=ram.latency + 1)
        m.submodules[f"{name}_decoder"] = decoder
        wiring.connect(m, initiator, decoder.initiator)
        return list(decoder.targets)

    def _align(self, m: Module, fetch: Any) -> Any:
        if not self.core.fetch_straddles:
            return fetch
        m.submodules.straddle = adapter = StraddleAdapter(self.width)
        wiring.connect(m, fetch, adapter.initiator)
        return adapter.target

    def _connect_interrupts(self, m: Module) -> None:
        core = self.core
        if clint := self.device(Clint):
            m.d.comb += [
                core.time.eq(clint.mtime.value),
                core.timer_interrupt.eq(clint.pins.timer_interrupt),
                core.software_interrupt.eq(clint.msip.value),
            ]
        sources = [device for device in self.devices if device.interrupt_source is not None]
        if plic := self.device(Plic):
            for device in sources:
                m.d.comb += plic.pins.levels[device.interrupt_source].eq(device.interrupt)
            m.d.comb += core.external_interrupt.eq(plic.pins.machine)
            m.d.comb += core.supervisor_external_interrupt.eq(plic.pins.supervisor)
        else:
            m.d.sync += core.external_interrupt.eq(Cat(each.interrupt for each in sources).any())
