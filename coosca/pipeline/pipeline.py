"""A row of stages, and the registers generated between them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from amaranth import Module, Signal

from coosca.errors import DesignError
from coosca.pipeline.contributions import any_of
from coosca.pipeline.event import Event, EventKind, snake_case
from coosca.pipeline.field import Field
from coosca.pipeline.stage import Stage
from coosca.pipeline.statements import Statements


class Author(NamedTuple):
    """The brick that is building: its name in hardware, and how errors refer to it."""

    name: str
    label: str


class Pipeline:
    """`redirected` tells that some stage redirects in this cycle, and `target` where to.

    That is `later_target` while `redirected_later`, and otherwise the first stage's `first_target`.
    """

    def __init__(self, stages: Sequence[Stage], *, word_bits: int) -> None:
        self.stages = list(stages)
        self.word_bits = word_bits
        self.author = Author("pipeline", "The pipeline")
        self.redirected = Signal(name="redirected")
        self.target = Signal(word_bits, name="redirect_target")
        self.redirected_later = Signal(name="redirected_later")
        self.first_target = Signal(word_bits, name="first_target")
        self.later_target = Signal(word_bits, name="later_target")
        self.statements: list[Statements] = []
        self._events: dict[tuple[str, str, str, int], Event] = {}
        names = [stage.name for stage in self.stages]
        for index, stage in enumerate(self.stages):
            if names.count(stage.name) > 1:
                raise DesignError(
                    f"Two stages are called {stage}. Give each a class of its own, "
                    f"such as `class Second{stage}(Stage): ...`."
                )
            stage.join(self, index)

    @contextmanager
    def building(self, name: str, label: str | None = None) -> Iterator[None]:
        """Put what is done to the stages meanwhile down to this brick."""
        outer, self.author = self.author, Author(name, label or name)
        try:
            yield
        finally:
            self.author = outer

    def event(self, name: str, kind: EventKind = "count", stage: Stage | None = None) -> Signal:
        """The wire of an event, for the building brick to drive."""
        key = (self.author.name, name, kind, stage.index if stage else -1)
        if key not in self._events:
            happens = Signal(name=f"event_{snake_case(name)}")
            place = stage.name if stage else None
            self._events[key] = Event(name, kind, self.author.name, place, happens)
        return self._events[key].happens

    @property
    def events(self) -> list[Event]:
        """Every event, in an order that does not depend on which brick built first."""
        return [self._events[key] for key in sorted(self._events)]

    def claim(self, field: Field, stage: Stage) -> None:
        """Record that the building brick provides `field` in `stage`."""
        first = stage.providers.setdefault(field, self.author.label)
        if first != self.author.label:
            raise _provided_twice(field, first, self.author.label)

    def reaches(self, field: Field, stage: Stage) -> bool:
        """Whether the field has a value as it enters `stage`, or is provided there."""
        return field in stage.providers or any(
            field in earlier.providers or (field.optional and field in earlier.amendments)
            for earlier in self.stages[: stage.index]
        )

    def connect(self, m: Module) -> None:
        """Check the fields, and add a submodule for each stage to `m`."""
        if forgotten := [each for each in self.statements if not each.used]:
            raise DesignError(forgotten[0].reminder())
        self._check_fields()
        row: list[Stage | None] = [None, *self.stages, None]
        for stage in reversed(self.stages):
            m.submodules[stage.name] = stage.connect(row[stage.index], row[stage.index + 2])
        self._connect_redirects(m)

    def _connect_redirects(self, m: Module) -> None:
        first, *later = self.stages
        for stage in later:
            with m.If(stage.redirecting):
                m.d.comb += self.later_target.eq(stage.target.merged())
        m.d.comb += [
            self.first_target.eq(first.target.merged()),
            self.redirected_later.eq(any_of(stage.redirecting for stage in later)),
            self.redirected.eq(first.redirecting | self.redirected_later),
            self.target.eq(self.later_target),
        ]
        with m.If(first.redirecting & ~self.redirected_later):
            m.d.comb += self.target.eq(self.first_target)

    def _check_fields(self) -> None:
        providers: dict[Field, str] = {}
        for stage in self.stages:
            for field, provider in stage.providers.items():
                if field in providers and not stage.is_fed:
                    raise _provided_twice(field, providers[field], provider)
                providers[field] = provider
            for field, reader in stage.readers.items():
                if field not in providers and not field.optional:
                    raise self._read_too_early(field, reader, stage)

    def _read_too_early(self, field: Field, reader: str, stage: Stage) -> DesignError:
        problem = f"{reader} reads the field {field.name} in {stage}, but"
        for later in self.stages[stage.index :]:
            if provider := later.providers.get(field):
                return DesignError(
                    f"{problem} {provider} provides it only in {later}. "
                    "Move the reader to a later stage, or the provider to an earlier one."
                )
        return DesignError(f"{problem} no brick provides it. Add the brick that does.")


def _provided_twice(field: Field, first: str, second: str) -> DesignError:
    both = " and ".join(sorted([first, second]))
    return DesignError(
        f"The field {field.name} is provided twice, by {both}. "
        "Remove one, or have it amend the field instead."
    )
