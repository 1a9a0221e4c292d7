"""Finds and reads the Verilog of a wrapped core."""

import glob
import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from coosca.errors import DesignError
from coosca.foreign.macros import Defines, macros_for
from coosca.netlist.sources import SUFFIXES, Source, read_sources

_Files = Sequence[str | os.PathLike]


def read_files(
    beside: Path, names: _Files, includes: _Files, defines: Defines, xlen: int
) -> tuple[Source, ...]:
    """Names are looked up in the folder `beside`, and may be patterns such as `rtl/*.v`."""
    for what, listed in {"sources": names, "includes": includes, "defines": defines}.items():
        if isinstance(listed, str | os.PathLike):
            raise DesignError(f'`{what}` needs a list, as in {what}=["{listed}"].')
    folders = [beside / Path(name).expanduser() for name in includes]
    for folder in folders:
        if not folder.is_dir():
            raise DesignError(f"`includes` lists {folder}, which is not a folder.")
    sources = read_sources([path for name in names for path in _files(beside, name)], folders)
    return (*macros_for(sources, defines, xlen), *sources)


def _files(beside: Path, name: str | os.PathLike) -> list[Path]:
    path = beside / Path(name).expanduser()
    matches = sorted(glob.glob(str(Path(name).expanduser()), root_dir=beside))
    if not (paths := [path] if path.is_file() else [beside / match for match in matches]):
        raise DesignError(f"`sources` lists {name}, but there is no file {path}.")
    for each in paths:
        if each.suffix.lower() not in SUFFIXES:
            raise DesignError(f"{each} is neither Verilog (.v) nor SystemVerilog (.sv).")
    return paths


def packaged(core: str) -> Path:
    """The folder of a core's Verilog in its package, such as pythondata-cpu-serv for "serv"."""
    spec = find_spec(f"pythondata_cpu_{core}")
    if spec and spec.origin and (folders := sorted(Path(spec.origin).parent.glob("*verilog"))):
        return folders[0]
    raise DesignError(f"No package has the Verilog of {core}. Install pythondata-cpu-{core}.")
