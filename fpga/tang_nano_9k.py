"""Sipeed's Tang Nano 9K. A design's JTAG port is on the header pins 25 to 28."""

from amaranth.build import Attrs
from amaranth_boards.tang_nano_9k import TangNano9kPlatform

from coosca.synthesize import Board, OnChipRam, jtag_resource


class Platform(TangNano9kPlatform):
    resources = [
        *TangNano9kPlatform.resources,
        jtag_resource("25 26 27 28", attrs=Attrs(IO_TYPE="LVCMOS33")),
    ]


def board() -> Board:
    return Board(
        Platform,
        OnChipRam(32 << 10),
        clock_hz=27_000_000,
        design="tiny",
        programmer="tangnano9k",
        reset_button=("button", 1),
    )
