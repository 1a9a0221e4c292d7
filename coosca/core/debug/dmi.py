"""The debug module interface, by which a transport reaches the debug module's registers."""

from enum import IntEnum
from typing import Any

from amaranth import Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

ADDRESS_BITS = 7

Dmi = wiring.Signature(
    {
        "valid": Out(1),
        "write": Out(1),
        "address": Out(ADDRESS_BITS),
        "write_data": Out(32),
        "read_data": In(32),
    }
)
"""An access takes the one cycle in which `valid` is high, and never fails."""


class Register(IntEnum):
    DATA0 = 0x04
    DMCONTROL = 0x10
    DMSTATUS = 0x11
    ABSTRACTCS = 0x16
    COMMAND = 0x17
    ABSTRACTAUTO = 0x18
    PROGBUF0 = 0x20
    HALTSUM0 = 0x40


def written(dmi: Any, register: int) -> Value:
    return dmi.valid & dmi.write & (dmi.address == register)


def layout(size: int = 32, /, **places: tuple[int, int]) -> data.FlexibleLayout:
    """A register whose fields are each given as the lowest bit and the width."""
    return data.FlexibleLayout(size, {n: data.Field(bits, at) for n, (at, bits) in places.items()})
