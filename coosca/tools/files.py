"""Finding the files that ship with coosca, and writing files whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from coosca.errors import CooscaError

_PACKAGE = Path(__file__).resolve().parent.parent


def shipped(*parts: str) -> Path:
    """A path under soc/, sw/, sim/ or fpga/, in a checkout or an installed wheel."""
    in_wheel = _PACKAGE / "shipped"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parent).joinpath(*parts)


@contextmanager
def replacing(path: Path | str) -> Iterator[Path]:
    """Gives a path to write, which becomes `path` only if the block ends well."""
    path = Path(path)
    if path.is_dir():
        raise CooscaError(f"{path} is a folder. Name a file to write.")
    if path.exists() and not path.is_file():
        yield path  # A pipe or /dev/null must be written, not replaced.
        return
    target = path.resolve()
    draft = target.with_name(f".{os.urandom(4).hex()}-{target.name[-60:]}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
    except OSError as error:
        raise CooscaError(f"Cannot write {path}: {error.strerror}.") from error
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path | str, content: str | bytes) -> None:
    """Writes text as UTF-8, or bytes. A reader sees the old file or the new one, never a part."""
    with replacing(path) as draft:
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
        except OSError as error:
            raise CooscaError(f"Cannot write {path}: {error.strerror}.") from error
