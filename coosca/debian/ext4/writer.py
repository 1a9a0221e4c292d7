"""Makes a file system. All the tables come first, and then each file in one piece."""

import os
import stat
from collections import Counter
from dataclasses import dataclass, field
from typing import BinaryIO

from coosca.debian.ext4 import layout
from coosca.errors import CooscaError

BLOCK = 4096
_GROUP_BLOCKS = 8 * BLOCK  # as many as one bitmap covers
GROUP_BYTES = _GROUP_BLOCKS * BLOCK
_GROUP_INODES, _INODE_BYTES, _EXTRA_INODE_BYTES, _FIRST_INODE = 8192, 256, 32, 11
_TABLE_BLOCKS = _GROUP_INODES * _INODE_BYTES // BLOCK
_EXTENTS_IN_INODE, _LONGEST_EXTENT = 4, 32768
_SHORT_LINK = 60
_KINDS = {stat.S_IFREG: 1, stat.S_IFDIR: 2, stat.S_IFLNK: 7}
_COMPATIBLE = 0x8 | 0x20 | 0x200  # ext_attr, dir_index, sparse_super2 (with no spare superblock)
_INCOMPATIBLE = 0x2 | layout.EXTENTS | 0x200  # filetype, flex_bg
_READ_ONLY_COMPATIBLE = 0x1 | 0x2 | 0x20 | 0x40  # sparse_super, large_file, dir_nlink, extra_isize


@dataclass
class _File:
    number: int
    inode: layout.Inode
    children: dict[bytes, "_File"] = field(default_factory=dict)


