"""Sv39 page-table entries (privileged specification, "Sv39")."""

from typing import Any

from amaranth import Mux, Value
from amaranth.lib import data

from coosca.isa import Mode

PAGE_BITS = 12
LEVELS = 3
INDEX_BITS = 9
VIRTUAL_BITS = PAGE_BITS + LEVELS * INDEX_BITS

FLAGS = data.StructLayout({"v": 1, "r": 1, "w": 1, "x": 1, "u": 1, "g": 1, "a": 1, "d": 1})
ENTRY = data.StructLayout({"flags": FLAGS, "software": 2, "ppn": 44, "reserved": 10})


def is_canonical(address: Value) -> Value:
    """Whether the bits above the virtual address all copy its top bit."""
    top = address[VIRTUAL_BITS - 1 :]
    return top.all() | ~top.any()


def may_fetch(flags: Any, mode: Value) -> Value:
    return flags.x & (flags.u == (mode == Mode.USER))


def may_access(flags: Any, mode: Value, write: Value, supervisor: Any) -> Value:
    reachable = Mux(mode == Mode.USER, flags.u, ~flags.u | supervisor.user_memory)
    return reachable & Mux(write, flags.w, flags.r | flags.x & supervisor.read_executable)


def is_marked(flags: Any, write: Value | int) -> Value:
    """Whether the entry already records such an access."""
    return flags.a & (flags.d | ~Value.cast(write))
