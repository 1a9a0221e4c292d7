"""Your walker. See handout.md."""

from typing import Any

from amaranth import Module, Signal, Value
from standard import design as standard

from coosca.core import Walker
from coosca.system import SoC


class MyWalker(Walker):
    def walk(self, m: Module, start: Value, page: Value, bus: Any) -> Value:
        done = Signal()
        m.d.comb += [bus.size.eq(3), bus.mask.eq(0xFF)]
        with m.FSM():
            with m.State("idle"), m.If(start):
                m.next = "fault"  # TODO: read the entries, from self.root down.
            with m.State("fault"):
                m.d.comb += [self.result.page_fault.eq(1), done.eq(1)]
                m.next = "idle"
        return done


def design() -> SoC:
    """The standard core with your walker: `coosca run hello --design walker.py`."""
    return standard().with_bricks(MyWalker())
