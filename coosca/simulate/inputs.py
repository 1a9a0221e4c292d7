"""Finds all that a design's hardware depends on, so that a cached model is never stale."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from pathlib import Path
from types import FrameType, FunctionType, ModuleType
from typing import Any

from amaranth import Value

from coosca.system.blame import is_users_file
from coosca.tools import digest

_INSTALLED = tuple(f"{folder}{os.sep}" for folder in {sys.prefix, sys.base_prefix})
_STARTS_A_PROGRAM = {"subprocess.Popen", "os.system", "os.posix_spawn", "socket.connect"}
_DEEPEST = 12
_is_users_file = cache(is_users_file)


@dataclass
class Inputs:
    files: set[str] = field(default_factory=set)
    """Files read and folders listed, named as they were, since the current folder may change."""
    variables: set[str] = field(default_factory=set)
    unknowable: bool = False
    """The design ran another program, which could depend on anything."""

    def state(self) -> str:
        """A digest of what the inputs hold now."""
        return digest(
            {name: _content(Path(name)) for name in self.files},
            {name: os.environ.get(name) for name in self.variables},
        )


def _content(path: Path) -> object:
    try:
        return sorted(os.listdir(path)) if path.is_dir() else path.is_file() and path.read_bytes()
    except OSError:
        return None


_watching: list[tuple[Inputs, FrameType | None]] = []


@contextmanager
def watching() -> Iterator[Inputs]:
    """Notes the files, modules and environment variables that the block reads."""
    _listen()
    inputs, modules = Inputs(), set(sys.modules)
    environment: Any = type(os.environ)
    look_up = environment.__getitem__

    def noting_look_up(self: Any, name: str) -> str:
        if _called_by_user():
            inputs.variables.add(os.fsdecode(name))
        return look_up(self, name)

    _watching.append((inputs, sys._getframe(2)))
    environment.__getitem__ = noting_look_up
    try:
        yield inputs
    finally:
        environment.__getitem__ = look_up
        _watching.pop()
    for name in sys.modules.keys() - modules:
        file = getattr(sys.modules[name], "__file__", None)
        if file and _is_users_file(file) and not file.startswith(_INSTALLED):
            inputs.files.add(file)


@cache
def _listen() -> None:
    sys.addaudithook(_hear)  # A hook can never be removed, so there is only this one.


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watching:
        return
    inputs = _watching[-1][0]
    if event in _STARTS_A_PROGRAM:
        inputs.unknowable |= _called_by_user()
    elif event in ("open", "os.listdir", "os.scandir") and not isinstance(arguments[0], int):
        name = os.fsdecode(arguments[0] or ".")
        if name.startswith(_INSTALLED) or ".pyc" in name:
            return
        if event == "open":
            if arguments[2] & os.O_ACCMODE != os.O_WRONLY:
                inputs.files.add(name)
        elif "importlib" not in sys._getframe(1).f_code.co_filename and _called_by_user():
            inputs.files.add(name)


def _called_by_user() -> bool:
    frame: FrameType | None = sys._getframe(1)
    while frame and frame is not _watching[-1][1]:
        name = frame.f_code.co_filename
        if name.startswith("<frozen importlib"):
            return False  # what a library does as it is imported
        if not name.startswith(_INSTALLED) and _is_users_file(name):
            return True
        frame = frame.f_back
    return False


def outline(value: Any, seen: dict[int, Any] | None = None, depth: int = 0) -> object:
    """An object's classes and attributes as plain data. It changes when the object does."""
    seen = {} if seen is None else seen
    if value is None or isinstance(value, int | float | str | bytes | range | Enum | Path):
        return repr(value)
    if isinstance(value, Value):
        return repr(value), len(value), getattr(value, "init", None)
    if isinstance(value, type | FunctionType | ModuleType):
        return getattr(value, "__qualname__", value.__name__)
    if isinstance(value, set | frozenset):
        return {digest(outline(item, {}, _DEEPEST - 1)) for item in value}
    if id(value) in seen or depth > _DEEPEST:
        return type(value).__qualname__
    seen[id(value)] = value
    if isinstance(value, Mapping):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return [outline(item, seen, depth + 1) for item in value]
    return [type(value).__qualname__, outline(getattr(value, "__dict__", None), seen, depth + 1)]
