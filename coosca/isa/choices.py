"""What the specification leaves open, as a core from elsewhere has settled it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from coosca.errors import DesignError, suggest
from coosca.isa.assembly import REGISTER_NAMES
from coosca.isa.privileged import CSR_NAMES

_MISALIGNED = ("trap", "allow", "undefined")
_CSR_NUMBERS = {name: number for number, name in CSR_NAMES.items()}
_REGISTER_NUMBERS = {
    name: number for number, own in enumerate(REGISTER_NAMES) for name in (own, f"x{number}")
}


@dataclass(frozen=True, kw_only=True)
class Choices:
    """The checkers hold a `ForeignCore` to these, and test nothing that they leave undefined."""

    misaligned: Literal["trap", "allow", "undefined"] = "trap"
    """What a load or store does at an address that is no multiple of its size."""
    illegal_instructions_trap: bool = True
    access_faults: bool = False
    """An error on the bus becomes a trap."""
    misa_is_zero: bool = False
    """That CSR does not tell the core's width and extensions."""
    write_back_cache: bool = False
    """Stores do not reach the bus one by one and in order, so RVFI must report them."""
    fixed_bits: Mapping[str, tuple[int, int]] = field(default_factory=dict, hash=False)
    """For a CSR's name, the mask of the bits that software cannot change, and their value."""
    registers: Mapping[str, int] = field(default_factory=dict, hash=False)
    """The registers that do not start as 0, and their values."""

    def __post_init__(self) -> None:
        if self.misaligned not in _MISALIGNED:
            hint = suggest(str(self.misaligned), _MISALIGNED)
            raise DesignError(f"Choices cannot have misaligned={self.misaligned!r}. {hint}")
        for name, bits in self.fixed_bits.items():
            if name not in _CSR_NUMBERS:
                raise DesignError(f"There is no CSR called {name}. {suggest(name, _CSR_NUMBERS)}")
            if not isinstance(bits, tuple) or len(bits) != 2 or bits[1] & ~bits[0]:
                raise DesignError(
                    f"The fixed bits of {name} are {bits!r}. Give a mask and a value inside it, "
                    "as in (0xff, 0x01)."
                )
        for name in self.registers:
            if not _REGISTER_NUMBERS.get(name):
                raise DesignError(f"No register called {name} can be set. Name one such as sp.")

    def fixed_bits_by_number(self) -> dict[int, tuple[int, int]]:
        return {_CSR_NUMBERS[name]: bits for name, bits in self.fixed_bits.items()}

    def registers_by_number(self) -> dict[int, int]:
        return {_REGISTER_NUMBERS[name]: value for name, value in self.registers.items()}
