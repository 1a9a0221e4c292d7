"""The bus: requests go out, and responses come back in the same order.

1. A request is taken in a cycle when `valid` and `ready` are both high. Until then the
   initiator may change or withdraw it. `ready` may depend on the request; `valid` must not
   depend on `ready`.
2. Every request taken, read or write, gets exactly one response: `done` is high for one cycle,
   at the earliest in the next cycle. The initiator cannot refuse it, and `done`, `read_data` and
   `error` never depend on this cycle's request.
3. Data travels in its own byte lanes. `address` is a multiple of `1 << size`, and `mask` marks
   the lanes that are read or written.
4. `following` promises that many more requests of the same kind, for the next whole words and
   within the same 4 KiB. The promise must be kept, and a target may ignore it.
"""

from typing import Any

from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

ADDRESS_BITS = 32
LONGEST_BURST = 256


class Bus(wiring.Signature):
    """A bus of `width` data bits, as the initiator sees it."""

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(
            {
                "valid": Out(1),
                "ready": In(1),
                "address": Out(ADDRESS_BITS),
                "size": Out(2),
                "write": Out(1),
                "mask": Out(width // 8),
                "write_data": Out(width),
                "following": Out(range(LONGEST_BURST)),
                "done": In(1),
                "read_data": In(width),
                "error": In(1),
            }
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bus) and other.width == self.width

    def __repr__(self) -> str:
        return f"Bus({self.width})"


REQUEST = ("address", "size", "write", "mask", "write_data", "following")
"""The members that say what a request asks for."""


def copy_request(to: Any, source: Any) -> list[Any]:
    """Statements that pass a request on, without its handshake."""
    return [getattr(to, name).eq(getattr(source, name)) for name in REQUEST]


def lane_bits(width: int) -> int:
    """How many low address bits choose a byte lane of a bus that is `width` bits wide."""
    return exact_log2(width // 8)
