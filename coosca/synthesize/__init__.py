"""Bitstreams, and reports of area and timing. Users import the boards' classes from here too."""

from coosca.boards.board import Board, load_board
from coosca.boards.flashing import flash
from coosca.boards.hardware.jtag import jtag_resource
from coosca.boards.hardware.memories import Ice40Spram, OnChipRam, Sdram, ZynqDdr
from coosca.boards.hardware.sdram import SdramChip
from coosca.boards.loader.frames import Image
from coosca.boards.running import load_program, simulate_program
from coosca.boards.simulation import SimulatedBoard
from coosca.synthesize.bare_core import measure_core
from coosca.synthesize.build import build_for_board
from coosca.synthesize.report import Report

__all__ = [
    "Board",
    "Ice40Spram",
    "Image",
    "OnChipRam",
    "Report",
    "Sdram",
    "SdramChip",
    "SimulatedBoard",
    "ZynqDdr",
    "build_for_board",
    "flash",
    "jtag_resource",
    "load_board",
    "load_program",
    "measure_core",
    "simulate_program",
]
