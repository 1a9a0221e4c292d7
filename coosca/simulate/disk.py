"""A disk image, lent to one run. The run's writes stay in memory until it has ended."""

import errno
import fcntl
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from coosca.errors import CooscaError
from coosca.simulate import native
from coosca.system import SoC
from coosca.system.devices.virtio.requests import SECTOR
from coosca.tools import check_output, replacing, say
from coosca.tops.disk import is_simulated_disk

LARGEST_IMAGE = ((1 << 32) - 1) * SECTOR
_CHUNK = 1 << 20
_CONVERT = "Convert it with `qemu-img convert -O raw {path} disk.img`."
_UNPACK = "Unpack it first."
# What a file that is no raw image starts with, and the mend.
_OTHER_FORMATS = {
    b"QFI\xfb": ("a qcow2 image", _CONVERT),
    b"QED\0": ("a QED image", _CONVERT),
    b"KDMV": ("a VMDK image", _CONVERT),
    b"# Disk DescriptorFile": ("a VMDK image", _CONVERT),
    b"<<< ": ("a VDI image", _CONVERT),
    b"conectix": ("a VHD image", _CONVERT),
    b"vhdxfile": ("a VHDX image", _CONVERT),
    b"\x3a\xff\x26\xed": ("an Android sparse image", "Convert it with `simg2img`."),
    b"\x1f\x8b\x08": ("compressed with gzip", _UNPACK),
    b"\xfd7zXZ\0": ("compressed with xz", _UNPACK),
    b"\x28\xb5\x2f\xfd": ("compressed with zstd", _UNPACK),
    b"BZh": ("compressed with bzip2", _UNPACK),
    b"PK\x03\x04": ("a zip archive", _UNPACK),
    b"7z\xbc\xaf\x27\x1c": ("a 7z archive", _UNPACK),
    b"version https://git-lfs": ("a Git LFS pointer", "Fetch the image with `git lfs pull`."),
}


def check_disk(soc: SoC, image: "Image | None", *, write: bool) -> None:
    """The quick checks, for before a model is built."""
    if image is None:
        if write:
            raise CooscaError("--write-disk needs a disk to write. Add --disk IMAGE.")
        return
    if not any(map(is_simulated_disk, soc.devices)):
        raise CooscaError(
            "This design has no disk. Use --design virt, or add VirtioBlock() to its devices."
        )
    if not isinstance(image, Disk):
        check_image(Path(image))


