"""What software can see of a whole SoC, as plain data."""

from dataclasses import dataclass

from coosca.bus.region import Region
from coosca.isa.hart import Hart


@dataclass(frozen=True)
class Platform:
    hart: Hart
    regions: tuple[Region, ...]
    """The standard devices are named `rom`, `finisher`, `clint`, `plic`, `uart` and `ram`."""
    reset_address: int = 0x1000
    clock_hz: int = 50_000_000
    cycles_per_tick: int = 5
    """Clock cycles for each step of `mtime`."""
    boot_rom: bytes = b""
    device_tree: bytes = b""
    c_header: str = ""
    """The text of <coosca/devices.h>."""

    def region(self, name: str) -> Region | None:
        return next((region for region in self.regions if region.name == name), None)

    @property
    def ram(self) -> Region:
        return next(region for region in self.regions if region.name == "ram")
