"""One choice of options in a sweep, and what it measured."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from operator import le
from statistics import geometric_mean
from typing import Any, ClassVar

from coosca.measure.bench import Score


@dataclass(frozen=True)
class Cost:
    """Of the core alone, on an ECP5-85F."""

    luts: int
    flip_flops: int
    block_rams: int
    dsps: int
    fmax_mhz: float | None

    HEADINGS: ClassVar = ("LUTs", "flip-flops", "block RAMs", "DSPs", "Fmax MHz")
    SIZE: ClassVar = "LUTs of the core on an ECP5"

    @property
    def sizes(self) -> tuple[float, ...]:
        """What a sweep tries to keep small. Its plot shows the first."""
        return (self.luts,)


@dataclass(frozen=True)
class ChipCost:
    """Of the core alone, in a library's standard cells."""

    area: float
    cells: int
    flip_flops: int
    sram_bits: int
    fmax_mhz: float | None

    HEADINGS: ClassVar = ("area", "cells", "flip-flops", "SRAM bits", "Fmax MHz")
    SIZE: ClassVar = "area of the core's cells, without its SRAMs"

    @property
    def sizes(self) -> tuple[float, ...]:
        """A library does not say how large an SRAM is, so its bits are an aim of their own."""
        return self.area, self.sram_bits


@dataclass
class Point:
    settings: Mapping[str, Any]
    scores: dict[str, Score] = field(default_factory=dict)
    """By program. One that failed is absent, and is in `errors`."""
    cost: Cost | ChipCost | None = None
    errors: list[str] = field(default_factory=list)
    pareto: bool = False
    """No other point is at least as good in every way and better in one."""

    @property
    def time(self) -> float:
        """The programs' geometric mean: microseconds if the clock is known, and else cycles."""
        cycles = geometric_mean(score.cycles for score in self.scores.values())
        return cycles / self.cost.fmax_mhz if self.cost and self.cost.fmax_mhz else cycles

    def to_json(self) -> dict[str, Any]:
        return {
            "settings": {name: str(value) for name, value in self.settings.items()},
            "programs": {name: score.to_json() for name, score in self.scores.items()},
            **(asdict(self.cost) if self.cost else {}),
            "pareto": self.pareto,
            "errors": self.errors,
        }


def mark_pareto(points: Sequence[Point]) -> None:
    """With area, the aims are little of it and little time. Without, few cycles in each program."""
    whole = [point for point in points if not point.errors]
    aims = [
        (*p.cost.sizes, p.time)
        if p.cost
        else tuple(p.scores[name].cycles for name in sorted(p.scores))
        for p in whole
    ]
    for point, own in zip(whole, aims, strict=True):
        point.pareto = not any(other != own and all(map(le, other, own)) for other in aims)
