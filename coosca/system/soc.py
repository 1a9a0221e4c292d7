"""A core with its devices."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from coosca.errors import DesignError
from coosca.system import device_tree
from coosca.system.circuit import SoCCircuit
from coosca.system.composition import check_devices, check_memory_map
from coosca.system.device import Device
from coosca.system.devices.boot_rom import BootRom
from coosca.system.devices.plic import Plic
from coosca.system.devices.ram import Ram
from coosca.system.header import c_header
from coosca.system.platform import Platform

if TYPE_CHECKING:
    from coosca.core import Brick, Core

AnyDevice = TypeVar("AnyDevice", bound=Device)
FASTEST_CLOCK_HZ = 250_000_000  # The UART's node holds 16 times the clock in 32 bits.


@dataclass(frozen=True)
class Origin:
    """Where a loaded design came from."""

    name: str
    path: Path
    options: Mapping[str, Any]
    """The value of every option, whether set or default."""
    sources: tuple[Path, ...]
    """Every Python file outside the standard library that the hardware may depend on."""


class SoC:
    """Describes a system, and builds no hardware until `circuit` is called.

    A boot ROM is added unless `devices` has one. `mtime` steps every `cycles_per_tick` cycles.
    """

    def __init__(
        self,
        core: "Core",
        devices: Iterable[Device],
        *,
        clock_hz: int = Platform.clock_hz,
        cycles_per_tick: int = Platform.cycles_per_tick,
    ) -> None:
        if not 1 <= cycles_per_tick <= 255 or not cycles_per_tick <= clock_hz <= FASTEST_CLOCK_HZ:
            raise DesignError(
                f"A SoC cannot have a clock of {clock_hz} Hz with {cycles_per_tick} cycles a "
                "tick. Give it at most 250 MHz, and 1 to 255 cycles."
            )
        self.core = core
        self.clock_hz, self.cycles_per_tick = clock_hz, cycles_per_tick
        self.origin: Origin | None = None

        given = list(devices)
        if not any(isinstance(device, BootRom) for device in given):
            given.append(BootRom())
        check_devices(given)
        sources = [device.interrupt_source for device in given if device.interrupt_source]
        self.devices: tuple[Device, ...] = tuple(
            device.serving(sources) if isinstance(device, Plic) else device
            for device in sorted(given, key=lambda device: device.base)
        )
        # The ROM comes last, because it holds the description of the others.
        self.devices = tuple(
            device.holding(self.device_tree()) if isinstance(device, BootRom) else device
            for device in self.devices
        )
        check_memory_map(self.devices)

    def device(self, kind: type[AnyDevice]) -> AnyDevice | None:
        """The device of that class with the lowest address, if there is one."""
        return next((device for device in self.devices if isinstance(device, kind)), None)

    @property
    def ram(self) -> Ram:
        return next(device for device in self.devices if isinstance(device, Ram))

    def with_devices(
        self, *devices: Device, core: "Core | None" = None, clock_hz: int | None = None
    ) -> "SoC":
        """A SoC with these devices too. Each takes the place of any that has its name."""
        names = {getattr(device, "name", None) for device in devices}
        return SoC(
            core or self.core,
            [*(device for device in self.devices if device.name not in names), *devices],
            clock_hz=clock_hz or self.clock_hz,
            cycles_per_tick=self.cycles_per_tick,
        )

    def with_bricks(self, *bricks: "Brick") -> "SoC":
        """A SoC whose core has these bricks too, as `Core.with_bricks` gives it."""
        return self.with_devices(core=self.core.with_bricks(*bricks))

    @cached_property
    def platform(self) -> Platform:
        rom = next(device for device in self.devices if isinstance(device, BootRom))
        return Platform(
            hart=self.core.hart,
            regions=tuple(device.region for device in self.devices),
            reset_address=rom.base,
            clock_hz=self.clock_hz,
            cycles_per_tick=self.cycles_per_tick,
            boot_rom=rom.image,
            device_tree=self.device_tree(),
            c_header=self.c_header(),
        )

    def device_tree(self, chosen: Mapping[str, Any] | None = None) -> bytes:
        """The flattened tree. `chosen` adds properties to that node, such as `bootargs`."""
        return device_tree.flatten(device_tree.describe(self, chosen or {}))

    @property
    def device_tree_source(self) -> str:
        return device_tree.source(device_tree.describe(self, {}))

    def c_header(self) -> str:
        """The text of <coosca/devices.h>."""
        return c_header(self)

    def circuit(self, *, simulation: bool = False) -> SoCCircuit:
        """Fresh hardware, complete but for the RAM and whatever is on the devices' pins."""
        return SoCCircuit(self, simulation=simulation)
