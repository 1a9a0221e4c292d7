"""The retirement record in Python and in C++, both made from its signature in the hardware.

After a change to that, call `write_header`.
"""

import ctypes
from typing import Any

from coosca.core.record import PAIRED_MEMBERS, RetirementPort
from coosca.tools import shipped

REPORTED = {
    name: member.shape
    for name, member in RetirementPort(64).members.items()
    if name != "valid"  # There is a record only when it is.
}
"""The width of each member that the core reports."""
_FROM_THE_REFERENCE = {
    **{"reads_rs1": 1, "reads_rs2": 1, "reads_rs3": 1, "rs1": 5, "rs2": 5, "rs3": 5},
    "reads_frs": 3,  # a bit for each of frs1, frs2 and frs3, whose numbers are rs1, rs2 and rs3
    "virtual_address": 64,
}
_FROM_THE_HARNESS = {"beside": 2}
"""In a second lane, 1 if it is the younger of its pair, and 2 if it is the older."""
HEADER = shipped("sim", "reference", "retirement.h")


def _storage(width: int) -> int:
    return next(bits for bits in (1, 8, 16, 32, 64) if width <= bits)


# The widest come first, which leaves no gaps.
_MEMBERS = sorted(
    (
        (name, _storage(width))
        for name, width in (REPORTED | _FROM_THE_REFERENCE | _FROM_THE_HARNESS).items()
    ),
    key=lambda member: -member[1],
)


def _c_type(bits: int) -> Any:
    return ctypes.c_bool if bits == 1 else getattr(ctypes, f"c_uint{bits}")


class Retirement(ctypes.Structure):
    """One instruction or trap. It has the members of `RetirementPort` in coosca/core/record.py."""

    _fields_ = [(name, _c_type(bits)) for name, bits in _MEMBERS]


def header() -> str:
    members = [f"    {'bool' if n == 1 else f'uint{n}_t'} {name} = {{}};" for name, n in _MEMBERS]
    reported = " \\\n".join(f"    DO({name})" for name in REPORTED)
    paired = " \\\n".join(f"    DO({name})" for name in PAIRED_MEMBERS)
    lines = [
        "// The record of one instruction or trap: RetirementPort in coosca/core/record.py.",
        "// write_header in coosca/simulate/record.py writes this file.",
        *("#pragma once", "", "#include <cstdint>", "", "namespace reference {", ""),
        "// Values are zero-extended from xlen.",
        *("struct Retirement {", *members, "};", "", "}  // namespace reference", ""),
        "// The members that the core reports. The reference and the harness fill in the rest.",
        f"#define FOR_EACH_REPORTED(DO) \\\n{reported}",
        *("", "// Those that a second lane reports."),
        f"#define FOR_EACH_PAIRED(DO) \\\n{paired}",
    ]
    return "\n".join(lines) + "\n"


def write_header() -> None:
    HEADER.write_text(header())
