"""The addresses that an exported core may use, in a SoC that somebody else makes."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

from coosca.bus import ADDRESS_BITS, Region
from coosca.errors import CooscaError
from coosca.system import BootRom, Device, Ram, SoC
from coosca.system.devices.ram import PAGE
from coosca.system.platform import Platform

MOST_RANGES = 32


class AddressRange(NamedTuple):
    """`size` bytes from `base` on."""

    base: int
    size: int

    @property
    def end(self) -> int:
        return self.base + self.size

    def __str__(self) -> str:
        return f"{self.base:#x}-{self.end - 1:#x}"


Span = AddressRange | Region


@dataclass(frozen=True)
class MemoryMap:
    """What surrounds an exported core. `memory_map` makes one."""

    soc: SoC
    """The design with these RAMs and devices."""
    rom: Region | None
    uncached: tuple[Region, ...] = ()
    rom_holds_programs: bool = False
    """The ROM is a range of the user's, and not only room for the boot code."""
    left_out: tuple[str, ...] = ()
    """The names of the design's devices that lie in no uncached range."""

    @property
    def devices(self) -> list[Device]:
        """By rising address. Unlike a SoC's, they need not include a ROM."""
        devices = [device for device in self.soc.devices if device is not self.soc.rom]
        if self.rom:
            devices.append(rom := copy(self.soc.rom))
            rom.base, rom.size = self.rom.base, self.rom.size
        return sorted(devices, key=lambda device: device.base)

    @property
    def regions(self) -> tuple[Region, ...]:
        """Those that the hardware tells apart. An uncached range stands for its devices."""
        own = [device.region for device in self.devices]
        return (*(each for each in own if each.executable or not self.uncached), *self.uncached)

    @property
    def starts_in_rom(self) -> bool:
        return bool(self.rom and _holds(self.rom, self.soc.reset_address))

    @property
    def platform(self) -> Platform:
        """What to build the core's programs for."""
        described = copy(self.soc)
        described.devices = tuple(self.devices)
        header = described.c_header()
        for region in self.uncached:
            prefix = f"#define {region.name.upper()}"
            header += f"\n{prefix}_BASE {region.base:#x}\n{prefix}_SIZE {region.size:#x}\n"
        regions = tuple(device.region for device in described.devices)
        return replace(self.soc.platform, regions=regions, c_header=header)


def memory_map(
    soc: SoC,
    *,
    reset_address: int | None = None,
    cached: Sequence[tuple[int, int]] = (),
    uncached: Sequence[tuple[int, int]] = (),
    rom: tuple[int, int] | None = None,
) -> MemoryMap:
    """The design's own map, with changes. Each range is a base and a size.

    `cached` ranges replace its RAMs, and `uncached` ones its devices. `rom` can be read and run.
    A `reset_address` outside all those that can be run moves the boot ROM there.
    """
    if reset_address is None and not (cached or uncached or rom):
        return MemoryMap(soc, soc.rom.region)
    soc.core.of_bricks("Exporting with another memory map")
    rams = [
        Ram(size, base=base, name=_numbered("ram", number))
        for number, (base, size) in enumerate(_checked("--cached", cached))
    ] or soc.rams
    windows = tuple(
        Region(_numbered("uncached", number), base, size)
        for number, (base, size) in enumerate(_checked("--uncached", uncached))
    )
    flash = next(iter(_checked("--rom", [rom] if rom else [])), None)
    own = [device for device in soc.devices if not isinstance(device, Ram | BootRom)]
    kept = [d for d in own if not windows or any(_covers(each, d.region) for each in windows)]
    _check_overlaps(rams, windows, flash, kept)

    if reset_address is None:
        reset_address = flash.base if flash else _usual_start(soc, rams)
    if not 0 <= reset_address < 1 << ADDRESS_BITS or reset_address % 4:
        raise CooscaError(
            f"The core cannot start at {reset_address:#x}. Choose a multiple of 4 below 4 GiB."
        )
    rams = sorted(rams, key=lambda ram: not _holds(ram.region, reset_address))
    in_rom = not any(d.region.executable and _holds(d.region, reset_address) for d in rams + kept)
    taken = [device.region for device in rams + kept]
    base = _rom_base(soc, reset_address, flash, taken) if in_rom else _free_place(soc.rom, taken)
    mapped = SoC(
        soc.core,
        [*rams, *kept, BootRom(soc.rom.code, base=base)],
        clock_hz=soc.clock_hz,
        cycles_per_tick=soc.cycles_per_tick,
        reset_address=reset_address,
    )
    region = mapped.rom.region if in_rom or flash else None
    if region and flash:
        region = replace(region, base=flash.base, size=flash.size)
    left_out = tuple(device.name for device in own if device not in kept)
    return MemoryMap(mapped, region, windows, flash is not None, left_out)


