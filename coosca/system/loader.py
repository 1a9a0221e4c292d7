"""Finds a design by name or path, and calls its function."""

import os
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from coosca.errors import CooscaError, DesignError, suggest
from coosca.system.advice import advice_on
from coosca.system.importer import files_of_last_run, run_file, sources_of_last_run
from coosca.system.options import Option, choose, options_of
from coosca.system.soc import Origin, SoC
from coosca.system.user_errors import is_users_file, showing_user_lines
from coosca.tools import say, shipped


def shipped_designs() -> dict[str, Path]:
    """The file of each shipped design and example, by name."""
    return {file.stem: file for folder in _folders() for file in sorted(folder.glob("[!_]*.py"))}


def find_file(kind: str, name_or_path: str | os.PathLike, known: Mapping[str, Path]) -> Path:
    """A name from `known`, or a user's Python file."""
    text = os.fspath(name_or_path)
    if (name := text.lower().replace("-", "_")) in known:
        return known[name]
    path = Path(text).expanduser()
    if path.is_file():
        if path.suffix.lower() != ".py":
            raise CooscaError(f"{text} is not a {kind}, which is a Python file ending in .py.")
        return path.resolve()
    if path.suffix.lower() == ".py" or len(path.parts) > 1:
        hint = f" For the shipped one, write {path.stem}." if path.stem in known else ""
        raise CooscaError(f"The {kind} file {text} does not exist.{hint}")
    if Path(f"{text}.py").is_file():
        raise CooscaError(f"There is no {kind} called {text}. Did you mean the file {text}.py?")
    hint = suggest(text, known)
    if hint.endswith("?"):
        hint += f" The {kind}s are {', '.join(sorted(known))}."
    raise CooscaError(f"There is no {kind} called {text}. {hint}")


def design_options(name_or_path: str | os.PathLike) -> dict[str, Option]:
    """What `--set` can change in a design: each option, with its `type` and `default`."""
    path = find_file("design", name_or_path, shipped_designs())
    with showing_user_lines():
        return options_of(_design_function(path))


def load_design(name_or_path: str | os.PathLike, settings: Mapping[str, Any] | None = None) -> SoC:
    """Run a design file and call its `design` function, with `settings` as `--set` gives them."""
    path = find_file("design", name_or_path, shipped_designs())
    with showing_user_lines():
        function = _design_function(path)
        values = choose(path.stem, options_of(function), settings or {})
        soc = function(**values)
        if not isinstance(soc, SoC):
            returned = "nothing" if soc is None else f"a {type(soc).__name__}"
            raise DesignError(
                f"design() in {path} returns {returned}. End it with `return SoC(core, devices)`."
            )
        verilog = (file for source in soc.sources for file in source.files)
        soc.origin = Origin(path.stem, path, values, (*sources_of_last_run(), *verilog))
    return soc


def _folders() -> list[Path]:
    return [shipped("soc"), shipped("soc") / "examples"]


def _design_function(path: Path) -> Callable[..., Any]:
    if not os.access(path, os.R_OK):
        raise CooscaError(f"{path} cannot be read. Check its permissions.")
    function = getattr(run_file(path, _folders()), "design", None)
    if not callable(function):
        raise DesignError(f"{path} has no function called design. Add `def design() -> SoC:`.")
    own = filter(is_users_file, sorted(files_of_last_run()))
    for line in advice_on({file: Path(file).read_bytes() for file in own}):
        _say_once(f"Advice: {line}")
    return function


_say_once = cache(say)  # One command may load a design several times.
