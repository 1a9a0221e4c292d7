"""A design in a form that can be sent to a job on another machine."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import Any

from coosca.system import SoC, shipped_designs
from coosca.system.loader import find_file
from coosca.tools import Parcel

_PLAIN = bool | int | float | str | Enum | None


@dataclass(frozen=True)
class Recipe:
    design: str
    """A shipped design's name, or the path of a user's file."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    files: Parcel | None = None
    """A user's file and those that it imports from its own folder."""
    built: SoC | None = None
    """Only for a SoC that no file and plain options describe. It stays in this process."""

    @classmethod
    def of(cls, soc: SoC) -> "Recipe":
        origin = soc.origin
        if not origin or not all(isinstance(value, _PLAIN) for value in origin.options.values()):
            return cls("", built=soc)
        settings = {k: v.name if isinstance(v, Enum) else v for k, v in origin.options.items()}
        return replace(cls.of_file(origin.path, origin.sources), settings=settings)

    @classmethod
    def of_file(cls, design: str | Path, sources: tuple[Path, ...]) -> "Recipe":
        path = find_file("design", design, shipped_designs())
        if shipped_designs().get(path.stem) == path:
            return cls(path.stem)
        own = {path, *(source for source in sources if path.parent in source.parents)}
        return cls(str(path), files=Parcel.pack(path.parent, own))

    def placement(self, jobs: int | None, scheduler: str | None) -> dict[str, Any]:
        """The arguments for `run_jobs`, for jobs that carry this recipe."""
        return {"jobs": 1} if self.built else {"jobs": jobs, "scheduler": scheduler}

    def load(self) -> SoC:
        from coosca.simulate import load_design

        if self.built:
            return self.built
        design = Path(self.design)
        if self.files and not self.files.is_at(design.parent):
            return load_design(self.files.unpack() / design.name, self.settings)
        return load_design(self.design, self.settings)
