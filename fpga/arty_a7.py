"""Digilent's Arty A7-35, as a Vivado project. Its DDR3 is not used.

A design's JTAG port is on Pmod JD.
"""

from amaranth.build import Attrs
from amaranth_boards.arty_a7 import ArtyA7_35Platform

from coosca.synthesize import Board, OnChipRam, jtag_resource


class Platform(ArtyA7_35Platform):
    resources = [
        *ArtyA7_35Platform.resources,
        jtag_resource("1 2 3 4", conn=("pmod", 3), attrs=Attrs(IOSTANDARD="LVCMOS33")),
    ]


def board() -> Board:
    return Board(
        Platform,
        OnChipRam(128 << 10),
        clock_hz=50_000_000,
        design="standard",
        programmer="arty_a7_35t",
    )
