"""Floating-point registers and flags as a person reads them."""

import math
import struct

from coosca.isa.floating import FloatFlag

_BOX = 0xFFFF_FFFF
_SINGLE_DIGITS = 9  # These tell any single from its neighbours.


def float_text(bits: int, flen: int) -> str:
    """Such as `0x3ff8000000000000 (1.5)`. A single ends in `f`, as in C."""
    is_single = flen == 32 or bits >> 32 == _BOX
    [number] = struct.unpack_from("<f" if is_single else "<d", bits.to_bytes(8, "little"))
    if is_single and math.isfinite(number):
        return f"{bits:#x} ({float(f'{number:.{_SINGLE_DIGITS}g}')}f)"
    return f"{bits:#x} ({number})"


def flags_text(flags: int) -> str:
    return " ".join(str(flag.name) for flag in FloatFlag if flags & flag) or "none"
