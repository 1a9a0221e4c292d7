"""Radiona's ULX3S with the ECP5-85F. Its 32 MiB of SDRAM are enough for Linux."""

from amaranth_boards.ulx3s import ULX3S_85F_Platform

from coosca.synthesize import Board, Sdram


def board() -> Board:
    return Board(
        ULX3S_85F_Platform,
        Sdram(),
        clock_hz=40_000_000,
        design="standard",
        programmer="ulx3s",
        jtag_cable="interface/ft232r/radiona_ulx3s.cfg",
    )
