"""The bricks that a debugger needs, as one list."""

from coosca.core.brick import Brick
from coosca.core.debug.jtag import Jtag
from coosca.core.debug.mode import DebugMode
from coosca.core.debug.module import DebugModule
from coosca.core.debug.triggers import Triggers
from coosca.core.halting import Halting


def jtag_debugging(*, triggers: int = 4) -> list[Brick]:
    """The bricks that let OpenOCD debug a core: `soc.with_bricks(*jtag_debugging())`.

    Each of the `triggers` is one hardware breakpoint or watchpoint.
    """
    bricks = [Halting(), DebugMode(), DebugModule(), Jtag()]
    return [*bricks, Triggers(count=triggers)] if triggers else bricks
