"""Named wires that tell what the pipeline is doing."""

import re
from dataclasses import dataclass, field
from typing import Literal

from amaranth import Signal

EventKind = Literal["stall", "redirect", "count"]


def snake_case(name: str) -> str:
    """`MemoryAccess` or `memory access` as `memory_access`."""
    return re.sub(r"\W+", "_", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name), flags=re.A).lower()


@dataclass(frozen=True)
class Event:
    """The harness counts events, the viewer shows them, and hardware counters select them."""

    name: str
    kind: EventKind
    brick: str
    stage: str | None
    happens: Signal = field(compare=False, repr=False)