class Ext4Writer:
    """Writes `groups` of 128 MiB into `file`, from `offset` on, where it must read as zeros.
    Every file belongs to root, and has the date `time`. Folders are made as they are needed."""

    def __init__(self, file: BinaryIO, *, groups: int, time: int, offset: int = 0) -> None:
        self._file, self._groups, self._time, self._offset = file, groups, time, offset
        self._block_bitmaps = 1 + _blocks_for(groups * layout.GROUP.size)
        self._inode_bitmaps = self._block_bitmaps + groups
        self._tables = self._inode_bitmaps + groups
        self._free_block = self._tables + groups * _TABLE_BLOCKS
        self._files: list[_File] = []
        self._root = self._new(stat.S_IFDIR | 0o755)
        self.add_folder("lost+found", 0o700)

    def add_folder(self, path: str, permissions: int = 0o755) -> None:
        self._folder(_names(path)).inode.mode = stat.S_IFDIR | permissions

    def add_file(self, path: str, data: bytes, permissions: int = 0o644) -> None:
        if len(data) > _EXTENTS_IN_INODE * _LONGEST_EXTENT * BLOCK:
            raise CooscaError(f"{path} is too large for the disk. A file may have up to 512 MiB.")
        self._fill(self._place(path, self._new(stat.S_IFREG | permissions)), data)

    def add_symbolic_link(self, path: str, target: str) -> None:
        link, data = self._place(path, self._new(stat.S_IFLNK | 0o777)), os.fsencode(target)
        if len(data) < _SHORT_LINK:
            link.inode.size, link.inode.extents[: len(data)] = len(data), data
        else:
            self._fill(link, data)

    def add_hard_link(self, path: str, target: str) -> None:
        *folder, name = _names(target)
        self._place(path, self._folder(folder).children[name])

    def finish(self) -> None:
        self._write_folder(self._root, self._root)
        for file in self._files:
            self._write(self._tables * BLOCK + (file.number - 1) * _INODE_BYTES, bytes(file.inode))
        used_inodes = self._files[-1].number
        folders = Counter(
            (file.number - 1) // _GROUP_INODES
            for file in self._files
            if stat.S_ISDIR(file.inode.mode)
        )
        for group in range(self._groups):
            self._write_group(group, used_inodes, folders[group])
        self._write(layout.SUPERBLOCK_AT, bytes(self._superblock(used_inodes)))
        self._file.truncate(self._offset + self._groups * GROUP_BYTES)

    def _new(self, mode: int) -> _File:
        number = _FIRST_INODE + len(self._files) - 1 if self._files else layout.ROOT_INODE
        times = dict.fromkeys(("access_time", "change_time", "modify_time"), self._time)
        inode = layout.Inode(mode=mode, extra_size=_EXTRA_INODE_BYTES, **times)
        self._files.append(_File(number, inode))
        return self._files[-1]

    def _folder(self, names: list[bytes]) -> _File:
        folder = self._root
        for name in names:
            if name not in folder.children:
                folder.children[name] = self._new(stat.S_IFDIR | 0o755)
            folder = folder.children[name]
            if not stat.S_ISDIR(folder.inode.mode):
                raise CooscaError(f"/{b'/'.join(names).decode()} cannot be a folder and a file.")
        return folder

    def _place(self, path: str, file: _File) -> _File:
        *folder, name = _names(path)
        if self._folder(folder).children.setdefault(name, file) is not file:
            raise CooscaError(f"Two files would both be {path} on the disk.")
        file.inode.links += 1
        return file

    def _fill(self, file: _File, data: bytes) -> None:
        first, blocks = self._free_block, _blocks_for(len(data))
        self._free_block += blocks
        if self._free_block > self._groups * _GROUP_BLOCKS:
            raise CooscaError(f"The files do not fit in {self._groups * GROUP_BYTES >> 20} MiB.")
        self._write(first * BLOCK, data)
        extents = [
            layout.EXTENT.pack(start, min(blocks - start, _LONGEST_EXTENT), 0, first + start)
            for start in range(0, blocks, _LONGEST_EXTENT)
        ]
        tree = layout.EXTENT_HEADER.pack(layout.EXTENT_MAGIC, len(extents), _EXTENTS_IN_INODE, 0)
        tree += b"".join(extents)
        inode = file.inode
        inode.size, inode.sectors, inode.flags = (
            len(data),
            blocks * BLOCK // 512,
            layout.USES_EXTENTS,
        )
        inode.extents[: len(tree)] = tree

    def _write_folder(self, folder: _File, parent: _File) -> None:
        subfolders = [each for each in folder.children.values() if stat.S_ISDIR(each.inode.mode)]
        folder.inode.links = 2 + len(subfolders)
        for each in subfolders:
            self._write_folder(each, folder)

        # No entry crosses the end of a block, and the last in each reaches to that end.
        entries = list({b".": folder, b"..": parent, **folder.children}.items())
        sizes, data = (
            [layout.ENTRY.size + len(name) + -len(name) % 4 for name, _ in entries],
            bytearray(),
        )
        for (name, file), size, following in zip(entries, sizes, [*sizes[1:], BLOCK], strict=True):
            if size + following > (room := BLOCK - len(data) % BLOCK):
                size = room
            entry = layout.ENTRY.pack(
                file.number, size, len(name), _KINDS[stat.S_IFMT(file.inode.mode)]
            )
            data += (entry + name).ljust(size, b"\0")
        self._fill(folder, bytes(data))

    def _write_group(self, group: int, used_inodes: int, folders: int) -> None:
        blocks = min(max(self._free_block - group * _GROUP_BLOCKS, 0), _GROUP_BLOCKS)
        inodes = min(max(used_inodes - group * _GROUP_INODES, 0), _GROUP_INODES)
        places = self._block_bitmaps + group, self._inode_bitmaps + group
        no_such_inodes = (1 << 8 * BLOCK) - (1 << _GROUP_INODES)
        bitmaps = (1 << blocks) - 1, (1 << inodes) - 1 | no_such_inodes
        for place, bitmap in zip(places, bitmaps, strict=True):
            self._write(place * BLOCK, bitmap.to_bytes(BLOCK, "little"))
        free = _GROUP_BLOCKS - blocks, _GROUP_INODES - inodes
        described = layout.GROUP.pack(*places, self._tables + group * _TABLE_BLOCKS, *free, folders)
        self._write(BLOCK + group * layout.GROUP.size, described)

    def _superblock(self, used_inodes: int) -> layout.Superblock:
        blocks, inodes = self._groups * _GROUP_BLOCKS, self._groups * _GROUP_INODES
        return layout.Superblock(
            inodes=inodes,
            blocks=blocks,
            free_blocks=blocks - self._free_block,
            free_inodes=inodes - used_inodes,
            log_block_kib=2,
            log_cluster_kib=2,
            blocks_per_group=_GROUP_BLOCKS,
            clusters_per_group=_GROUP_BLOCKS,
            inodes_per_group=_GROUP_INODES,
            write_time=self._time,
            most_mounts=0xFFFF,  # no limit
            magic=layout.MAGIC,
            state=1,  # clean
            on_errors=2,  # become read-only
            check_time=self._time,
            revision=1,
            first_inode=_FIRST_INODE,
            inode_size=_INODE_BYTES,
            compatible=_COMPATIBLE,
            incompatible=_INCOMPATIBLE,
            read_only_compatible=_READ_ONLY_COMPATIBLE,
            uuid=tuple(self._time.to_bytes(8, "big") + self._offset.to_bytes(8, "big")),
            label=b"coosca",
            hash_version=1,  # half MD4
            least_extra_inode_size=_EXTRA_INODE_BYTES,
            wanted_extra_inode_size=_EXTRA_INODE_BYTES,
            flags=2,  # Names are hashed as unsigned bytes.
            log_groups_per_flex=4,
        )

    def _write(self, place: int, data: bytes) -> None:
        self._file.seek(self._offset + place)
        self._file.write(data)


def _blocks_for(size: int) -> int:
    return -(-size // BLOCK)


def _names(path: str) -> list[bytes]:
    return [name for name in os.fsencode(path).split(b"/") if name not in (b"", b".")]
