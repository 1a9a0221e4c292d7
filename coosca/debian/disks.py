"""Which disk a boot of Debian is from: a fresh one in the cache, or the user's own."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from coosca.debian.installing import identity, with_packages
from coosca.debian.mirror import Mirror
from coosca.errors import CooscaError
from coosca.simulate.disk import check_image, claimed, copy_sparsely
from coosca.tools import check_output, replacing, say


def kept_disk() -> Path:
    """It holds a user's work, so it does not lie in the cache."""
    from platformdirs import user_data_path

    return user_data_path("coosca") / "debian-13.img"


def prepare_disk(
    named: Path | None, packages: Sequence[str], mirror: Mirror, *, write: bool
) -> Path:
    """A disk with `packages` on it. With `write` it is the user's own, which is made if need be.
    Without, the packages go on a copy."""
    own = named or kept_disk()
    before = _state(own)
    if before:
        check_image(own)
    elif named and not write:
        raise CooscaError(
            f"The disk image {own} {'is empty' if own.exists() else 'does not exist'}. "
            "Add --write-disk to make it, with a fresh Debian on it."
        )
    if before and not named:
        say(f"coosca: Debian's disk is {own}. Remove it to start afresh.")
    if not write:
        return with_packages(own if before else None, packages, mirror)

    check_output(own, None)
    with claimed(own) if before else nullcontext():
        if (ready := with_packages(own if before else None, packages, mirror)) != own:
            _replace(own, ready, before)
    if not before:
        say(f"coosca: {own} is a new disk, with a fresh Debian on it.")
    return own


def _state(disk: Path) -> tuple[int, ...] | None:
    """None while there is nothing in it to lose."""
    is_blank = not disk.exists() or (disk.is_file() and not disk.stat().st_size)
    return None if is_blank else identity(disk)


def _replace(own: Path, ready: Path, before: tuple[int, ...] | None) -> None:
    with replacing(own) as draft, ready.open("rb") as source, draft.open("r+b") as copy:
        try:
            copy_sparsely(source.fileno(), copy.fileno())
            os.fsync(copy.fileno())
        except OSError as error:
            raise CooscaError(f"Cannot write {own}: {error.strerror}. It is unchanged.") from error
        if _state(own) != before:
            raise CooscaError(f"Another program has written {own} meanwhile. Run this again.")
