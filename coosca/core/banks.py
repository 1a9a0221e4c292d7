"""Banks of registers, as data: the fields by which instructions read and write them."""

import re
from typing import Any

from amaranth import Shape

from coosca.core.fields import EXECUTED, OPERAND_3, OPERANDS, RD, Destination, Operand
from coosca.errors import DesignError
from coosca.isa.syntax import INTEGER_BANK
from coosca.pipeline import WORD, Field


class Bank:
    """32 registers of `width` bits, which an instruction's syntax names with the letter `name`.

    `Bank("f", 64)` has the operands `frs1`, `frs2` and `frs3`, and the destination `frd`. A core
    that uses it needs a `RegisterFile(bank=...)` and a hazard policy, such as
    `Forwarding(bank=...)`. Only the operands that some instruction names are built.
    """

    how_to_share = "Make the Bank once, and give that object to each of its bricks."
    """The advice for a core whose bricks have two banks of one name."""

    def __init__(self, name: str, width: Any) -> None:
        if not re.fullmatch("[a-z]", name) or (name == INTEGER_BANK) != (width is WORD):
            raise DesignError(
                f"There cannot be a Bank({name!r}, {width}). Give one small letter other than "
                f"{INTEGER_BANK}, and a number of bits."
            )
        self.name, self._width = name, width
        self.has_zero = name == INTEGER_BANK
        """Whether register 0 ignores writes."""
        if name == INTEGER_BANK:
            self.operands: tuple[Operand, ...] = (*OPERANDS, OPERAND_3)
            result = RD
        else:
            self.operands = tuple(self._operand(f"{name}rs{n}") for n in (1, 2, 3))
            result = self._destination(f"{name}rd", EXECUTED)
        # The new rs1 is often known long before the other result.
        updated = Field(f"new_{self.operands[0].name}_known", 1, optional=True)
        self.destinations = (result, self._destination(self.operands[0].name, updated))

    def width(self, xlen: int) -> int:
        return Shape.cast(self.operands[0].value.shape(xlen)).width

    def qualified(self, name: str) -> str:
        """A name for a brick that a core may have once for each bank."""
        return name if self.name == INTEGER_BANK else f"{name}_{self.name}"

    def _operand(self, name: str) -> Operand:
        pending = Field(f"{name}_pending", 1, optional=True)
        return Operand(Field(f"{name}_index", 5), Field(name, self._width), pending)

    def _destination(self, name: str, executed: Field) -> Destination:
        index, value = (
            Field(f"new_{name}_index", 5),
            Field(f"new_{name}", self._width, optional=True),
        )
        return Destination(name, index, Field(f"writes_{name}", 1), value, executed)

    def __repr__(self) -> str:
        return "INTEGERS" if self.has_zero else f"Bank({self.name!r}, {self._width})"


INTEGERS = Bank(INTEGER_BANK, WORD)
