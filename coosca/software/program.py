"""A program that is ready to load: its memory image, its symbols and its source lines."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from coosca.errors import CooscaError
from coosca.software.toolchain import march
from coosca.system.alternatives import shipped_alternatives
from coosca.system.platform import Platform
from coosca.tools import decode

# What an ELF may be labelled with, beside the design's own extensions: their parts, and hints.
_PARTS = {"m": {"zmmul"}, "a": {"zaamo", "zalrsc"}, "c": {"zca"}, "d": {"zcd"}, "f": {"zcf"}}
_HARMLESS = {"e", "b", "zicntr", "zihpm", "zihintpause", "zihintntl"}


@dataclass(frozen=True)
class Segment:
    """A run of bytes that is loaded into memory."""

    address: int
    """The physical address of its first byte."""
    data: bytes = field(repr=False)
    size: int
    """How many bytes it takes in memory. Those after `data` are zero."""


class SourceLine(NamedTuple):
    """A file, and the number of a line in it, counted from 1."""

    path: str
    line: int


class Symbol(NamedTuple):
    address: int
    size: int
    name: str
    is_code: bool


@dataclass(frozen=True)
class Program:
    """A program that is ready to run, as `build_program` and `read_elf` give it.

    It holds its whole file, so it can be sent to another process.
    """

    name: str
    content: bytes = field(repr=False)
    xlen: int
    entry: int
    segments: tuple[Segment, ...]
    extensions: frozenset[str]
    """Those that the file is labelled with."""

    def check(self, platform: Platform, *, force: bool = False) -> None:
        """Raises unless the program suits the platform. `force` overlooks its extensions."""
        if not (complaint := self._complaint(platform, force)):
            return
        others = shipped_alternatives() if not self._suits_hart(platform, force) else ()
        suitable = (words for words, soc in others if not self._complaint(soc.platform, False))
        if words := next(suitable, None):
            complaint += f" It runs as it is with {words}."
        raise CooscaError(complaint)

    def _lacking(self, platform: Platform) -> frozenset[str]:
        own = platform.hart.extensions
        return self.extensions - own.union(_HARMLESS, *(_PARTS.get(name, ()) for name in own))

    def _suits_hart(self, platform: Platform, force: bool) -> bool:
        return self.xlen == platform.hart.xlen and (force or not self._lacking(platform))

    def _complaint(self, platform: Platform, force: bool) -> str | None:
        hart = platform.hart
        rebuild = f"Build it with -march={march(hart)} -mabi={hart.abi}"
        if self.xlen != hart.xlen:
            return (
                f"{self.name} is a {self.xlen}-bit program, but the design is {hart.xlen}-bit. "
                f"{rebuild}, or choose another --design."
            )
        if (lacking := self._lacking(platform)) and not force:
            lacking = lacking.difference(*(_PARTS.get(name, ()) for name in lacking))
            names = ", ".join(name.capitalize() for name in sorted(lacking))
            return (
                f"{self.name} was built for extensions that the design ({hart.isa}) lacks: "
                f"{names}. {rebuild}, or pass --force if it does not use them."
            )
        for segment in self.segments:
            start, end = segment.address, segment.address + segment.size
            ram = platform.ram_at(start)
            if not ram.base <= start <= end <= ram.end:
                too_large = ram.base <= start < ram.end
                return (
                    f"{self.name} has a segment from {start:#x} to {end:#x}, outside RAM "
                    f"({ram.base:#x} to {ram.end:#x}). "
                    + (
                        "Make the program smaller, or give the design more RAM."
                        if too_large
                        else f"Link it at {ram.base:#x}, or give coosca its sources. "
                        "A program for Linux goes to `coosca linux --add`."
                    )
                )
        if not any(0 <= self.entry - part.address < len(part.data) for part in self.segments):
            return (
                f"{self.name} starts at {self.entry:#x}, where it has no code. "
                "Link it with -Wl,--entry=_start, and make _start global."
            )
        return None

    @cached_property
    def symbols(self) -> dict[str, int]:
        """The address of each function, variable and label, by its name."""
        return {symbol.name: symbol.address for symbol in self.symbol_table}

    @cached_property
    def symbol_table(self) -> list[Symbol]:
        """Locals come before globals, so that a global wins where both have one name."""
        from coosca.software.elf import read_symbols

        return read_symbols(self.content)

    def function_at(self, address: int) -> str | None:
        """The function that holds `address`, or in assembly the nearest label before it."""
        symbol = self._enclosing(address)
        return symbol.name if symbol else None

    def symbol_at(self, address: int) -> str | None:
        """Names an address in the code by the function that holds it, as in `main+0x1c`."""
        if not (symbol := self._enclosing(address)):
            return None
        offset = address - symbol.address
        return f"{symbol.name}+{offset:#x}" if offset else symbol.name

    def source_line(self, address: int) -> SourceLine | None:
        """The line that the code at `address` comes from, or None if that is not known."""
        index = bisect_right(self._lines, address, key=lambda row: row[0])
        return self._lines[index - 1][1] if index else None

    def source_text(self, path: str) -> list[str]:
        """The lines of a file that `source_line` names. There are none if it cannot be read."""
        try:
            text = decode(Path(path).read_bytes()) if Path(path).is_file() else ""
        except OSError:
            return []
        return re.split(r"\r\n|\r|\n", text) if text else []

    @cached_property
    def functions(self) -> list[Symbol]:
        """Functions, and the labels in code outside any function, by address and with sizes."""
        from coosca.software.elf import read_functions

        return read_functions(self.content, self.symbol_table)

    def _enclosing(self, address: int) -> Symbol | None:
        index = bisect_right(self.functions, address, key=lambda symbol: symbol.address)
        symbol = self.functions[index - 1] if index else None
        return symbol if symbol and address < symbol.address + symbol.size else None

    @cached_property
    def _lines(self) -> list[tuple[int, SourceLine | None]]:
        from coosca.software.elf import read_lines

        return read_lines(self.content)
