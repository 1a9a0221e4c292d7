"""The options that name a library of standard cells, which `asic` and `sweep` share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from coosca.synthesize.asic import Library


def quantity(text: str, unit: str, least: float, most: float) -> float:
    try:
        if least <= (value := float(text.lower().removesuffix(unit.lower()))) <= most:
            return value
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number of {unit} from {least:g} to {most:g}")


def add_library(parser: ArgumentParser, *, required: bool) -> None:
    add = parser.add_argument
    add("--liberty", type=Path, required=required, metavar="FILE", help="the standard cells' .lib")
    add("--dont-use", action="append", default=[], metavar="PATTERN", help="cells to avoid")
    add(
        "--sram-access",
        type=lambda text: quantity(text, "ns", 0, 100),
        default=0,
        metavar="NS",
        help="how long after the clock an SRAM's data comes (default 0)",
    )


def library_from(arguments: Namespace) -> "Library":
    from coosca.synthesize.asic import read_library  # slow to import

    access = arguments.sram_access
    return read_library(arguments.liberty, dont_use=arguments.dont_use, sram_access_ns=access)
