"""When a board resets its SoC."""

from typing import Any

from amaranth import Instance, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from coosca.boards.families import ECP5, family_of
from coosca.boards.loader.frames import BREAK_SECONDS

_RESET_CYCLES = 1023  # An iCE40's block RAMs need 3 microseconds.


class BoardReset(wiring.Component):
    """Asks for a reset at power-up, while the button is pressed, and after a serial break.

    A break counts only when it ends, and only on a line that was high before it. So a serial
    adapter that is missing or has no power, whose line stays low, never stops the SoC.
    """

    def __init__(self, clock_hz: int) -> None:
        self.break_cycles = round(BREAK_SECONDS * clock_hz)
        super().__init__(
            {
                "line": In(1, init=1),
                "button": In(1),
                "taking_effect": In(1),  # low while the memory does not allow a reset yet
                "wanted": Out(1, init=1),
                "after_break": Out(1),  # so the ROM must stay in its loader
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        line, pressed = Signal(), Signal()
        m.submodules.line_sync = FFSynchronizer(self.line, line)
        m.submodules.button_sync = FFSynchronizer(self.button, pressed)

        was_high = Signal()
        until_break = Signal(range(-1, self.break_cycles + 1))
        long_enough = until_break[-1]
        with m.If(line):
            m.d.sync += [was_high.eq(1), until_break.eq(self.break_cycles)]
        with m.Elif(was_high & ~long_enough):
            m.d.sync += until_break.eq(until_break - 1)

        held_for = Signal(range(_RESET_CYCLES + 1))
        with m.If(pressed | (line & long_enough)):
            m.d.sync += [held_for.eq(0), self.after_break.eq(~pressed)]
        with m.Elif(~held_for.all() & self.taking_effect):
            m.d.sync += held_for.eq(held_for + 1)
        m.d.sync += self.wanted.eq(~held_for.all())
        return m


def distributed(m: Module, reset: Value, platform: Any) -> Value:
    """On an ECP5, the reset goes over a clock network. It has thousands of flip-flops to reach,
    and on ordinary wires nextpnr's router may never finish with it."""
    if platform is None or family_of(platform) is not ECP5:
        return reset
    everywhere = Signal(name="global_reset")
    m.submodules.reset_buffer = Instance("DCCA", i_CLKI=reset, i_CE=1, o_CLKO=everywhere)
    return everywhere
