"""What a design costs on an FPGA."""

from dataclasses import asdict, astuple, dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Area:
    luts: int = 0
    flip_flops: int = 0
    block_rams: int = 0
    dsps: int = 0

    def __add__(self, other: "Area") -> "Area":
        return Area(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __mul__(self, count: int) -> "Area":
        return Area(*(amount * count for amount in astuple(self)))


@dataclass(frozen=True)
class PathStep:
    """A signal on the critical path, and when it settles."""

    nanoseconds: float
    part: str
    signal: str
    source: str
    exact: bool
    """False when synthesis merged the signal away, and this is a neighbour that it kept."""


@dataclass
class Report:
    area: Area
    parts: dict[str, Area] = field(default_factory=dict)
    """Each brick and device synthesised by itself, so the sum is more than `area`."""
    fmax_mhz: float | None = None
    """None if the design was not routed."""
    clock_mhz: float | None = None
    critical_path: list[PathStep] = field(default_factory=list)
    bitstream: Path | None = None
    project: Path | None = None
    """The script that makes and builds the project, where the vendor's tools are needed."""
    failure: str | None = None
    """By how much the design is too large or too slow, and what to drop."""
    seed: int | None = None
    """The placer's, in a build for a board."""

    def to_json(self) -> dict[str, Any]:
        return {
            **asdict(self.area),
            "fmax_mhz": self.fmax_mhz,
            "clock_mhz": self.clock_mhz,
            "bitstream": self.bitstream and str(self.bitstream),
            "project": self.project and str(self.project),
            "parts": {name: asdict(area) for name, area in self.parts.items()},
            "critical_path": [asdict(step) for step in self.critical_path],
            "failure": self.failure,
            "seed": self.seed,
        }

    def text(self) -> str:
        width = max(map(len, [*self.parts, "whole design"]))

        def row(name: str, *cells: object) -> str:
            return name.ljust(width) + "".join(f"{cell:>12}" for cell in cells)

        lines = [row("", "LUTs", "flip-flops", "block RAMs", "DSPs")]
        lines.append(row("whole design", *astuple(self.area)))
        if self.parts:
            lines += ["", "Each part synthesised by itself:"]
            largest_first = sorted(self.parts.items(), key=lambda part: -part[1].luts)
            lines += [row(name, *astuple(area)) for name, area in largest_first]
        if self.critical_path:
            lines += ["", "Critical path (~ marks a neighbour of a signal that was merged away):"]
            for step in self.critical_path:
                signal = step.signal if step.exact else f"~{step.signal}"
                where = f"{step.part:{width}}  {signal:32}  {step.source}"
                lines.append(f"{step.nanoseconds:6.1f} ns  {where}")
        if self.fmax_mhz is not None:
            clock = f", for a clock of {self.clock_mhz:g} MHz" if self.clock_mhz else ""
            seed = "" if self.seed is None else f", with seed {self.seed}"
            lines += ["", f"Fmax: {self.fmax_mhz:.1f} MHz{clock}{seed}"]
        return "\n".join(lines)
