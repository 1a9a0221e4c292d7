"""How far the reference runs."""

import ctypes
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches

from coosca.errors import CooscaError
from coosca.simulate.machine import Machine
from coosca.simulate.native import NEVER
from coosca.software import Program

Skip = int | str | bytes
"""A number of instructions; a symbol or `*ADDRESS`; or text that the program sends to the UART."""


@dataclass(frozen=True)
class Goal:
    description: str
    """It completes the words "before it"."""
    instructions: int = NEVER
    pc: int | None = None
    text: bytes = b""

    def give_to(self, machine: Machine) -> None:
        pc = None if self.pc is None else ctypes.c_uint64(self.pc)
        machine.call.set_goal(self.instructions, pc, self.text, len(self.text))


def find_goal(skip: Skip, program: Program | None) -> Goal:
    if isinstance(skip, bytes) and skip:
        shown = skip.decode(errors="replace")
        return Goal(f"printed {shown!r}" if shown.isprintable() else "was ready", text=skip)
    if isinstance(skip, str):
        return Goal(f"reached {skip.removeprefix('*')}", pc=_address(skip, program))
    if type(skip) is int and 0 <= skip < NEVER:
        return Goal(f"had run {skip:,}", instructions=skip)
    raise CooscaError(f"Cannot skip {skip!r}. Give a number of instructions, or a symbol.")


def _address(name: str, program: Program | None) -> int:
    if name.startswith("*"):
        with suppress(ValueError):
            if 0 <= (address := int(name[1:], 0)) <= NEVER and address % 2 == 0:
                return address
        raise CooscaError(f"{name} is not the address of an instruction, such as *0x80000100.")
    if not program or not program.symbol_table:
        raise CooscaError(
            f"Cannot skip to {name}, as the program has no symbols. Give a number of "
            "instructions, or an address such as *0x80000100."
        )
    named = [symbol for symbol in program.symbol_table if symbol.name == name]
    places = sorted({symbol.address for symbol in named if symbol.is_code})
    if len(places) == 1:
        return places[0]
    if places:
        choices = " or ".join(f"*{place:#x}" for place in places)
        raise CooscaError(
            f"{program.name} has {len(places)} symbols called {name}. Give {choices}."
        )
    if named:
        raise CooscaError(f"Cannot skip to {name}: it is data. Name a function or a label in code.")
    code = {symbol.name for symbol in program.symbol_table if symbol.is_code}
    nearest = get_close_matches(name, code, n=1)
    raise CooscaError(
        f"{program.name} has no symbol {name}. "
        + (f"Did you mean {nearest[0]}? " if nearest else "")
        + "A function that the compiler inlined has none."
    )