def _numbered(name: str, number: int) -> str:
    return f"{name}{number + 1}" if number else name


def _holds(span: Span, address: int) -> bool:
    return span.base <= address < span.end


def _covers(outer: Span, inner: Span) -> bool:
    return outer.base <= inner.base and inner.end <= outer.end


def _overlap(one: Span, other: Span) -> bool:
    return one.base < other.end and other.base < one.end


def _shown(span: Span) -> str:
    return str(AddressRange(span.base, span.size))


def _checked(option: str, given: Sequence[tuple[int, int]]) -> list[AddressRange]:
    if len(given) > MOST_RANGES:
        raise CooscaError(f"{option} takes at most {MOST_RANGES} ranges. Join some of them.")
    ranges = [AddressRange(*each) for each in given]
    for each in ranges:
        if each.base % PAGE or each.size % PAGE or not 0 <= each.base < each.end <= 1 << 32:
            raise CooscaError(
                f"{option} {each} must be whole pages of 4 KiB within the first 4 GiB, "
                "such as 0x40000000+64KiB or 0x40000000-0x4000ffff."
            )
    return ranges


def _check_overlaps(
    rams: Sequence[Ram],
    windows: Sequence[Region],
    flash: AddressRange | None,
    devices: Sequence[Device],
) -> None:
    """The ROM may lie inside an uncached range, as it is not cached either."""
    memories: list[tuple[str, Span]] = [("The cached RAM", ram.region) for ram in rams]
    uncached = [("The uncached range", each) for each in windows]
    rom = [("The ROM", flash)] if flash else []
    named = [(f"The design's {device.name}", device.region) for device in devices]
    pairs = [*combinations([*memories, *uncached], 2), *combinations([*memories, *rom, *named], 2)]
    for (one, first), (other, second) in pairs:
        if _overlap(first, second):
            raise CooscaError(
                f"{one} at {_shown(first)} overlaps {other[0].lower()}{other[1:]} at "
                f"{_shown(second)}. Choose --cached and --uncached ranges that lie apart."
            )


def _usual_start(soc: SoC, rams: Sequence[Ram]) -> int:
    was_in_ram = _holds(soc.ram.region, soc.reset_address)
    if was_in_ram != any(_holds(ram.region, soc.reset_address) for ram in rams):
        now = "no longer" if was_in_ram else "now"
        raise CooscaError(
            f"The design starts at {soc.reset_address:#x}, which is {now} in RAM. "
            "Say where the core starts with --reset-address."
        )
    return soc.reset_address


def _rom_base(soc: SoC, start: int, flash: AddressRange | None, taken: Sequence[Region]) -> int:
    """The boot code keeps its place relative to the reset address."""
    base = start - (soc.reset_address - soc.rom.base) * _holds(soc.rom.region, soc.reset_address)
    boot = AddressRange(base, soc.rom.size)
    if flash and not _covers(flash, AddressRange(base, len(soc.rom.image))):
        raise CooscaError(
            f"The core cannot start at {start:#x}. Choose an address in RAM, or one in the ROM at "
            f"{flash} with {len(soc.rom.image)} bytes after it for the boot code."
        )
    if base % 8:
        raise CooscaError(f"Boot code cannot start at {start:#x}. Choose a multiple of 8.")
    if clash := next((region for region in taken if _overlap(region, boot)), None):
        raise CooscaError(
            f"The core cannot start at {start:#x}: its boot ROM would overlap {clash.name} at "
            f"{_shown(clash)}. Choose an address in RAM, or one that is free."
        )
    return base


def _free_place(rom: BootRom, taken: Sequence[Region]) -> int:
    """A SoC must have a ROM, even one that the map then leaves out."""
    for base in (rom.base, 0, *(region.end + -region.end % PAGE for region in taken)):
        place = AddressRange(base, rom.size)
        if place.end <= 1 << ADDRESS_BITS and not any(_overlap(place, each) for each in taken):
            return base
    raise CooscaError("The cached ranges leave no addresses for devices. Make one smaller.")
