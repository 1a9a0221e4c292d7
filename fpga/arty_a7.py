"""Digilent's Arty A7-35, as a Vivado project. Its DDR3 is not used."""

from amaranth_boards.arty_a7 import ArtyA7_35Platform

from coosca.synthesize import Board, OnChipRam


def board() -> Board:
    return Board(
        ArtyA7_35Platform,
        OnChipRam(128 << 10),
        clock_hz=50_000_000,
        design="standard",
        programmer="arty_a7_35t",
    )
