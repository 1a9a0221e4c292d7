"""The structures on the disk. Fields that coosca leaves at zero are padding here."""

from ctypes import LittleEndianStructure, c_char
from ctypes import c_uint8 as u8
from ctypes import c_uint16 as u16
from ctypes import c_uint32 as u32
from struct import Struct
from typing import Any

SUPERBLOCK_AT, MAGIC, EXTENT_MAGIC = 1024, 0xEF53, 0xF30A
ROOT_INODE = 2
USES_EXTENTS = 0x80000  # a flag of an inode
EXTENTS, WIDE_GROUPS = 0x40, 0x80  # incompatible features

GROUP = Struct("<3I3H14x")  # both bitmaps and the inode table; free blocks, free inodes, folders
EXTENT_HEADER = Struct("<4H4x")  # the magic number, entries, room for entries, depth
EXTENT = Struct("<IHHI")  # the block in the file, blocks, the high and low block on the disk
EXTENT_INDEX = Struct("<IIH2x")  # the block in the file, the low and high block of the next level
ENTRY = Struct("<IHBB")  # an inode, the entry's length, its name's length, the kind of file


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Superblock(LittleEndianStructure):
    _fields_ = [
        *_fields(u32, "inodes blocks reserved_blocks free_blocks free_inodes first_block"),
        *_fields(u32, "log_block_kib log_cluster_kib blocks_per_group clusters_per_group"),
        *_fields(u32, "inodes_per_group mount_time write_time"),
        *_fields(u16, "mounts most_mounts magic state on_errors minor_revision"),
        *_fields(u32, "check_time check_interval creator revision reserved_owner first_inode"),
        *_fields(u16, "inode_size group_number"),
        *_fields(u32, "compatible incompatible read_only_compatible"),
        ("uuid", u8 * 16),
        ("label", c_char * 16),
        ("_1", u8 * 116),
        *_fields(u8, "hash_version journal_backup"),
        ("group_size", u16),
        ("_2", u8 * 92),
        *_fields(u16, "least_extra_inode_size wanted_extra_inode_size"),
        ("flags", u32),
        ("_3", u8 * 16),
        ("log_groups_per_flex", u8),
    ]


class Inode(LittleEndianStructure):
    _fields_ = [
        *_fields(u16, "mode user"),
        *_fields(u32, "size access_time change_time modify_time delete_time"),
        *_fields(u16, "group links"),
        *_fields(u32, "sectors flags version"),
        ("extents", u8 * 60),  # or the target of a short symbolic link
        ("_1", u8 * 28),
        ("extra_size", u16),
    ]
