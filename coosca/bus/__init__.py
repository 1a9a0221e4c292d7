"""The on-chip bus, its arbiter and decoder, and the bridges to AXI4 and Wishbone."""

from coosca.bus.arbiter import Arbiter
from coosca.bus.axi import Axi4, Axi4Bridge
from coosca.bus.decoder import Decoder
from coosca.bus.exchange import exchange
from coosca.bus.region import Region
from coosca.bus.register_slice import RegisterSlice
from coosca.bus.signature import ADDRESS_BITS, LONGEST_BURST, Bus
from coosca.bus.straddle import StraddleAdapter
from coosca.bus.wishbone import Wishbone, WishboneBridge

__all__ = [
    "ADDRESS_BITS",
    "LONGEST_BURST",
    "Arbiter",
    "Axi4",
    "Axi4Bridge",
    "Bus",
    "Decoder",
    "Region",
    "RegisterSlice",
    "StraddleAdapter",
    "Wishbone",
    "WishboneBridge",
    "exchange",
]
