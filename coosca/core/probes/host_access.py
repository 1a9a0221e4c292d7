"""Joins the simulator's host port to the brick that halts the core."""

from amaranth import Module, Signal
from amaranth.lib.wiring import In

from coosca.core.brick import Brick
from coosca.core.halting import Halting
from coosca.core.probes.debugger import DebuggerProbe
from coosca.core.probes.retirement import Retirement


class HostAccess(Brick):
    """Every input goes straight into a register, so it acts a cycle later."""

    def __init__(self, halting: Halting | DebuggerProbe, retirement: Retirement) -> None:
        self.halting, self.retirement = halting, retirement

    def build(self, m: Module) -> None:
        pins, port = self.core.pins.host, self.halting.port()
        for name, member in port.signature.members.items():
            if member.flow == In:
                held = Signal(member.shape, name=f"held_{name}", reset_less=True)
                m.d.sync += held.eq(getattr(pins, name))
                m.d.comb += getattr(port, name).eq(held)
            else:
                m.d.comb += getattr(pins, name).eq(getattr(port, name))
        # The host must have heard of every instruction before it looks at the registers.
        m.d.comb += pins.halted.eq(port.halted & ~self.retirement.behind)
