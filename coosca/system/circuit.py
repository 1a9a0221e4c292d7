"""The hardware of a SoC: the core, the devices, and the buses and interrupts between them."""

from typing import TYPE_CHECKING, Any, TypeVar

from amaranth import Cat, Elaboratable, Module, Signal
from amaranth.lib import wiring

from coosca.core import CoherentDma
from coosca.system.clocks import add_domains
from coosca.system.device import Device
from coosca.system.devices.ram import Ram
from coosca.system.interconnect import Interconnect

if TYPE_CHECKING:
    from coosca.system.soc import SoC

AnyDevice = TypeVar("AnyDevice", bound=Device)


class SoCCircuit(Elaboratable):
    """Whoever uses it drives `clocks`, and serves `ram`, and `fetch_ram` too if there is one.

    Those are the first RAM's buses. The circuit builds any other RAM on the chip, unless
    `supplies_all_rams` says that its user serves the `bus` and `fetch` of each of `rams`.
    If the core's fetches straddle words, so do those on a RAM's fetch port.
    """

    def __init__(self, soc: "SoC", *, simulation: bool, supplies_all_rams: bool = False) -> None:
        self.soc = soc
        self.width = soc.core.xlen
        self.core: Any = soc.core.circuit(
            regions=soc.platform.regions,
            reset_address=soc.platform.reset_address,
            simulation=simulation,
        )
        live = {each.name: each.with_signals(soc) for each in soc.devices}
        self.devices = list(live.values())
        self.rams: list[Ram] = [live[ram.name] for ram in soc.rams]  # type: ignore[misc]
        self.supplied_rams = self.rams if supplies_all_rams else self.rams[:1]
        self.clocks = {name: Signal(name=f"{name}_clock") for name in soc.clocks}
        self._brick_pins, into_core = dict(self.core.brick_pins), None
        self.dma_into_cache: Any = None
        """With `CoherentDma`, the devices' requests as the core's data port takes them."""
        if coherent := soc.core.find(CoherentDma):
            into_core = self._brick_pins.pop(coherent.name).bus
            self.dma_into_cache = coherent.memory
        self.interconnect = Interconnect(self.width, self.core, self.devices, into_core)

        first = self.rams[0]
        self.ram = wiring.flipped(first.bus)
        self.fetch_ram = wiring.flipped(first.fetch) if first.dual_port else None

    def device(self, kind: type[AnyDevice]) -> AnyDevice | None:
        """The first device of that class, with its signals."""
        return next((device for device in self.devices if isinstance(device, kind)), None)

    @property
    def pins(self) -> dict[str, Any]:
        """The wires that leave the chip, by the name of their brick or device."""
        leaving = (d for d in self.devices if d.pins_leave_the_chip and d.pins.signature.members)
        return self._brick_pins | {device.name: device.pins for device in leaving}

    @property
    def interrupts(self) -> dict[int, Signal]:
        """Each device's request, by its `interrupt_source`."""
        return {d.interrupt_source: d.interrupt for d in self.devices if d.interrupt_source}

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        resettable = add_domains(m, self.clocks, getattr(self.core, "joined_reset", None))
        m.submodules.core = self.core
        for device in self.devices:
            m.submodules[device.name] = resettable(device.module())
        m.submodules.interconnect = resettable(self.interconnect)

        # An interrupt controller's `connect` comes later, so its assignment wins over this one.
        any_interrupt = Signal()
        m.d.sync += any_interrupt.eq(Cat(self.interrupts.values()).any())
        m.d.comb += self.core.external_interrupt.eq(any_interrupt)
        for device in self.devices:
            device.connect(m, self)
        return m
