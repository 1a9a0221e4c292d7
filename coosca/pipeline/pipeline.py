"""A row of stages, and the registers generated between them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

from amaranth import Module, Signal, Value

from coosca.errors import DesignError
from coosca.pipeline.contributions import Flag, any_of
from coosca.pipeline.event import Event, EventKind, snake_case
from coosca.pipeline.field import Field
from coosca.pipeline.lane import Lane
from coosca.pipeline.stage import Siding, Stage
from coosca.pipeline.statements import Statements
from coosca.pipeline.timing import all_by_carry


class Author(NamedTuple):
    """The brick that is building: its name in hardware, and how errors refer to it."""

    name: str
    label: str


class Pipeline:
    """`redirected` tells that some lane redirects in this cycle, and `target` where to.

    That is `later_target` while `redirected_later`, and the first lane's `first_target` while
    `first_wins`. While a brick raises `one_at_a_time`, only the first lanes are filled.
    """

    def __init__(self, stages: Sequence[Stage], *, word_bits: int) -> None:
        self.stages = list(stages)
        self.sidings: list[Siding] = []
        self.word_bits = word_bits
        self.author = Author("pipeline", "The pipeline")
        self.redirected = Signal(name="redirected")
        self.target = Signal(word_bits, name="redirect_target")
        self.first_wins = Signal()
        self.redirected_later = Signal(name="redirected_later")
        self.first_target = Signal(word_bits, name="first_target")
        self.later_target = Signal(word_bits, name="later_target")
        self.one_at_a_time = Flag("one_at_a_time")
        self.statements: list[Statements] = []
        self._events: dict[tuple[str, str, str, int, int], Event] = {}
        names = [stage.name for stage in self.stages]
        for index, stage in enumerate(self.stages):
            if names.count(stage.name) > 1:
                raise DesignError(
                    f"Two stages are called {stage}. Give each a class of its own, "
                    f"such as `class Second{stage}(Stage): ...`."
                )
            stage.join(self, index)

    @property
    def lanes(self) -> list[Lane]:
        """The lanes of the row, from the youngest instruction's to the oldest's."""
        return [lane for stage in self.stages for lane in reversed(stage.lanes)]

    def older_than(self, lane: Lane) -> list[Lane]:
        """The lanes of all instructions that are older than that in `lane`, the nearest first."""
        if not lane.stage.in_row:
            return []
        row = self.lanes
        return [*row[row.index(lane) + 1 :], *self.sidings]

    def siding(self, name: str) -> Siding:
        """A new lane beside the row. Ask for it before any brick builds."""
        self.sidings.append(Siding(name))
        self.sidings[-1].join(self, len(self.stages))
        return self.sidings[-1]

    @contextmanager
    def building(self, name: str, label: str | None = None) -> Iterator[None]:
        """Put what is done to the stages meanwhile down to this brick."""
        outer, self.author = self.author, Author(name, label or name)
        try:
            yield
        finally:
            self.author = outer

    def event(self, name: str, kind: EventKind = "count", lane: Lane | None = None) -> Signal:
        """The wire of an event, for the building brick to drive."""
        if lane and not lane.stage.in_row:
            return Signal()  # Waiting there costs the row no cycle.
        key = (self.author.name, name, kind, *((lane.index, lane.number) if lane else (-1, 0)))
        if key not in self._events:
            happens = Signal(name=f"event_{snake_case(name)}")
            place = lane.stage.name if lane else None
            self._events[key] = Event(name, kind, self.author.name, place, happens)
        return self._events[key].happens

    @property
    def events(self) -> list[Event]:
        """Every event, in an order that does not depend on which brick built first."""
        return [self._events[key] for key in sorted(self._events)]

    def claim(self, field: Field, lane: Lane) -> None:
        """Record that the building brick provides `field` in `lane`."""
        first = lane.providers.setdefault(field, self.author.label)
        if first != self.author.label:
            raise _provided_twice(field, first, self.author.label)

    def reaches(self, field: Field, lane: Lane) -> bool:
        """Whether the field has a value as it enters `lane`, or is provided there."""
        return field in lane.providers or any(
            field in earlier.providers or (field.optional and field in earlier.amendments)
            for earlier in _way_to(lane)
        )

    def clashing(self) -> Value:
        """High when bricks give one instruction two targets, or two values of an `exclusive`
        field, with one rank. Ask once every brick has built."""
        return any_of(
            happens & choice.clashing()
            for lane in self.lanes
            for happens, choice in [
                (lane.redirecting, lane.target),
                *((lane.leaving, each) for f, each in lane.amendments.items() if f.exclusive),
            ]
        )

    def connect(self, m: Module) -> None:
        """Check the fields, and add a submodule for each stage to `m`."""
        if forgotten := [each for each in self.statements if not each.used]:
            raise DesignError(forgotten[0].reminder())
        self._check_widths()
        self._check_fields()
        for siding in self.sidings:
            m.submodules[siding.name] = siding.connect(None)
        for stage, after in reversed(list(zip(self.stages, [*self.stages[1:], None], strict=True))):
            m.submodules[stage.name] = stage.connect(after)
        self._connect_redirects(m)

    def _connect_redirects(self, m: Module) -> None:
        first, *later = self.lanes
        for lane in later:
            with m.If(lane.redirecting):
                m.d.comb += self.later_target.eq(lane.target.merged())
        m.d.comb += [
            self.first_target.eq(first.target.merged()),
            self.redirected_later.eq(any_of(lane.redirecting for lane in later)),
            self.redirected.eq(first.redirecting | self.redirected_later),
            self.target.eq(self.later_target),
        ]
        if first.target.has_sources:
            unopposed = [~lane.redirecting for lane in later if lane.target.has_sources]
            m.d.comb += self.first_wins.eq(all_by_carry([*unopposed, *first.needs_to_redirect]))
        with m.If(self.first_wins):
            m.d.comb += self.target.eq(self.first_target)

    def _check_widths(self) -> None:
        for before, stage in pairwise(self.stages):
            if stage.width != before.width and not all(lane.is_fed for lane in stage.lanes):
                raise DesignError(
                    f"{before} has lanes={before.width} and {stage} lanes={stage.width}, but no "
                    f"brick feeds each lane of {stage}. Give both the same number."
                )

    def _check_fields(self) -> None:
        for lane in [*self.lanes, *self.sidings]:
            providers = {f: name for each in _way_to(lane) for f, name in each.providers.items()}
            for field, provider in lane.providers.items():
                if field in providers and not lane.is_fed:
                    raise _provided_twice(field, providers[field], provider)
            for field, reader in lane.readers.items():
                if field not in providers | lane.providers and not field.optional:
                    raise self._read_too_early(field, reader, lane)

    def _read_too_early(self, field: Field, reader: str, lane: Lane) -> DesignError:
        problem = f"{reader} reads the field {field.name} in {lane}, but"
        for later in self.stages[lane.index + 1 :]:
            if provider := later.providers.get(field):
                return DesignError(
                    f"{problem} {provider} provides it only in {later}. "
                    "Move the reader to a later stage, or the provider to an earlier one."
                )
        return DesignError(f"{problem} no brick provides it. Add the brick that does.")


def _way_to(lane: Lane) -> list[Lane]:
    """The lanes that an instruction passed before this one, from the first on."""
    return [*_way_to(lane.before), lane.before] if lane.before else []


def _provided_twice(field: Field, first: str, second: str) -> DesignError:
    both = " and ".join(sorted([first, second]))
    return DesignError(
        f"The field {field.name} is provided twice, by {both}. "
        "Remove one, or have it amend the field instead."
    )
