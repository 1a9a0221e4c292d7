"""A design in a form that can be sent to a job on another machine."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

from coosca.errors import CooscaError
from coosca.simulate import elaborate, load_design
from coosca.simulate.model import inputs_of
from coosca.system import SoC, shipped_designs
from coosca.tools import Parcel, digest, shipped

_PLAIN = bool | int | float | str | Enum | None
_last_loaded: dict[bytes, SoC] = {}
_own_variables: dict[str, str | None] = {}


@dataclass(frozen=True)
class Recipe:
    design: str
    """A shipped design's name, or the path of a user's file."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    files: Parcel | None = None
    """A user's file and those that it imports or reads from its own folder, and its Verilog."""
    root: Path = Path()
    """The folder that the names in `files` start from."""
    variables: Mapping[str, str | None] = field(default_factory=dict)
    """The environment variables that it reads."""
    hardware: str = ""
    """The digest of its Verilog, which a worker must find again."""
    data: frozenset[str] | None = None
    """Verilog may vary if the design reads the clock. Then the digests of its data files do."""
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
            inputs = inputs_of(soc)
            used = [Path(os.path.abspath(name)) for name in inputs.names("file", "status")]
            beside = {
                f for f in (*origin.sources, *used) if path.parent in f.parents and f.is_file()
            }
            variables = {name: os.environ.get(name) for name in inputs.names("variable")}
            # Verilog often lies further up, as in ../rtl.
            verilog = {f for s in soc.sources for f in s.files if shipped("soc") not in f.parents}
            root = Path(os.path.commonpath([path.parent, *verilog]))
            files = Parcel.pack(root, {path, *beside, *verilog})
            data = _data_digests(soc) if inputs.unknowable else None
            recipe = cls(str(path), settings, files, root, variables, _digest(soc), data)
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
            if self.files and not self.files.is_at(self.root):
                design = self.files.unpack() / design.relative_to(self.root)
            _borrow_variables(self.variables)
            soc = load_design(design, self.settings)
            if self.hardware and not self._describes(soc):
                raise CooscaError(
                    f"{design.name} gives other hardware in this job than when the work began. "
                    "Keep the files that it reads in its own folder, and find them from __file__."
                )
            self._remember(soc)
        return _last_loaded[self.serial]

    def _describes(self, soc: SoC) -> bool:
        has_the_data = self.data is not None and self.data <= _data_digests(soc)
        return has_the_data or _digest(soc) == self.hardware

    def _remember(self, soc: SoC) -> None:
        _last_loaded.clear()
        _last_loaded[self.serial] = soc


def _digest(soc: SoC) -> str:
    return digest(elaborate(soc, flat=True).verilog)


def _data_digests(soc: SoC) -> frozenset[str]:
    files = inputs_of(soc).answers.get("file", {})
    return frozenset(answer for name, answer in files.items() if not name.endswith(".py"))


def _borrow_variables(wanted: Mapping[str, str | None]) -> None:
    """A worker takes the sender's variables, until it loads the next design."""
    for variables in (dict(_own_variables), wanted):
        _own_variables.clear()
        for name, value in variables.items():
            if os.environ.get(name) != value:
                _own_variables[name] = os.environ.pop(name, None)
                if value is not None:
                    os.environ[name] = value
