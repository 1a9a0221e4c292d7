"""The debugger's reset, which takes in everything but the debugger's own hardware."""

from typing import Any

from amaranth import Module, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from coosca.bus import Bus

OUTSIDE_RESET = "debug"
"""Inside a core, the clock domain that the debugger's reset leaves alone."""
PATIENCE = 1 << 20
"""The cycles that a core gets to stop in good order. One that is stuck is then reset as it is."""
RESET_CYCLES = 256
"""Long enough for the last of a device's own requests to RAM to be answered."""
_MOST_OUTSTANDING = 1023


class JoinedReset(wiring.Component):
    """`reset` is high for the chip's own reset, and for the debugger's.

    It has nearly every flip-flop to reach. A platform that has a network for such a signal offers
    it as `distribute_reset(m, reset)`.
    """

    def __init__(self) -> None:
        super().__init__({"by_debugger": In(1), "reset": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        either = ResetSignal() | self.by_debugger
        distribute = getattr(platform, "distribute_reset", None)
        m.d.comb += self.reset.eq(distribute(m, either) if distribute else either)
        return m


class BusGate(wiring.Component):
    """Once `closing`, it lets a burst finish, and is `quiet` when every answer is back.

    The memory is not reset with the core, so the core must leave no request half done.
    """

    def __init__(self, width: int) -> None:
        super().__init__(
            {
                "inner": In(Bus(width)),
                "outer": Out(Bus(width)),
                "closing": In(1),
                "resetting": In(1),
                "quiet": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        inner, outer = self.inner, self.outer
        in_burst, outstanding = Signal(), Signal(range(_MOST_OUTSTANDING + 1))
        wiring.connect(m, wiring.flipped(inner), wiring.flipped(outer))
        with m.If(self.closing & ~in_burst):
            m.d.comb += [outer.valid.eq(0), inner.ready.eq(0)]

        # The handshake is known late in the cycle, so it is counted in the next.
        taken, answered = Signal(), Signal()
        m.d.sync += [taken.eq(outer.valid & outer.ready), answered.eq(outer.done)]
        m.d.sync += outstanding.eq(outstanding + taken - answered)
        with m.If(outer.valid & outer.ready):
            m.d.sync += in_burst.eq(outer.following != 0)
        with m.If(self.resetting):
            m.d.sync += [in_burst.eq(0), outstanding.eq(0)]
        m.d.comb += self.quiet.eq(~in_burst & ~taken & (outstanding == 0))
        return m


class ResetSequence(wiring.Component):
    """Halts the core, has it write back its cache, and waits for its buses before it resets it.

    So RAM holds all that the program and the debugger stored. A `request` of any length gives one
    whole reset, which lasts at least as long as the request.
    """

    def __init__(self) -> None:
        super().__init__(
            dict.fromkeys(["request", "halted", "cleaned", "quiet"], In(1))
            | dict.fromkeys(["halt", "clean", "closing", "resetting", "under_way"], Out(1))
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        cycles = Signal(range(PATIENCE + 1))
        impatient = cycles[-1]
        with m.If(~impatient):
            m.d.sync += cycles.eq(cycles + 1)

        with m.FSM(name="reset") as fsm:
            with m.State("idle"):
                m.d.sync += cycles.eq(0)
                with m.If(self.request):
                    m.next = "halt"
            with m.State("halt"):
                m.d.comb += self.halt.eq(1)
                with m.If(self.halted | impatient):
                    m.next = "clean"
            with m.State("clean"):
                m.d.comb += self.clean.eq(1)
                with m.If(self.cleaned | impatient):
                    m.d.sync += self.closing.eq(1)
                    m.next = "drain"
            with m.State("drain"), m.If(self.quiet | impatient):
                m.d.sync += [self.resetting.eq(1), cycles.eq(0)]
                m.next = "reset"
            with m.State("reset"), m.If((cycles >= RESET_CYCLES) & ~self.request):
                m.d.sync += [self.resetting.eq(0), self.closing.eq(0)]
                m.next = "start"
            with m.State("start"):
                m.next = "idle"
        m.d.comb += self.under_way.eq(~fsm.ongoing("idle"))
        return m
