"""What a board file declares, and how a design is fitted to the board."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from amaranth import Module

from coosca.boards.corrections import correct
from coosca.boards.families import Family, family_of
from coosca.boards.hardware.jtag import fit_jtag
from coosca.boards.hardware.memories import BoardMemory
from coosca.boards.hardware.reset import distributed
from coosca.boards.loader.boot_code import boot_code
from coosca.boards.loader.frames import can_make
from coosca.errors import CooscaError
from coosca.software import Program
from coosca.system import BootRom, Device, Finisher, Gpio, SoC, Uart, load_design
from coosca.system.circuit import SoCCircuit
from coosca.system.devices.ram import PAGE
from coosca.system.devices.uart import BAUD
from coosca.system.importer import run_file
from coosca.system.loader import find_file
from coosca.system.user_errors import showing_user_lines
from coosca.tools import shipped

_SLOT = 1 << 16
_END_OF_ADDRESSES = 1 << 32


@dataclass(frozen=True)
class Board:
    """An FPGA board: its pins, its memory, and the clock at which the SoC runs on it.

    A board file's function `board` returns one, and `load_board` runs that file. `fit` then
    adapts a design to the board, and `build_for_board` or `SimulatedBoard` takes the result.
    """

    platform: Callable[[], Any]
    """Makes an Amaranth platform with a `uart`. Its `led`s and `button`s go to the GPIO."""
    memory: BoardMemory
    """What holds the design's first RAM: `OnChipRam`, `Ice40Spram`, `Sdram` or `ZynqDdr`."""
    clock_hz: int
    """The SoC's clock, which is made from the board's oscillator."""
    design: str = "tiny"
    """The design that is built when none is named."""
    programmer: str | None = None
    """The name that openFPGALoader knows the board by."""
    connect: Callable[[Module, Any, SoCCircuit], None] | None = None
    """`connect(m, platform, circuit)` joins the pins of the design's own parts to the board's."""
    name: str = "board"
    """Its file's name, once loaded."""
    reset_button: tuple[str, int] | None = None
    """The name and number of the resource that resets the SoC, such as `("button", 0)`.

    By default it is the platform's own reset or power button, if it has one.
    """
    jtag_cable: str | None = None
    """OpenOCD's file for the board's own cable, if that reaches the design's JTAG port."""

    def make_platform(self) -> Any:
        """A fresh Amaranth platform, none of whose pins has been requested yet."""
        platform = self.platform()
        correct(platform)
        platform.distribute_reset = partial(distributed, platform=platform)
        return platform

    @cached_property
    def family(self) -> Family:
        """The family of the board's FPGA."""
        return family_of(self.platform())

    @cached_property
    def reset_resource(self) -> tuple[str, int] | None:
        """`reset_button`, or else its default."""
        platform = self.platform()
        usual = [(platform.default_rst, 0), ("button_pwr", 0)]
        return self.reset_button or next((key for key in usual if key in platform.resources), None)

    def numbers_of(self, resource: str) -> list[int]:
        """The numbers of the platform's resources of one name, such as `"led"`."""
        return sorted(number for name, number in self.make_platform().resources if name == resource)

    def fit(self, soc: SoC | None = None, program: Program | None = None) -> SoC:
        """Gives the design with this board's clock, RAM and GPIO, and the loader in its ROM.

        Without `soc` it takes the board's own `design`. With `program` the ROM holds that too,
        and starts it at power-up.
        """
        if not can_make(BAUD, self.clock_hz):
            raise CooscaError(
                f"A clock of {self.clock_hz / 1e6:g} MHz cannot make the console's {BAUD} baud "
                "closely enough. Choose a clock of 2 MHz or more."
            )
        soc = fit_jtag(soc or load_design(self.design), self.platform())
        counts = [min(max(len(self.numbers_of(name)), 1), 32) for name in ("led", "button")]
        for device in (Uart(), Finisher(), Gpio(*counts)):
            own = next((other for other in soc.devices if other.name == device.name), None)
            if own is None or isinstance(device, Gpio):
                device.base = own.base if own else _free_address(device, soc)
                soc = soc.with_devices(device)
        ram = self.memory.ram(soc.ram)
        ram = ram.replace(size=min(ram.size, _room_above(ram, soc) // PAGE * PAGE))
        soc = soc.with_devices(ram, clock_hz=self.clock_hz, reset_address=soc.rom.base)
        code = boot_code(soc.platform, program, _room_above(soc.rom, soc))
        return soc.with_devices(BootRom(code, base=soc.rom.base))


def _free_address(added: Device, soc: SoC) -> int:
    """A design's own devices keep their addresses, so what a board adds gives way."""
    base = added.base
    for other in soc.devices:
        if other.base < base + added.size and base < other.region.end:
            base = -(-other.region.end // _SLOT) * _SLOT
    return base


def _room_above(device: Device, soc: SoC) -> int:
    """How large a device may grow before it meets the next one."""
    later = (other.base for other in soc.devices if other.base > device.base)
    return min(later, default=_END_OF_ADDRESSES) - device.base


def shipped_boards() -> dict[str, Path]:
    return {file.stem: file for file in sorted(shipped("fpga").glob("*.py"))}


def load_board(name_or_path: str | os.PathLike) -> Board:
    """Gives the `Board` of a shipped board, such as `"ulx3s"`, or of your own board file."""
    path = find_file("board", name_or_path, shipped_boards())
    with showing_user_lines():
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
    if board.reset_button is not None and board.reset_button not in list(platform.resources):
        raise CooscaError(
            f"The platform in {path} has no resource {board.reset_button!r}. Give `reset_button` "
            'the name and number of one, such as ("button", 0).'
        )
    beside = path.parent / board.design
    return replace(board, name=path.stem, design=str(beside) if beside.is_file() else board.design)
