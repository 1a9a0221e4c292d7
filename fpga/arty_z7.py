"""Digilent's Arty Z7-20, a Zynq-7020, as a Vivado project. RAM is the upper half of its DDR.

The board's USB serial port belongs to the Arm side, so the console is on Pmod JA: pin 2 sends,
and pin 3 receives. A design's JTAG port is on Pmod JB.
"""

from amaranth.build import Attrs
from amaranth_boards.arty_z7 import ArtyZ720Platform
from amaranth_boards.resources import UARTResource

from coosca.synthesize import Board, ZynqDdr, jtag_resource


class Platform(ArtyZ720Platform):
    resources = [
        *ArtyZ720Platform.resources,
        UARTResource(0, tx="2", rx="3", conn=("pmod", 0), attrs=Attrs(IOSTANDARD="LVCMOS33")),
        jtag_resource("1 2 3 4", conn=("pmod", 1), attrs=Attrs(IOSTANDARD="LVCMOS33")),
    ]


def board() -> Board:
    return Board(
        Platform,
        ZynqDdr(board_part="*:arty-z7-20:*"),
        clock_hz=50_000_000,
        design="standard",
        programmer="arty_z7_20",
        reset_button=("button", 3),
    )
