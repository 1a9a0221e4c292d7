"""The numbers by which software chooses an event for a counter, in `mhpmevent3` and up.

A number follows from the event's name alone. So it is the same in every design, in simulation and
in exported Verilog, whatever other bricks there are.
"""

import re
import zlib

EVENT_BITS = 16
_FIRST_CUSTOM = 256

# Programs hold these numbers, so a new name goes at the end. Zero counts nothing.
STANDARD_EVENTS = (
    *("branch", "branch mispredicted", "predicted taken", "trap", "return from trap"),
    *("data hazard", "csr access", "csr write", "wfi", "fence.i", "sfence.vma", "atomic"),
    *("fetch wait", "fetch missed", "fetch again", "fetch queue full"),
    *("prediction inside an instruction", "memory wait", "load missed", "load after store"),
    *("instruction cache access", "instruction cache miss", "instruction cache refill"),
    *("data cache access", "data cache miss", "data cache refill", "data cache write-back"),
    *("data cache busy", "cache block", "pmp busy", "marking a page", "page marked"),
    *("instruction tlb miss", "instruction tlb walk", "data tlb miss", "data tlb walk"),
    *("serial multiplier busy", "serial divider busy", "early out divider busy"),
    *(f"forward rs1 from {stage}" for stage in ("execute", "memory_access", "writeback")),
    *(f"forward rs2 from {stage}" for stage in ("execute", "memory_access", "writeback")),
    *(f"await rs{n} in {stage}" for n in (1, 2) for stage in ("decode", "execute")),
    *("scoreboard full", "fence"),
    *("float flags", "float divider busy", *(f"await frs{n} in decode" for n in (1, 2, 3))),
)


def event_macro(name: str) -> str:
    """Its name in C, such as `HPM_EVENT_DATA_CACHE_MISS`."""
    return "HPM_EVENT_" + re.sub(r"\W+", "_", name, flags=re.ASCII).upper()


def event_number(name: str) -> int:
    """A standard event's place in the list, and for any other a checksum of its name."""
    if name in STANDARD_EVENTS:
        return STANDARD_EVENTS.index(name) + 1
    return _FIRST_CUSTOM + zlib.crc32(name.encode()) % ((1 << EVENT_BITS) - _FIRST_CUSTOM)
