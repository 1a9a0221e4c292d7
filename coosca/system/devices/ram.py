"""Main memory."""

from typing import TYPE_CHECKING, Any

from coosca.bus import Region
from coosca.errors import DesignError
from coosca.system.device import Device

if TYPE_CHECKING:
    from coosca.system.soc import SoC

RAM_BASE = 0x8000_0000
PAGE = 4096
LONGEST_LATENCY = 1000


class Ram(Device):
    """Only declares the memory. The target supplies it: the harness, block RAM, SDRAM or AXI4.

    In simulation every request is answered `latency` cycles later, and one is taken each cycle.
    With `dual_port`, instruction fetch has a port of its own.
    """

    base = RAM_BASE

    def __init__(self, size: int = 128 << 20, *, latency: int = 1, dual_port: bool = False) -> None:
        if size % PAGE or not PAGE <= size <= 2 << 30:
            raise DesignError(
                f"RAM cannot hold {size} bytes. Give it a multiple of 4 KiB, up to 2 GiB."
            )
        if not 1 <= latency <= LONGEST_LATENCY:
            raise DesignError(
                f"RAM cannot have a latency of {latency}. Give it 1 to {LONGEST_LATENCY} cycles."
            )
        self.size, self.latency, self.dual_port = size, latency, dual_port

    @property
    def region(self) -> Region:
        return Region(self.name, self.base, self.size, memory=True, executable=True)

    def tree_properties(self, soc: "SoC") -> dict[str, Any] | None:
        return None  # The tree has a memory node of its own, outside the bus.
