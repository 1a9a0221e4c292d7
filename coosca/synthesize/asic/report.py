"""What a core costs in standard cells."""

from dataclasses import asdict, astuple, dataclass, field
from pathlib import Path
from typing import Any

from coosca.synthesize.report import PathStep


@dataclass(frozen=True)
class CellArea:
    area: float = 0
    """Of the cells alone, in the library's unit. That is nearly always the square micrometre."""
    cells: int = 0
    flip_flops: int = 0
    sram_bits: int = 0

    def __add__(self, other: "CellArea") -> "CellArea":
        return CellArea(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


@dataclass
class ChipReport:
    """What a core costs in a library's cells, and how fast it can run before wires are added."""

    library: str
    area: CellArea
    """The whole core's `area`, `cells`, `flip_flops` and `sram_bits`."""
    parts: dict[str, CellArea] = field(default_factory=dict)
    """Each brick mapped by itself, so the sum differs from `area`."""
    fmax_mhz: float | None = None
    """The fastest clock for paths between registers. It is None if they were not timed."""
    clock_mhz: float | None = None
    sram_access_ns: float = 0
    critical_path: list[PathStep] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)

    @property
    def failure(self) -> str | None:
        """By how much the core misses its clock, if it does."""
        if not self.fmax_mhz or not self.clock_mhz or self.fmax_mhz >= self.clock_mhz:
            return None
        return (
            f"The core misses timing by {1000 / self.fmax_mhz - 1000 / self.clock_mhz:.1f} ns: it "
            f"reaches {self.fmax_mhz:.1f} MHz, and the clock is {self.clock_mhz:g} MHz. "
            "Shorten or pipeline the critical path, or lower --clock."
        )

    def to_json(self) -> dict[str, Any]:
        """What `--json` writes."""
        return {
            "library": self.library,
            **asdict(self.area),
            "fmax_mhz": self.fmax_mhz,
            "clock_mhz": self.clock_mhz,
            "sram_access_ns": self.sram_access_ns,
            "parts": {name: asdict(area) for name, area in self.parts.items()},
            "critical_path": [asdict(step) for step in self.critical_path],
            "files": list(map(str, self.files)),
            "failure": self.failure,
        }

    def text(self) -> str:
        """The report as tables, for a person to read."""
        on_the_path = (step.part for step in self.critical_path)
        width = max(map(len, [*self.parts, *on_the_path, "whole core"]))

        def row(name: str, area: CellArea) -> str:
            return name.ljust(width) + "".join(f"{each:>12,.0f}" for each in astuple(area))

        headings = "".join(f"{each:>12}" for each in ("area", "cells", "flip-flops", "SRAM bits"))
        lines = [" " * width + headings, row("whole core", self.area)]
        if self.parts:
            lines += ["", "Each part mapped by itself:"]
            lines += [row(*part) for part in sorted(self.parts.items(), key=lambda p: -p[1].area)]
        if self.critical_path:
            lines += ["", "Critical path:"]
            for step in self.critical_path:
                where = f"{step.part:{width}}  {step.signal:32}  {step.source}"
                lines.append(f"{step.nanoseconds:6.2f} ns  {where}".rstrip())
        lines += [
            "",
            f"The cells are those of {self.library}. Wires and the clock tree are left out.",
        ]
        if self.area.sram_bits:
            timed = f", and are read in {self.sram_access_ns:g} ns" if self.fmax_mhz else ""
            lines += [f"The SRAMs add no area here{timed}."]
        if self.fmax_mhz:
            clock = f", for a clock of {self.clock_mhz:g} MHz" if self.clock_mhz else ""
            lines += [f"Fmax: {self.fmax_mhz:.1f} MHz{clock}"]
        return "\n".join(lines)
