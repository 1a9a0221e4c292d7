"""The floating-point registers, and the fields that their bricks share."""

from amaranth.lib import data

from coosca.core.banks import Bank
from coosca.isa.floating import BANK
from coosca.pipeline import Field

FLOATS = Bank(BANK, 64)
"""The registers f0 to f31 of a core with F and D."""
SINGLE_FLOATS = Bank(BANK, 32)
"""The same for a core with F alone."""
FLOATS.how_to_share = SINGLE_FLOATS.how_to_share = (
    "Give every Float brick the same `double`, which is True unless you set it."
)

FLAGS_LAYOUT = data.StructLayout(
    {"inexact": 1, "underflow": 1, "overflow": 1, "divide_by_zero": 1, "invalid": 1}
)
FLOAT_FLAGS = Field("float_flags", FLAGS_LAYOUT, optional=True)  # that this instruction raises
ROUNDING = Field("rounding", 3)  # the instruction's own mode, or that of frm in place of DYN
