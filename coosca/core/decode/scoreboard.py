"""Keeps track of instructions that have committed, but whose results are still to come."""

from dataclasses import dataclass
from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from coosca.core.brick import Brick
from coosca.core.fields import TRAPPED, Destination
from coosca.errors import DesignError
from coosca.isa import syntax
from coosca.pipeline import Field, Lane, any_of


@dataclass
class Entry:
    """One unit's place in the scoreboard."""

    lane: Lane
    destinations: list[Destination]
    port: Any
    detached: Field
    """Marks the instruction on its way from the commit stage to `lane`."""
    is_rare: bool


class Scoreboard(Brick):
    """Gives a lane beside the pipeline to each unit that lists this class in its `needs`.

    An instruction that the unit detaches waits there for its result. The lane is older than all
    others, so every hazard policy makes the result's users wait, and lets the rest pass. At most
    about `window` instructions or pairs pass, which bounds what a checker must hold back.
    """

    sees_every_lane = True
    one_per_core = True

    def __init__(self, *, window: int = 100) -> None:
        if not 1 <= window <= 4096:
            raise DesignError(f"Scoreboard cannot have window={window}; it must be 1 to 4096.")
        self.window = window

    def declare(self) -> None:
        units = [brick for brick in self.core.all(Brick) if Scoreboard in brick.needs]
        self.entries = {unit.name: self._entry(unit) for unit in units}

    def port(self, unit: Brick) -> Any:
        """The unit raises `starts` as it detaches an instruction, which it may not while `busy`.
        It then raises `done` with the `result`."""
        return self.entries[unit.name].port

    def lane(self, unit: Brick) -> Lane:
        """Where the unit's instruction is, once it has left the last stage."""
        return self.entries[unit.name].lane

    def pass_on(self, unit: Brick) -> list[Any]:
        """Statements that send the last stage's instruction to the unit's lane, in place of
        `starts`. That is for a unit which is always `done`, so that its lane is always free."""
        return self.core.stages[-1].amend(self.entries[unit.name].detached, 1)

    def destinations(self, lane: Lane) -> list[Destination]:
        """What the instruction in one of its lanes may write."""
        return next(entry.destinations for entry in self.entries.values() if entry.lane is lane)

    @property
    def borrower(self) -> Lane | None:
        """The one lane that has no write port of its own."""
        return next((entry.lane for entry in self.entries.values() if entry.is_rare), None)

    def build(self, m: Module) -> None:
        for entry in self.entries.values():
            with m.If(entry.port.starts):
                m.d.comb += self.core.commit.amend(entry.detached, 1)
                m.d.sync += entry.port.busy.eq(1)
            with m.Elif(entry.lane.leaving):
                m.d.sync += entry.port.busy.eq(0)
            self._hold(m, entry)
            self._limit_passing(m, entry)

    def _entry(self, unit: Brick) -> Entry:
        names = {name for each in unit.instructions_here for name in each.destinations}
        names = names if unit.instructions_here else {"rd"}  # It finishes other bricks' loads.
        results = syntax.in_order({name for name in names if syntax.role_of(name) == "rd"})
        width = max(map(self.core.registers.width_of, results), default=1)
        members = {"starts": Out(1), "busy": In(1), "done": Out(1), "result": Out(width)}
        return Entry(
            self.core.pipeline.siding(f"after_{unit.name}"),
            [self.core.registers.destination(name) for name in results],
            wiring.Signature(members).create(path=(unit.name,)),
            Field(f"{unit.name}_detached", 1, optional=True),
            unit.has_few_late_results,
        )

    def _hold(self, m: Module, entry: Entry) -> None:
        lane, port, last = entry.lane, entry.port, self.core.stages[-1]
        arrives, waiting = last.leaving & last.outgoing(entry.detached), Signal()
        m.d.sync += waiting.eq(arrives | waiting & ~port.done)
        m.d.comb += lane.feed(waiting)
        with m.If(~port.done):
            m.d.comb += lane.stall("late result")

        for destination in entry.destinations:
            index, writes = Signal(5), Signal()
            # Once a younger instruction has written the register, the late result is of no use.
            bank = self.core.registers.bank_of(destination.name)
            overwritten = any_of(
                each.leaving
                & ~each.outgoing(TRAPPED)
                & each[other.writes]
                & (each[other.index] == index)
                for each in last.lanes
                for other in self.core.registers.destinations(bank, each.number)
            )
            with m.If(arrives):
                m.d.sync += [index.eq(last[destination.index]), writes.eq(last[destination.writes])]
            with m.Elif(overwritten):
                m.d.sync += writes.eq(0)
            width = bank.width(self.xlen)
            m.d.comb += [
                lane.provide(destination.index, index),
                lane.provide(destination.writes, writes),
                lane.provide(destination.value, port.result[:width]),
                lane.provide(destination.executed, port.done),
            ]

    def _limit_passing(self, m: Module, entry: Entry) -> None:
        passed, decode = Signal(range(self.window + 1)), self.core.decoder.stage
        waits = entry.lane.valid & ~entry.port.done
        m.d.sync += passed.eq(Mux(waits, passed + decode.leaving, 0))
        with m.If(passed == self.window):
            m.d.comb += decode.stall("scoreboard full")
