"""A core with its devices."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from coosca.errors import DesignError
from coosca.system import device_tree
from coosca.system.circuit import SoCCircuit
from coosca.system.clocks import clocks_of
from coosca.system.composition import (
    check_devices,
    check_memory_map,
    check_pins_have_names_of_their_own,
    check_reset_address,
)
from coosca.system.device import Device
from coosca.system.devices.boot_rom import BootRom
from coosca.system.devices.ram import Ram
from coosca.system.header import c_header
from coosca.system.platform import Platform
from coosca.system.sources import sources_of

if TYPE_CHECKING:
    from coosca.core import Brick
    from coosca.core.base import BaseCore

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
    """Every file of Verilog, or of Python outside the standard library, that it may depend on."""


class SoC:
    """Describes a system, and builds no hardware until `circuit` is called.

    A boot ROM is added unless `devices` has one. `mtime` steps every `cycles_per_tick` cycles.
    The core starts at `reset_address`, which by default is the ROM's first.
    """

    def __init__(
        self,
        core: "BaseCore",
        devices: Iterable[Device],
        *,
        clock_hz: int = Platform.clock_hz,
        cycles_per_tick: int = Platform.cycles_per_tick,
        reset_address: int | None = None,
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
        given += core.devices_to_add(given)
        if not any(isinstance(device, BootRom) for device in given):
            given.append(BootRom())
        check_devices(given)
        check_pins_have_names_of_their_own(core.bricks, given)
        self._order = [device.name for device in given]
        self._reset_address = core.starts_at if reset_address is None else reset_address
        self.devices: tuple[Device, ...] = tuple(sorted(given, key=lambda device: device.base))
        """By rising address."""
        self.clocks = clocks_of(self.devices)
        """The frequency in Hz of each clock that a device adds, by its name."""
        for _ in range(2):  # The ROM describes the others, so it must see them fitted.
            self.devices = tuple(device.fitted_to(self) for device in self.devices)
        check_memory_map(self.devices)
        check_reset_address(self.reset_address, self.devices, self.ram)
        self.sources = (*core.sources, *sources_of([*core.bricks, *self.devices]))
        """The Verilog files of the core, and those that the bricks and devices list."""

    def device(self, kind: type[AnyDevice]) -> AnyDevice | None:
        """The device of that class with the lowest address, if there is one."""
        return next((device for device in self.devices if isinstance(device, kind)), None)

    @property
    def rams(self) -> list[Ram]:
        """In the order in which they were listed."""
        return [device for device in self._as_listed() if isinstance(device, Ram)]

    @property
    def ram(self) -> Ram:
        """The first RAM, which holds the program."""
        return self.rams[0]

    @property
    def rom(self) -> BootRom:
        """The boot ROM, with its contents."""
        return next(device for device in self.devices if isinstance(device, BootRom))

    @property
    def reset_address(self) -> int:
        """Where the core starts."""
        return self.rom.base if self._reset_address is None else self._reset_address

    def _as_listed(self) -> list[Device]:
        return sorted(self.devices, key=lambda device: self._order.index(device.name))

    def with_devices(
        self,
        *devices: Device,
        core: "BaseCore | None" = None,
        clock_hz: int | None = None,
        reset_address: int | None = None,
    ) -> "SoC":
        """A SoC with these devices too. Each takes the place of any that has its name."""
        listed, added = self._as_listed(), list(devices)
        for place, old in enumerate(listed):
            if new := next((d for d in added if getattr(d, "name", None) == old.name), None):
                listed[place] = new
                added.remove(new)
        return SoC(
            core or self.core,
            [*listed, *added],
            clock_hz=clock_hz or self.clock_hz,
            cycles_per_tick=self.cycles_per_tick,
            reset_address=self._reset_address if reset_address is None else reset_address,
        )

    def with_bricks(self, *bricks: "Brick") -> "SoC":
        """A SoC whose core has these bricks too, as `Core.with_bricks` gives it."""
        return self.with_devices(core=self.core.with_bricks(*bricks))

    @cached_property
    def platform(self) -> Platform:
        """What software can see of this SoC."""
        return Platform(
            hart=self.core.hart,
            regions=tuple(device.region for device in self.devices),
            reset_address=self.reset_address,
            clock_hz=self.clock_hz,
            cycles_per_tick=self.cycles_per_tick,
            boot_rom=self.rom.image,
            device_tree=self.device_tree(),
            c_header=self.c_header(),
            ram_name=self.ram.name,
        )

    def device_tree(
        self, chosen: Mapping[str, Any] | None = None, *, seeming_hz: int | None = None
    ) -> bytes:
        """The flattened tree. `chosen` adds properties to that node, such as `bootargs`. With
        `seeming_hz`, software takes the time as if the clock had that rate."""
        tree = device_tree.describe(self, chosen or {})
        if seeming_hz:
            tree["cpus"]["timebase-frequency"] = seeming_hz // self.cycles_per_tick
        return device_tree.flatten(tree)

    @property
    def device_tree_source(self) -> str:
        """The tree as text, for people and for `dtc`."""
        return device_tree.source(device_tree.describe(self, {}))

    def c_header(self) -> str:
        """The text of <coosca/devices.h>."""
        return c_header(self)

    def circuit(self, *, simulation: bool = False, supplies_all_rams: bool = False) -> SoCCircuit:
        """Fresh hardware, complete but for the clocks, the first RAM and what is on the pins."""
        return SoCCircuit(self, simulation=simulation, supplies_all_rams=supplies_all_rams)
