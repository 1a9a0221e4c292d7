"""Which banks, operands and destinations a core's instructions use."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from coosca.core.banks import INTEGERS, Bank
from coosca.core.fields import OPERANDS, RD, Destination, Operand
from coosca.errors import DesignError
from coosca.isa import Instruction, syntax

if TYPE_CHECKING:
    from coosca.core.brick import Brick


class Registers:
    """The integer pair and rd are always there, as the base instruction set has them."""

    def __init__(
        self, bricks: Iterable["Brick"], instructions: Mapping[Instruction, "Brick"], xlen: int
    ) -> None:
        self._xlen, self._banks = xlen, {INTEGERS.name: INTEGERS}
        for brick in bricks:
            if self._banks.setdefault(brick.bank.name, brick.bank) is not brick.bank:
                raise DesignError(
                    f"{brick.label} has a second bank called {brick.bank.name}. "
                    f"{brick.bank.how_to_share}"
                )
        for instruction, brick in instructions.items():
            for name in (*instruction.sources, *instruction.destinations):
                if (letter := syntax.bank_of(name)) not in self._banks:
                    raise DesignError(
                        f"{instruction.name} of {brick.label_near(name)} has the operand {name}, "
                        f"but the core has no bank of registers called {letter}. Write "
                        f"{syntax.role_of(name)}, or give the brick `bank = Bank({letter!r}, 64)`."
                    )
        placed = [(each, lane) for each, brick in instructions.items() for lane in brick.lanes]
        self._read = {(name, lane) for each, lane in placed for name in each.sources}
        self._written = {(name, lane) for each, lane in placed for name in each.destinations}

    @property
    def banks(self) -> list[Bank]:
        return [self._banks[name] for name in sorted(self._banks)]

    def operands(self, bank: Bank, lane: int = 0) -> list[Operand]:
        return [o for o in bank.operands if o in OPERANDS or (o.name, lane) in self._read]

    def destinations(self, bank: Bank, lane: int = 0) -> list[Destination]:
        return [d for d in bank.destinations if d is RD or (d.name, lane) in self._written]

    def bank_of(self, name: str) -> Bank:
        return self._banks[syntax.bank_of(name)]

    def operand(self, name: str) -> Operand:
        return next(each for each in self.bank_of(name).operands if each.name == name)

    def destination(self, name: str) -> Destination:
        return next(each for each in self.bank_of(name).destinations if each.name == name)

    def width_of(self, name: str) -> int:
        return self.bank_of(name).width(self._xlen)
