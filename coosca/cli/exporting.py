"""The options that say how the core alone is exported, which `verilog` and `asic` share."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import get_args

from coosca.errors import CooscaError
from coosca.export import ExportedVerilog, MemoryMap, core_verilog, memory_map
from coosca.export.ranges import AddressRange
from coosca.export.standalone import CORE_MODULE
from coosca.system import SoC
from coosca.system.devices.ram import PAGE
from coosca.system.options import parse_size
from coosca.tools import say, working
from coosca.tops.standalone import OutsideBus

CORE_OPTIONS = ("bus", "reset_address", "cached", "uncached", "rom", "boot_rom")


def _address(text: str) -> int:
    plain = text.strip().lower()
    if re.fullmatch(r"0x[0-9a-f]+(_[0-9a-f]+)*", plain):
        return int(plain, 16)
    # Any other row of digits is more likely hexadecimal that has lost its 0x.
    if re.fullmatch(r"0+|[1-9][0-9]*", plain) and int(plain) % PAGE in (0, PAGE - 1):
        return int(plain)
    raise ArgumentTypeError(f"{text!r} is not an address, such as 0x80000000")


def _range(text: str) -> AddressRange:
    try:
        first, sign, rest = re.split(r"([-+])", text)
        base = _address(first)
        return AddressRange(base, parse_size(rest) if sign == "+" else _address(rest) + 1 - base)
    except ValueError:
        raise ArgumentTypeError(
            f"{text!r} is not a range, such as 0x40000000+64MiB or 0x40000000-0x43ffffff"
        ) from None


def add_core_options(parser: ArgumentParser) -> None:
    parser.add_argument("--name", help="the name of the top module")
    add = parser.add_argument_group(
        "the core alone", "A RANGE is BASE+SIZE or FIRST-LAST."
    ).add_argument
    add("--bus", choices=get_args(OutsideBus), type=str.lower, help="what it speaks (default axi4)")
    add("--reset-address", type=_address, metavar="ADDRESS", help="where it starts")
    for name, summary in {
        "--cached": "RAM, in place of the design's; may be repeated",
        "--uncached": "where the devices are; may be repeated",
    }.items():
        add(name, type=_range, action="append", metavar="RANGE", help=summary)
    add("--rom", type=_range, action="append", metavar="RANGE", help="your ROM or flash")
    add("--boot-rom", action="store_true", default=None, help="put the boot ROM inside the module")


def map_from(arguments: Namespace, soc: SoC) -> MemoryMap:
    if arguments.rom and arguments.rom[1:]:
        raise CooscaError("There can be only one --rom. Give a range that covers them all.")
    layout = memory_map(
        soc,
        reset_address=arguments.reset_address,
        cached=arguments.cached or (),
        uncached=arguments.uncached or (),
        rom=arguments.rom and arguments.rom[0],
    )
    if layout.left_out:
        say(
            f"No uncached range holds the design's {', '.join(layout.left_out)}, so the header, "
            "the device tree and programs go without."
        )
    return layout


def core_from(arguments: Namespace, layout: MemoryMap, *, asic: bool) -> ExportedVerilog:
    name = CORE_MODULE if arguments.name is None else arguments.name
    with working("Elaborating"):
        return core_verilog(
            layout,
            name=name,
            bus=arguments.bus or "axi4",
            boot_rom=bool(arguments.boot_rom),
            asic=asic,
        )
