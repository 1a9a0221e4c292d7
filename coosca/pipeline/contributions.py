"""Values with many sources.

Amaranth lets only one module drive a signal. So each source drives signals of its own, and the
owner merges them once every source has built.
"""

from collections.abc import Iterable
from typing import Any

from amaranth import Const, Mux, Shape, Signal, Value


def any_of(values: Iterable[Any], width: int = 1) -> Value:
    """The bitwise OR of any number of values, as a balanced tree."""
    terms = [Value.cast(value) for value in values]
    if len(terms) < 2:
        return terms[0] if terms else Const(0, width)
    middle = len(terms) // 2
    return any_of(terms[:middle]) | any_of(terms[middle:])


class Flag:
    """A wire that is high when any source raises it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._sources: list[Signal] = []

    def set(self, when: Any = 1) -> Any:
        """A statement for `m.d.comb` that raises the flag."""
        self._sources.append(Signal(name=self.name))
        return self._sources[-1].eq(when)

    def merged(self) -> Value:
        return any_of(self._sources)


class Choice:
    """A value that sources offer. The lowest rank wins; offers of equal rank are ORed."""

    def __init__(self, name: str, shape: Any) -> None:
        self.name = name
        self.width = Shape.cast(shape).width
        self._offers: list[tuple[int, Signal, Signal]] = []

    def offer(self, value: Any, rank: int = 0) -> list[Any]:
        """Statements for `m.d.comb`. The offer stands while they are active."""
        offered = Signal(name=f"offers_{self.name}")
        signal = Signal(self.width, name=f"offered_{self.name}")
        self._offers.append((rank, offered, signal))
        return [offered.eq(1), signal.eq(value)]

    def offered(self) -> Value:
        return any_of(offered for _, offered, _ in self._offers)

    def merged(self, default: Any = None) -> Value:
        """The winning offer. With none it is `default`, which costs least when it is None."""
        winner = default
        for rank in sorted({rank for rank, _, _ in self._offers}, reverse=True):
            peers = [offer for offer in self._offers if offer[0] == rank]
            value = any_of(signal for _, _, signal in peers)
            offered = any_of(offered for _, offered, _ in peers)
            winner = value if winner is None else value | Mux(offered, 0, winner)
        return Const(0, self.width) if winner is None else Value.cast(winner)
