"""The build cache: folders named by a digest of all that went into them.

An entry is built under another name and renamed when whole, so it either exists complete or
not at all. A lock makes a second run wait for the first instead of repeating its work.
"""

import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from coosca.errors import CooscaError
from coosca.tools.messages import working

# Everything is inside this folder, so emptying the cache spares a user's files beside it.
_LAYOUT = "coosca-cache-v1"
_SIZE_FILE = ".size"
_DEFAULT_LIMIT_MIB = 4096
_IN_USE_SECONDS = 3600
_TRIM_EVERY_SECONDS = 60


def cache_root() -> Path:
    if chosen := os.environ.get("COOSCA_CACHE"):
        return Path(chosen).expanduser().absolute() / _LAYOUT
    from platformdirs import user_cache_path

    return user_cache_path("coosca") / _LAYOUT


def digest(*parts: object) -> str:
    """Sums up text, bytes, numbers and collections. A Path stands for its file's or folder's
    content, wherever that is."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path) and part.is_dir():
            files = (f for f in part.rglob("*") if f.is_file() and "__pycache__" not in f.parts)
            data = digest({file.relative_to(part).as_posix(): file for file in files}).encode()
        elif isinstance(part, Path):
            data = part.read_bytes()
        elif isinstance(part, bytes):
            data = part
        elif isinstance(part, Mapping):
            data = digest(*sorted(digest(*item) for item in part.items())).encode()
        elif isinstance(part, set | frozenset):
            data = digest(*sorted(map(digest, part))).encode()
        elif isinstance(part, list | tuple):
            data = digest(*part).encode()
        else:
            data = repr(part).encode()
        total.update(len(data).to_bytes(8, "little") + data)
    return total.hexdigest()[:32]


def cached(kind: str, key: object, build: Callable[[Path], object]) -> Path:
    """The folder for `key` (anything that `digest` takes). If there is none yet, `build` is
    called to fill an empty folder, which is then renamed: do not store its path inside it."""
    entry = cache_root() / "entries" / kind / digest(key)
    if not entry.is_dir():
        with _locked(entry):
            if not entry.is_dir():
                _build(entry, build)
        _trim_now_and_then()
    with suppress(OSError):
        os.utime(entry)
    return entry


def scratch_folder(name: str) -> Path:
    """A lasting folder for a program that keeps a cache of its own, such as ccache."""
    return _make_folder(cache_root() / "scratch" / name)


def empty_cache() -> int:
    """Removes all but the builds that are under way, and gives the number of bytes freed."""
    freed = sum(_remove(entry) for entry in cache_root().glob("entries/*/*") if entry.is_dir())
    for folder in cache_root().glob("scratch/*"):
        freed += size_of(folder)
        shutil.rmtree(folder, ignore_errors=True)
    return freed


def trim_cache() -> None:
    """Removes the least recently used entries until the rest fit the limit."""
    entries = []
    for folder in cache_root().glob("entries/*/*/"):
        with suppress(OSError, ValueError):  # Another run may be removing it.
            note = folder / _SIZE_FILE
            size = int(note.read_text()) if note.exists() else size_of(folder)
            entries.append((folder.stat().st_mtime, size, folder))
    excess = sum(size for _, size, _ in entries) - _limit()
    for last_used, _, folder in sorted(entries):
        if excess > 0 and last_used < time.time() - _IN_USE_SECONDS:
            excess -= _remove(folder)


def size_of(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                status = Path(parent, name).lstat()
                total += min(status.st_size, 512 * status.st_blocks)  # A disk image has holes.
    return total


def _limit() -> int:
    text = os.environ.get("COOSCA_CACHE_MIB") or str(_DEFAULT_LIMIT_MIB)
    if not text.isdecimal():
        raise CooscaError(f"COOSCA_CACHE_MIB is {text!r}. Set it to a whole number of MiB.")
    return int(text) << 20


def _trim_now_and_then() -> None:
    stamp = cache_root() / "trimmed"
    if not stamp.exists() or stamp.stat().st_mtime < time.time() - _TRIM_EVERY_SECONDS:
        trim_cache()
        stamp.touch()


def _make_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CooscaError(
            f"Cannot make the cache folder {folder}: {error.strerror}. "
            "Set COOSCA_CACHE to a folder that you can write."
        ) from error
    return folder


def _lock_path(entry: Path) -> Path:
    return entry.with_suffix(".lock")


@contextmanager
def _locked(entry: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    _make_folder(entry.parent)
    lock = FileLock(_lock_path(entry))
    try:
        lock.acquire(timeout=2)
    except Timeout:
        with working(f"Waiting for another coosca that is building the same {entry.parent.name}"):
            lock.acquire()
    try:
        yield
    finally:
        if entry.is_dir():  # Nobody will ask for this lock again.
            _lock_path(entry).unlink(missing_ok=True)
        lock.release()


def _build(entry: Path, build: Callable[[Path], object]) -> None:
    for abandoned in entry.parent.glob(f"{entry.name}.draft-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    # A fresh name, because the compilers of a killed run may still be writing in its draft.
    draft = _make_folder(entry.with_suffix(f".draft-{os.urandom(4).hex()}"))
    try:
        build(draft)
        (draft / _SIZE_FILE).write_text(str(size_of(draft)))
        draft.rename(entry)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _remove(folder: Path) -> int:
    from filelock import FileLock, Timeout

    with suppress(Timeout, FileNotFoundError), FileLock(_lock_path(folder), timeout=0):
        size = size_of(folder)
        # Renamed first, so that nobody finds half an entry.
        doomed = folder.rename(folder.with_suffix(f".draft-{os.urandom(4).hex()}"))
        shutil.rmtree(doomed, ignore_errors=True)
        _lock_path(folder).unlink(missing_ok=True)
        return size
    return 0
