"""Assembles the boot ROM of a board: the serial loader, and perhaps a program."""

import struct

from coosca.errors import CooscaError
from coosca.software import Program, assemble
from coosca.system import Platform
from coosca.tools import shipped

LARGEST_PROGRAM = 960 << 10
"""The ROM must end below the finisher."""


def boot_code(platform: Platform, program: Program | None) -> bytes:
    uart = platform.region("uart")
    assert uart is not None
    flags = [f"-DUART={uart.base:#x}"]
    flags += ["-DHAS_FENCE_I"] if "zifencei" in platform.hart.extensions else []
    table = _program_table(platform, program) if program else bytes(4)
    text = shipped("fpga", "loader.S").read_text()
    text = text.replace("PROGRAM_TABLE", "\n".join(f".word {word}" for (word,) in _words(table)))
    return assemble(text, platform, flags).segments[0].data


def _program_table(platform: Platform, program: Program) -> bytes:
    """fpga/loader.S describes the layout."""
    program.check(platform, force=True)
    table = struct.pack("<I", program.entry)
    for segment in program.segments:
        if segment.size:
            sizes = struct.pack("<3I", segment.address, len(segment.data), segment.size)
            table += sizes + segment.data + bytes(-len(segment.data) % 4)
    if len(table) > LARGEST_PROGRAM:
        raise CooscaError(
            f"{program.name} takes {len(table) >> 10} KiB, and a ROM holds at most "
            f"{LARGEST_PROGRAM >> 10} KiB. Drop --program, and send it with `coosca fpga load`."
        )
    return table + bytes(4)


def _words(data: bytes) -> list[tuple[int]]:
    return list(struct.iter_unpack("<I", data))
