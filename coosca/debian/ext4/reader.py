"""Reads a small file out of a file system's image."""

import struct
from collections.abc import Iterator
from ctypes import sizeof
from pathlib import Path
from typing import BinaryIO

from coosca.debian.ext4 import layout
from coosca.errors import CooscaError

_LARGEST_FILE = 256 << 20
_DEEPEST_TREE = 5
_UNWRITTEN = 32768  # An extent that says that it is longer has no data yet.


def read_file(image: Path, path: str) -> bytes | None:
    """None if there is no such file. No symbolic link is followed."""
    with image.open("rb") as file:
        file_system = _FileSystem(file, image)
        try:
            return file_system.read(path)
        except (ValueError, OSError, ArithmeticError, struct.error):
            raise CooscaError(
                f"The file system in {image} is damaged. `e2fsck -f {image}` may repair it."
            ) from None


class _FileSystem:
    def __init__(self, file: BinaryIO, image: Path) -> None:
        self._file, size = file, sizeof(layout.Superblock)
        start = self._bytes(layout.SUPERBLOCK_AT, size).ljust(size, b"\0")
        self._super = found = layout.Superblock.from_buffer_copy(start)
        if (
            found.magic != layout.MAGIC
            or not found.incompatible & layout.EXTENTS
            or found.log_block_kib > 6
        ):
            raise CooscaError(
                f"{image} is not an ext4 file system. Debian's disk must be one from its first "
                "byte on, with no partitions."
            )
        self._block = 1024 << found.log_block_kib
        if (length := image.stat().st_size) < found.blocks * self._block:
            raise CooscaError(
                f"{image} is cut short: it has {length:,} bytes, and its file system has "
                f"{found.blocks * self._block:,}. Copy it again."
            )

    def read(self, path: str) -> bytes | None:
        content = self._content(layout.ROOT_INODE)
        for name in path.strip("/").encode().split(b"/"):
            if not (number := dict(_entries(content)).get(name)):
                return None
            content = self._content(number)
        return content

    def _content(self, number: int) -> bytes:
        found = self._super
        group, index = divmod(number - 1, found.inodes_per_group)
        stride = found.group_size if found.incompatible & layout.WIDE_GROUPS else layout.GROUP.size
        place = (found.first_block + 1) * self._block + group * stride
        table = layout.GROUP.unpack(self._bytes(place, layout.GROUP.size))[2]
        place = table * self._block + index * found.inode_size
        inode = layout.Inode.from_buffer_copy(self._bytes(place, sizeof(layout.Inode)))
        if inode.size > _LARGEST_FILE:
            raise ValueError
        content = bytearray(inode.size)
        for start, blocks, first in self._extents(bytes(inode.extents), _DEEPEST_TREE):
            part = memoryview(content)[start * self._block : (start + blocks) * self._block]
            part[:] = self._bytes(first * self._block, len(part))
        return bytes(content)

    def _extents(self, node: bytes, most_depth: int) -> Iterator[tuple[int, int, int]]:
        magic, count, _, depth = layout.EXTENT_HEADER.unpack_from(node)
        if magic != layout.EXTENT_MAGIC or depth > most_depth:
            raise ValueError
        entries = node[layout.EXTENT_HEADER.size :][: count * layout.EXTENT.size]
        if depth:
            for _, low, high in layout.EXTENT_INDEX.iter_unpack(entries):
                below = self._bytes((high << 32 | low) * self._block, self._block)
                yield from self._extents(below, depth - 1)
        else:
            for start, blocks, high, low in layout.EXTENT.iter_unpack(entries):
                if blocks <= _UNWRITTEN:
                    yield start, blocks, high << 32 | low

    def _bytes(self, place: int, count: int) -> bytes:
        self._file.seek(place)
        return self._file.read(count)


def _entries(folder: bytes) -> Iterator[tuple[bytes, int]]:
    place = 0
    while place < len(folder):
        number, length, name_length, _ = layout.ENTRY.unpack_from(folder, place)
        if length < layout.ENTRY.size:
            raise ValueError
        if number:
            yield folder[place + layout.ENTRY.size :][:name_length], number
        place += length