def check_image(path: Path) -> None:
    """Raises unless `path` is a raw image that can be read."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if path.is_dir() else "not an ordinary file"
            raise CooscaError(f"The disk image {path} is {kind}. Name a raw image.")
        with path.open("rb") as file:
            start = file.read(SECTOR)
    except OSError as error:
        raise CooscaError(f"Cannot read the disk image {path}: {error.strerror}.") from error
    for magic, (kind, mend) in _OTHER_FORMATS.items():
        if start.startswith(magic):
            raise CooscaError(
                f"{path} is {kind}, and a disk must be a raw image. {mend.format(path=path)}"
            )
    if not start:
        raise CooscaError(
            f"The disk image {path} is empty. For a blank disk, run `truncate -s 64M {path}`."
        )
    if status.st_size > LARGEST_IMAGE:
        raise CooscaError(f"The disk image {path} is too large. It must be less than 2 TiB.")


class Disk:
    """`handle` is the C++ `reference::Disk`."""

    def __init__(self, path: Path, file: int) -> None:
        self.path, self._file, self._status = path, file, os.fstat(file)
        self.handle = native.harness().new_disk(file, self._status.st_size)
        self._exited = False

    def end_run(self, *, exited: bool) -> None:
        if number := native.harness().disk_error(self.handle):
            raise CooscaError(
                f"Reading the disk image {self.path} failed during the run: {os.strerror(number)}."
            )
        self._exited = exited

    def save(self) -> None:
        """Replaces the image in one step. A run that was cut short may have left its file system
        half written, so its disk goes beside the image instead."""
        if not native.harness().disk_is_changed(self.handle):
            return
        if not self._is_as_it_was(os.fstat(self._file)):
            raise CooscaError(
                f"Another program changed {self.path} during the run, so what the run wrote "
                "cannot be added to it."
            )
        is_in_place = self.path.exists() and self._is_as_it_was(self.path.stat())
        if self._exited and is_in_place:
            self._write(self.path)
            return
        names = (f"{self.path.stem}-unfinished-{n}{self.path.suffix}" for n in count(1))
        aside = next(path for path in map(self.path.with_name, names) if not path.exists())
        self._write(aside)
        why = "the program did not exit" if is_in_place else "the image was replaced meanwhile"
        say(f"coosca: {why}, so {self.path} is left alone. The run's disk is saved as {aside}.")

    def write_in_place(self) -> None:
        """For an image that is thrown away if this is interrupted."""
        with self.path.open("r+b") as file:
            self._put_changes(file.fileno())

    def _put_changes(self, file: int) -> None:
        if number := native.harness().save_disk_changes(self.handle, file):
            raise OSError(number, os.strerror(number))

    def _is_as_it_was(self, now: os.stat_result) -> bool:
        old = self._status
        same_content = (now.st_size, now.st_mtime_ns) == (old.st_size, old.st_mtime_ns)
        return os.path.samestat(now, old) and same_content

    def _write(self, path: Path) -> None:
        with replacing(path) as draft:
            try:
                if not path.exists():
                    os.chmod(draft, stat.S_IMODE(self._status.st_mode))
                with draft.open("r+b", buffering=0) as copy:
                    copy_sparsely(self._file, copy.fileno())
                    self._put_changes(copy.fileno())
                    os.fsync(copy.fileno())
            except OSError as error:
                raise CooscaError(
                    f"Cannot save the disk as {path}: {error.strerror}. {self.path} is unchanged."
                ) from error


Image = str | os.PathLike | Disk


@contextmanager
def open_disk(image: Image, *, write: bool) -> Iterator[Disk]:
    """With `write`, what the run wrote is saved as the block ends, however it ends. A disk that
    is open already is left to whoever opened it."""
    if isinstance(image, Disk):
        yield image
        return
    path = Path(image)
    with claimed(path) if write else path.open("rb") as file:
        disk = Disk(path, file.fileno())
        try:
            yield disk
        finally:
            try:
                if write:
                    disk.save()
            finally:
                native.harness().delete_disk(disk.handle)


@contextmanager
def claimed(path: Path) -> Iterator[BinaryIO]:
    """Opens an image that is to be replaced, and keeps other writers away. It finds out at once
    whatever would keep the work from being saved."""
    check_output(path, None)
    with path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CooscaError(
                f"Another run is writing {path}. Wait for it to end, or leave out --write-disk."
            ) from None
        needed = os.fstat(file.fileno()).st_blocks * 512
        if shutil.disk_usage(path.resolve().parent).free < needed:
            raise CooscaError(
                f"--write-disk saves a new copy of {path} before it removes the old one, and "
                f"there is no room for that. Free {(needed >> 20) + 1} MiB."
            )
        yield file


def copy_sparsely(source: int, target: int) -> None:
    """Copies one open file to another, in time that grows with its data and not with its holes."""
    size = os.fstat(source).st_size
    os.ftruncate(target, size)
    for start, end in _runs_of_data(source, size):
        for offset in range(start, end, _CHUNK):
            data = os.pread(source, min(_CHUNK, end - offset), offset)
            if os.pwrite(target, data, offset) != len(data):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def _runs_of_data(file: int, size: int) -> Iterator[tuple[int, int]]:
    end = 0
    while end < size:
        try:
            start = os.lseek(file, end, os.SEEK_DATA)
        except OSError as error:
            if error.errno == errno.ENXIO:  # The rest is a hole.
                return
            raise
        end = os.lseek(file, start, os.SEEK_HOLE)
        yield start, end
