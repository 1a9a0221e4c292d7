"""One self-contained Verilog file: the core alone, or the whole SoC."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from coosca.errors import CooscaError, suggest
from coosca.export.page import GENERATED, page
from coosca.export.ranges import MemoryMap, memory_map
from coosca.netlist.chip import ChipVerilog, chip_verilog
from coosca.netlist.ports import Port
from coosca.netlist.sources import Source
from coosca.netlist.syntax import Names
from coosca.netlist.verilog import to_verilog
from coosca.system import Device, SoC
from coosca.system.devices.ram import LARGEST_ON_CHIP
from coosca.system.sources import sources_of
from coosca.system.user_errors import showing_user_lines
from coosca.tops.standalone import AXI_LATENCY, CoreTop, OutsideBus, SoCTop, Top

DEFAULT_RAM = 64 << 10
CORE_MODULE, SOC_MODULE = "coosca_core", "coosca_soc"
LONGEST_NAME = 64


@dataclass(frozen=True)
class ExportedVerilog:
    """The `text` of a file whose top level is called `module`, and has `ports`."""

    module: str
    text: str
    ports: dict[str, Port]
    soc: SoC
    """The design as exported, with the RAM that it really has."""
    memory_map: MemoryMap
    is_system_verilog: bool = False
    """It holds a user's SystemVerilog, so tools must read it as that."""
    bus: OutsideBus | None = None
    """What the core alone speaks. It is None for a whole SoC."""
    inside: tuple[str, ...] = ()
    """The names of the devices that were exported with the core alone."""
    chip: ChipVerilog | None = None
    """With `asic`, its `memories` and its `start_cycles`."""

    def page(self) -> str:
        """Markdown that lists the ports and the memory map."""
        return page(self)


def with_export_ram(soc: SoC, ram: int | Literal["axi"] = DEFAULT_RAM) -> SoC:
    """The design with the RAM that `soc_verilog` gives it. Build programs for its platform."""
    if ram == "axi":
        return soc.with_devices(soc.ram.replace(latency=AXI_LATENCY, dual_port=False))
    if ram > LARGEST_ON_CHIP:
        raise CooscaError("RAM on the chip holds at most 16 MiB. For more, use --ram axi.")
    return soc.with_devices(soc.ram.replace(size=ram, latency=1))


def soc_verilog(
    soc: SoC,
    *,
    ram: int | Literal["axi"] = DEFAULT_RAM,
    contents: bytes | Mapping[str, bytes] = b"",
    name: str = SOC_MODULE,
    asic: bool = False,
) -> ExportedVerilog:
    """The module `name`, whose first RAM is `ram` bytes on the chip, or an AXI4 port.

    `contents` is what that RAM starts with, or what each RAM does, by its name.
    With `asic` there are no initial values, and each memory is a module of its own.
    """
    module, soc = name, with_export_ram(soc, ram)
    rams = {each.name: each for each in soc.rams}
    images = dict(contents) if isinstance(contents, Mapping) else {soc.ram.name: contents}
    for name, image in images.items():
        if name not in rams:
            raise CooscaError(f"The design has no RAM called {name}. {suggest(name, rams)}")
        if len(image) > (0 if ram == "axi" and name == soc.ram.name else rams[name].size):
            mend = "Choose its size with --ram." if name == soc.ram.name else f"Enlarge {name}."
            raise CooscaError(
                f"The program's {len(image)} bytes need RAM on the chip that holds them. {mend}"
            )
    soc = soc.with_devices(*(rams[name].replace(contents=data) for name, data in images.items()))
    return _export(SoCTop(soc, axi=ram == "axi"), module, soc.sources, memory_map(soc), asic=asic)


def core_verilog(
    soc: SoC | MemoryMap,
    *,
    name: str = CORE_MODULE,
    bus: OutsideBus = "axi4",
    boot_rom: bool = False,
    asic: bool = False,
) -> ExportedVerilog:
    """The core alone, as the module `name`. It refuses any address outside the design's memory
    map, or outside the one that `memory_map` made of it.

    `boot_rom` puts that ROM inside the module. With `asic` there are no initial values, and each
    memory is a module of its own.
    """
    layout = soc if isinstance(soc, MemoryMap) else memory_map(soc)
    if bus not in (known := get_args(OutsideBus)):
        raise CooscaError(f"There is no bus called {bus}. {suggest(bus, known)}")
    if boot_rom and (layout.rom_holds_programs or not layout.starts_in_rom):
        raise CooscaError(
            "--boot-rom is of no use to a core that starts in RAM, or that has a --rom of yours. "
            "Leave it out, or choose a free --reset-address and no --rom."
        )
    inside: list[Device] = [layout.soc.rom] if boot_rom else []
    top = CoreTop(layout.soc, bus=bus, regions=layout.regions, inside=inside)
    return export_core(top, name, layout, asic=asic)


def export_core(top: CoreTop, name: str, layout: MemoryMap, *, asic: bool) -> ExportedVerilog:
    sources = (*top.soc.core.sources, *sources_of([*top.soc.core.bricks, *top.devices]))
    exported = _export(top, name, sources, layout, asic=asic)
    return replace(exported, bus=top.bus, inside=tuple(device.name for device in top.devices))


def _export(
    top: Top, module: str, sources: Sequence[Source], layout: MemoryMap, *, asic: bool
) -> ExportedVerilog:
    _check_name(module)
    prefix = "" if module in (CORE_MODULE, SOC_MODULE) else f"{module}__own__"
    with showing_user_lines():
        chip = (
            chip_verilog(top, module, top.ports, sources=sources, prefix=prefix) if asic else None
        )
        text = (
            chip.text
            if chip
            else to_verilog(top, module, top.ports, sources=sources, prefix=prefix)
        )
    if module in top.ports.signals:
        raise CooscaError(f"The module has a port called {module}. Give it another name.")
    system_verilog = any(source.is_system_verilog for source in sources)
    text, ports = f"// {GENERATED}\n{text}", top.ports.describe()
    return ExportedVerilog(module, text, ports, top.soc, layout, system_verilog, chip=chip)


def _check_name(name: str) -> None:
    """The inner modules are called NAME__part, so a name with `__` could be one of those."""
    plain = re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name) and Names().claim(name) == name
    if not plain or len(name) > LONGEST_NAME:
        raise CooscaError(
            f"A module cannot be called {name!r}. Choose a name such as my_cpu, of up to "
            f"{LONGEST_NAME} letters, digits and single underscores, that is no word of Verilog."
        )
