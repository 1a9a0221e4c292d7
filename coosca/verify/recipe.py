"""A design in a form that can be sent to a job on another machine."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

from coosca.simulate import load_design
from coosca.system import SoC, shipped_designs
from coosca.tools import Parcel

_PLAIN = bool | int | float | str | Enum | None
_last_loaded: dict[bytes, SoC] = {}


@dataclass(frozen=True)
class Recipe:
    design: str
    """A shipped design's name, or the path of a user's file."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    files: Parcel | None = None
    """A user's file and those that it imports from its own folder."""
    built: SoC | None = None
    """Only for a SoC that no file and plain options describe. It stays in this process."""
    serial: bytes = field(default_factory=lambda: os.urandom(8))
    """The same in every copy, so that a worker loads the design once for all its jobs."""

    @classmethod
    def of(cls, soc: SoC) -> "Recipe":
        origin = soc.origin
        if not origin or not all(isinstance(value, _PLAIN) for value in origin.options.values()):
            return cls("", built=soc)
        settings = {k: v.name if isinstance(v, Enum) else v for k, v in origin.options.items()}
        path = origin.path
        if shipped_designs().get(path.stem) == path:
            recipe = cls(path.stem, settings)
        else:
            beside = (source for source in origin.sources if path.parent in source.parents)
            recipe = cls(str(path), settings, Parcel.pack(path.parent, {path, *beside}))
        recipe._remember(soc)
        return recipe

    def placement(self, jobs: int | None, scheduler: str | None) -> dict[str, Any]:
        """The arguments for `run_jobs`, for jobs that carry this recipe."""
        return {"jobs": 1} if self.built else {"jobs": jobs, "scheduler": scheduler}

    def load(self) -> SoC:
        if self.built:
            return self.built
        if self.serial not in _last_loaded:
            design = Path(self.design)
            if self.files and not self.files.is_at(design.parent):
                design = self.files.unpack() / design.name
            self._remember(load_design(design, self.settings))
        return _last_loaded[self.serial]

    def _remember(self, soc: SoC) -> None:
        _last_loaded.clear()
        _last_loaded[self.serial] = soc
