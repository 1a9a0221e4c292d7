"""five_stage made six stages deep: `coosca run bubbles --design six_stage`.

Registers are read a stage after decoding, so a taken branch costs three bubbles. The pipeline
registers, forwarding and flushes follow from these few lines.
"""

from five_stage import design as five_stage

from coosca import core as c
from coosca.pipeline import Stage
from coosca.system import SoC


class RegisterRead(Stage):
    """Reads the instruction's registers."""


def design() -> SoC:
    soc = five_stage()
    core = soc.core.with_stages(
        c.Fetch(), c.Decode(), RegisterRead(), c.Execute(), c.MemoryAccess(), c.Writeback()
    )
    return SoC(core.with_bricks(c.RegisterFile(read_at=RegisterRead)), soc.devices)
