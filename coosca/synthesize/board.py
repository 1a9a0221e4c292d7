"""What a board file declares, and how a design is fitted to the board."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from amaranth import Module

from coosca.errors import CooscaError
from coosca.software import Program
from coosca.synthesize.boot_code import boot_code
from coosca.synthesize.families import Family, family_of
from coosca.synthesize.memories import BoardMemory
from coosca.system import BootRom, Device, Finisher, Gpio, SoC, Uart, load_design
from coosca.system.blame import blaming_the_design
from coosca.system.circuit import SoCCircuit
from coosca.system.importer import run_file
from coosca.system.loader import find_file
from coosca.tools import shipped

_SLOT = 1 << 16


@dataclass(frozen=True)
class Board:
    platform: Callable[[], Any]
    """Makes an Amaranth platform with a `uart`. Its `led`s and `button`s go to the GPIO."""
    memory: BoardMemory
    clock_hz: int
    design: str = "tiny"
    """The design that is built when none is named."""
    programmer: str | None = None
    """The name that openFPGALoader knows the board by."""
    connect: Callable[[Module, Any, SoCCircuit], None] | None = None
    """`connect(m, platform, circuit)` joins the pins of the design's own devices to the board's."""
    name: str = "board"
    """Its file's name, once loaded."""

    @cached_property
    def family(self) -> Family:
        return family_of(self.platform())

    def numbers_of(self, resource: str) -> list[int]:
        return sorted(number for name, number in self.platform().resources if name == resource)

    def fit(self, soc: SoC | None = None, program: Program | None = None) -> SoC:
        """The design with this board's clock, RAM and GPIO, and the loader in its ROM.

        With `program` the ROM holds that too, and starts it at power-up.
        """
        soc = soc or load_design(self.design)
        counts = [min(max(len(self.numbers_of(name)), 1), 32) for name in ("led", "button")]
        needed = [device for device in (Uart(), Finisher()) if not soc.device(type(device))]
        ram = self.memory.ram(soc.ram)
        gpio = Gpio(*counts)
        _move_clear_of(gpio, soc)
        soc = soc.with_devices(ram, gpio, *needed, clock_hz=self.clock_hz)
        return soc.with_devices(BootRom(boot_code(soc.platform, program)))


def _move_clear_of(added: Device, soc: SoC) -> None:
    """A design's own devices keep their addresses, so what a board adds gives way."""
    for other in soc.devices:
        overlaps = other.base < added.region.end and added.base < other.region.end
        if overlaps and other.name != added.name:
            added.base = -(-other.region.end // _SLOT) * _SLOT


def shipped_boards() -> dict[str, Path]:
    return {file.stem: file for file in sorted(shipped("fpga").glob("*.py"))}


def load_board(name_or_path: str | os.PathLike) -> Board:
    """Run a board file, and call its `board` function."""
    path = find_file("board", name_or_path, shipped_boards())
    with blaming_the_design():
        function = getattr(run_file(path, [shipped("fpga"), shipped("soc")]), "board", None)
        board = function() if callable(function) else None
        if not isinstance(board, Board):
            raise CooscaError(f"{path} is not a board file. It needs `def board() -> Board:`.")
        platform = board.platform()
    if not board.numbers_of("uart") or platform.default_clk is None:
        raise CooscaError(
            f"The platform in {path} needs a default clock, and a `uart` resource for the console "
            "and the loader. Add what it lacks with `add_resources`."
        )
    beside = path.parent / board.design
    return replace(board, name=path.stem, design=str(beside) if beside.is_file() else board.design)
