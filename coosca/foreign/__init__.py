"""Wraps a core that was written elsewhere, so that coosca can run it, check it and build it."""

from coosca.foreign.axi import Axi4
from coosca.foreign.core import ForeignCore
from coosca.foreign.direct import Direct
from coosca.foreign.simple import Simple
from coosca.foreign.sources import packaged
from coosca.foreign.wishbone import Wishbone
from coosca.isa.choices import Choices

__all__ = ["Axi4", "Choices", "Direct", "ForeignCore", "Simple", "Wishbone", "packaged"]
