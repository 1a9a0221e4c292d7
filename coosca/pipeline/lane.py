"""The place of one instruction in a stage, and what bricks can do to it there."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from amaranth import Cat, Module, Shape, Signal, Value

from coosca.errors import DesignError
from coosca.pipeline.contributions import Choice, Flag, any_of
from coosca.pipeline.event import snake_case
from coosca.pipeline.field import Field
from coosca.pipeline.statements import Statements

if TYPE_CHECKING:
    from coosca.pipeline.pipeline import Pipeline
    from coosca.pipeline.stage import Stage

AHEAD = Field("ahead", 1, optional=True)
"""The instruction is older than the one in its stage's first lane, whose redirect spares it."""


class Lane:
    """One instruction's place. A stage is its own first lane, and most stages have no other.

    Methods that change something return statements: add them to `m.d.comb`, under any `m.If`.
    """

    stage: "Stage"
    """The stage that it is in."""
    number: int
    """Its place in `stage.lanes`. Lane 0 holds the oldest instruction, unless one is `AHEAD`."""
    valid: Signal
    """It holds an instruction."""
    flushed: Signal
    """An older instruction redirects, or this one retries."""
    leaving: Signal
    """The instruction moves on in this cycle. That happens once at most."""
    carrier: Callable[[Value], Value] | None

    def __init__(self, stage: "Stage", number: int) -> None:
        self._place(stage, number)

    @property
    def name(self) -> str:
        return f"{self.stage.name}_lane_{self.number}"

    @property
    def pipeline(self) -> "Pipeline":
        return self.stage._pipeline

    @property
    def index(self) -> int:
        """The place of its stage in the row."""
        return self.stage._index

    @property
    def moving(self) -> Signal:
        """No brick stalls its stage, and the next stage is ready."""
        return self.stage._moving

    @property
    def ready(self) -> Signal:
        """Its stage is empty or moving."""
        return self.stage._ready

    def __getitem__(self, field: Field) -> Any:
        """The field as it came into this stage, or as it is provided here."""
        self._check_is_field(field)
        self.readers.setdefault(field, self.pipeline.author.label)
        if field not in self._incoming:
            self._incoming[field] = self._field_signal(field, field.name)
        return self._incoming[field]

    def outgoing(self, field: Field) -> Any:
        """The field with this stage's amendments, as the next stage will see it."""
        if field not in self._outgoing:
            self[field]
            self._outgoing[field] = self._field_signal(field, f"{field.name}_out")
        return self._outgoing[field]

    def provide(self, field: Field, value: Any) -> Any:
        """Give a field its value."""
        statement = self[field].eq(self._fitted(field, value))
        self.pipeline.claim(field, self)
        return self._statements("provide", statement)

    def amend(self, field: Field, value: Any, *, rank: int = 0, keep: bool = False) -> list[Any]:
        """Replace a field's value from here on. The lowest rank wins.

        With `keep`, an instruction that stays in this stage remembers the new value.
        """
        self.outgoing(field)
        if keep:
            self._kept.add(field)
        choice = Choice(field.name, field.shape(self.pipeline.word_bits))
        offer = self.amendments.setdefault(field, choice).offer(self._fitted(field, value), rank)
        return self._statements("amend", *offer)

    def reload(self, field: Field) -> Any:
        """Take a field from the stage before once more, although the instruction stays here."""
        self[field]
        flag = self._reloads.setdefault(field, Flag(f"reload_{field.name}"))
        return self._statements("reload", flag.set())

    def stall(self, reason: str) -> list[Any]:
        """Hold the instruction here, with the rest of its stage. `reason` names the event."""
        self._stalls.append(Signal(name=f"stall_{snake_case(reason)}"))
        event = self.pipeline.event(reason, "stall", self)
        counted = event.eq(self.valid & ~self.flushed)
        return self._statements("stall", self._stalls[-1].eq(1), counted)

    def redirect(self, target: Any, reason: str, *, rank: int = 0, sure: bool = False) -> list[Any]:
        """Go on at `target` after this instruction.

        `sure` promises that the redirect stands for as long as the instruction stays here. It then
        acts in each of those cycles, and so the fetch need not wait to hear of any stall.
        """
        event = self.pipeline.event(reason, "redirect", self)
        offer = self.target.offer(target, rank)
        if not sure:
            self._awaits_moving = True
            return self._statements("redirect", *offer, event.eq(self.leaving))
        self._sure.append(Signal(name=f"sure_{snake_case(reason)}"))
        return self._statements("redirect", self._sure[-1].eq(1), *offer, event.eq(self.leaving))

    def retry(self, target: Any, reason: str, *, rank: int = 0) -> list[Any]:
        """Go on at `target` at once, and drop this instruction too, with one that is `AHEAD`."""
        self._retries.append(Signal(name=f"retry_{snake_case(reason)}"))
        event = self.pipeline.event(reason, "redirect", self)
        offer = self.target.offer(target, rank)
        return self._statements("retry", self._retries[-1].eq(1), *offer, event.eq(self.valid))

    def feed(self, valid: Any, carrier: Callable[[Value], Value] | None = None) -> Any:
        """Fill this lane from a brick instead of from the stage before.

        The brick may provide fields anew. `carrier` is later given the other fields that must
        cross, packed as they leave the stage before, and returns them as they arrive here.
        """
        self.is_fed, self.carrier = True, carrier
        return self.valid.eq(valid)

    # The rest is for the pipeline.

    @property
    def before(self) -> "Lane | None":
        """The lane that its instructions come from."""
        if not self.index:
            return None
        lanes = self.pipeline.stages[self.index - 1].lanes
        return lanes[min(self.number, len(lanes) - 1)]

    @property
    def may_retry(self) -> bool:
        return bool(self._retries)

    @property
    def retrying(self) -> Value:
        return self.valid & any_of(self._retries)

    @property
    def needs_to_redirect(self) -> list[Value]:
        """The conditions that must all be high for the lane to be `redirecting`."""
        acts = any_of([self.moving, *self._retries, *self._sure]) if self._awaits_moving else 1
        return [self.valid & acts, self.target.offered()]

    def _place(self, stage: "Stage", number: int) -> None:
        self.stage, self.number = stage, number
        self.valid = self._signal("valid")
        self.flushed = self._signal("flushed")
        self.leaving = self._signal("leaving")
        self.redirecting = self._signal("redirecting")
        self.target = Choice("target", self.pipeline.word_bits)
        self.providers: dict[Field, str] = {}
        self.readers: dict[Field, str] = {}
        self.amendments: dict[Field, Choice] = {}
        self.carrier = None
        self.is_fed = False
        self._incoming: dict[Field, Any] = {}
        self._outgoing: dict[Field, Any] = {}
        self._kept: set[Field] = set()
        self._reloads: dict[Field, Flag] = {}
        self._stalls: list[Signal] = []
        self._retries: list[Signal] = []
        self._sure: list[Signal] = []
        self._awaits_moving = False

    def _connect_control(self, m: Module) -> None:
        if self._sure and self.is_fed:
            raise DesignError(
                f"{self} has a sure redirect, which would replace its own instruction, as a brick "
                "feeds that stage. Leave out sure=True."
            )
        flushing = [
            lane.redirecting & (~self[AHEAD] | lane.retrying)
            if lane is self.stage
            else lane.redirecting
            for lane in self.pipeline.older_than(self)
            if lane.stage.in_row
        ]
        m.d.comb += [
            self.redirecting.eq(Cat(self.needs_to_redirect).all()),
            self.flushed.eq(any_of([self.retrying, *flushing])),
            self.leaving.eq(self.valid & self.moving & ~self.flushed),
        ]
        if self.before and not self.is_fed:
            stays = ~self.ready & ~self.flushed
            # A stage that is not ready has its first lane filled, but perhaps not the others.
            m.d.sync += self.valid.eq(
                self.before.leaving | (stays & self.valid if self.number else stays)
            )

    def _connect_amendments(self, m: Module) -> None:
        for field, signal in self._outgoing.items():
            amendments, value = self.amendments.get(field), Value.cast(self[field])
            if amendments and not self.pipeline.reaches(field, self):
                value = amendments.merged()
            elif amendments:
                value = amendments.merged(value)
            m.d.comb += signal.eq(value)

    def _connect_registers(self, m: Module) -> None:
        before = self.before
        fields = [
            field
            for field in sorted(self._incoming, key=lambda field: field.name)
            if field not in self.providers and self.pipeline.reaches(field, self)
        ]
        if not before or not fields:
            return
        if self.carrier:
            arriving = self.carrier(Cat(before.outgoing(field) for field in fields))
            m.d.comb += Cat(self[field] for field in fields).eq(arriving)
            return
        with m.If(self.ready):
            m.d.sync += [self[field].eq(before.outgoing(field)) for field in fields]
        with m.Else():
            m.d.sync += [self[f].eq(self.outgoing(f)) for f in fields if f in self._kept]
        for field, reload in self._reloads.items():
            with m.If(reload.merged()):
                m.d.sync += self[field].eq(before.outgoing(field))

    def _fitted(self, field: Field, value: Any) -> Value:
        value, width = Value.cast(value), Shape.cast(field.shape(self.pipeline.word_bits)).width
        if len(value) > width:
            raise DesignError(
                f"{self.pipeline.author.label} gives the field {field.name} a value of "
                f"{len(value)} bits, but the field has {width}. "
                "Widen the field, or slice the value."
            )
        return value

    def _check_is_field(self, field: Field) -> None:
        if not isinstance(field, Field):
            raise DesignError(
                f"{self.pipeline.author.label} asks {self} for {field!r}, which is not a Field. "
                "Give the object itself, as in stage[PC]."
            )

    def _statements(self, method: str, *statements: Any) -> Statements:
        self.pipeline.statements.append(Statements(method, *statements))
        return self.pipeline.statements[-1]

    def _signal(self, name: str) -> Signal:
        return Signal(name=f"{self.name}_{name}")

    def _field_signal(self, field: Field, name: str) -> Any:
        # Only `valid` needs a reset, and leaving it off the fields saves logic.
        shape = field.shape(self.pipeline.word_bits)
        return Signal(shape, name=f"{self.name}_{name}", reset_less=True)

    def __repr__(self) -> str:
        return f"lane {self.number} of {self.stage}"
