"""A brick's share of a control and status register."""

from collections.abc import Iterable

from amaranth import Signal, Value, ValueLike

from coosca.errors import DesignError


class Csr:
    """Some bits that appear, from bit `at` up, in each of the CSRs `numbers`.

    They read as `value`. When software writes one of those CSRs, `written` is high for a cycle
    and `data` holds the new bits. Several bricks may each own bits of one CSR.
    """

    def __init__(self, numbers: int | Iterable[int], value: ValueLike, at: int, name: str) -> None:
        self.numbers = (numbers,) if isinstance(numbers, int) else tuple(numbers)
        self.value = Value.cast(value)
        self.at = at
        self.name = name
        self.written = Signal(name=f"{name}_written")
        self.data = Signal(len(self.value), name=f"{name}_data")
        for number in self.numbers:
            if not 0 <= number < 1 << 12:
                raise DesignError(f"The CSR {name} has the number {number:#x}; the last is 0xfff.")

    @property
    def bits(self) -> int:
        """A mask of the bits that it occupies."""
        return (1 << len(self.value)) - 1 << self.at
