"""What the three engines share."""

from typing import Any

from amaranth import Cat, Elaboratable, Module, Signal, Value
from amaranth.lib import data

from coosca.neural.hardware.commands import Error


class CommandEngine(Elaboratable):
    """Takes `offered` when `start` is high, which needs `ready`, and gives up on `stop`.

    It is `busy` until all its results are in place. `error` shows a fault for a cycle or more.
    """

    layout: data.StructLayout
    counts: tuple[str, ...]
    """The fields that must not be zero."""

    def __init__(self) -> None:
        self.offered: Any = Signal(self.layout)
        self.command: Any = Signal(self.layout, reset_less=True)
        self.start, self.stop, self.ready, self.busy = Signal(), Signal(), Signal(), Signal()
        self.error = Signal(Error)

    def take_command(self, m: Module) -> tuple[Signal, Value]:
        """Gives a pulse that begins the work, and whether a command is still being checked."""
        taken, begin = Signal(), Signal()
        m.d.sync += [taken.eq(self.start), begin.eq(taken & self.makes_sense())]
        m.d.sync += self.error.eq(Error.NONE)
        with m.If(self.start):
            m.d.sync += self.command.eq(self.offered)
        with m.If(taken & ~self.makes_sense()):
            m.d.sync += self.error.eq(Error.COMMAND)
        return begin, taken | begin | (self.error != Error.NONE)

    def makes_sense(self) -> Value:
        return Cat(self.command[name].any() for name in self.counts).all()

    def check_range(self, m: Module, used: Value, place: Value, size: int) -> None:
        with m.If(used & (place >= size)):
            m.d.sync += self.error.eq(Error.RANGE)
