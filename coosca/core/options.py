"""Checks and constants for the options of bricks."""

from coosca.errors import DesignError

BLOCK_RAM = {"ram_style": "block", "no_rw_check": 1}
"""Attributes for a memory whose user copes with reading a word while it is written.

Without them, synthesis wraps an FPGA's block RAM in slow logic to define that case.
"""


def power_of_two(
    owner: object, option: str, value: int, *, least: int = 1, most: int = 1 << 20
) -> int:
    if not isinstance(value, int) or not least <= value <= most or value & value - 1:
        raise DesignError(
            f"{type(owner).__name__} cannot have {option}={value!r}. It is selected by address "
            f"bits, so it must be a power of two from {least} to {most}."
        )
    return value
