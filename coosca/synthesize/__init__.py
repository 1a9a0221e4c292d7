"""Boards, bitstreams, and reports of area and timing."""

from coosca.synthesize.bare_core import measure_core
from coosca.synthesize.board import Board, load_board, shipped_boards
from coosca.synthesize.board_simulation import SimulatedBoard
from coosca.synthesize.build import build_for_board, flash
from coosca.synthesize.memories import BoardMemory, Ice40Spram, OnChipRam, Sdram, ZynqDdr
from coosca.synthesize.report import Area, PathStep, Report
from coosca.synthesize.running import load_program, serve_terminal, simulate_program
from coosca.synthesize.sdram import SdramChip
from coosca.synthesize.serial_loader import Image

__all__ = [
    "Area",
    "Board",
    "BoardMemory",
    "Ice40Spram",
    "Image",
    "OnChipRam",
    "PathStep",
    "Report",
    "Sdram",
    "SdramChip",
    "SimulatedBoard",
    "ZynqDdr",
    "build_for_board",
    "flash",
    "load_board",
    "load_program",
    "measure_core",
    "serve_terminal",
    "shipped_boards",
    "simulate_program",
]
