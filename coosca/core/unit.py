"""The base class of bricks that compute a result from registers."""

from collections.abc import Mapping, Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, ValueLike

from coosca.core.brick import Brick
from coosca.core.decode.register_file import RegisterFile
from coosca.core.decode.scoreboard import Scoreboard
from coosca.core.fields import EXECUTED, IMMEDIATE, OPERANDS, RD, TRAPPED, Destination, Operand
from coosca.core.model import Memory
from coosca.core.stages import Execute
from coosca.errors import DesignError
from coosca.isa import Instruction, syntax
from coosca.pipeline import Field, Lane, Stage

_PAIR = tuple(operand.name for operand in OPERANDS)


class Unit(Brick):
    """A unit lists its `instructions` and writes `compute`. Decoding and hazards follow.

    It works in the stage `at`. Given a `late` stage too, it is built twice, and the second copy
    takes the instructions whose operands came too late for the first, so that they need not wait.
    It is also built once for each of its `lanes`.
    """

    at: type[Stage] = Execute
    late: type[Stage] | None = None
    sees_every_lane = True

    stage: Lane
    """While building, the stage that `compute` has reached."""
    computed: Value
    """Once built, the first result that `compute` returned."""
    _done: ValueLike | None
    _model_immediate: int | None = None

    def __init__(
        self,
        *,
        at: type[Stage] | None = None,
        late: type[Stage] | None = None,
        lanes: Sequence[int] | None = None,
    ) -> None:
        self.at = at or self.at
        self.late = late or self.late
        self.lanes = lanes or self.lanes

    def compute(self, m: Module, *operands: Any, **_: Any) -> Any:
        """Build the hardware, and return the result. It is cut or extended to `xlen`.

        The operands are `rs1` and `rs2`, or all that its instructions name if they name others.
        If they write rs1 as well as rd, return both results: `return result, new_rs1`.
        """
        wanted = ", ".join(self.operand_names)
        raise DesignError(f"{self.label} is a Unit, so it needs a compute(self, m, {wanted}).")

    def model(self, *operands: Any, **_: Any) -> Any:
        """The result in plain Python, for the reference simulator. Operands are unsigned.

        `self.instruction` tells which instruction it is, and `self.immediate` its immediate.
        """
        raise DesignError(
            f"{self.label} has no model(self, {', '.join(self.operand_names)}), so its results "
            "cannot be checked. Add one, or run with --no-check."
        )

    # For use in `compute`.

    @property
    def immediate(self) -> Any:
        """The instruction's signed immediate: a Value in `compute`, and an int in `model`."""
        return self.stage[IMMEDIATE] if self._model_immediate is None else self._model_immediate

    @property
    def active(self) -> Value:
        """Whether the instruction in `self.stage` is this unit's to execute."""
        return self.stage.valid & ~self.stage[TRAPPED] & self._chosen

    @property
    def finishing(self) -> Value:
        """High for the one cycle in which the instruction commits. Change state only then."""
        self._require_commit("finishing")
        return self.active & self.stage.leaving & ~self.stage.outgoing(TRAPPED)

    @property
    def is_late_copy(self) -> bool:
        """Whether this is the second copy, which only sees instructions that read a register."""
        return self.late is not None and self._first_stage.stage is not self.core.stage(self.at)

    def is_(self, *instructions: Instruction) -> Value:
        """Tells `instructions` from this unit's others."""
        for each in instructions:
            if not isinstance(each, Instruction):
                raise DesignError(
                    f"{self.label} calls is_({each!r}). Give it the objects in its instructions."
                )
        return self.stage[self.core.decoder.flag(instructions, among=self.instructions_here)]

    def word_form(self, result: Value, *instructions: Instruction) -> Value:
        """`result`, with its low 32 bits sign-extended for `instructions`."""
        return Mux(self.is_(*instructions), result[:32].as_signed(), result.as_signed())

    def next_stage(self, m: Module, *values: Value) -> list[Any]:
        """Go on in the next stage, and return `values` as they arrive there."""
        if self.stage.stage is self.core.stages[-1]:
            raise DesignError(
                f"{self.label} needs a stage after {self.stage}, which is the last. "
                "Start the unit in an earlier one, or add stages, as in core.with_stages("
                "Fetch(), Decode(), Execute(), MemoryAccess(), Writeback())."
            )
        return self._go_on(m, self.core.stages[self.stage.index + 1], values)

    def extra_stage(self, m: Module, *values: Value) -> list[Any]:
        """As `next_stage` from the last stage: go on for one cycle in the scoreboard's lane.

        The instruction has committed by then. `is_` no longer works, so carry what is needed.
        """
        last = self.stage
        self._require_lane("extra_stage")
        if last.stage is not self.core.stages[-1]:
            raise DesignError(
                f"{self.label_near('extra_stage')} calls extra_stage in {last}, which is not the "
                "last stage. Call next_stage until it is."
            )
        held = [Signal.like(value, name=f"extra_{n}") for n, value in enumerate(values)]
        with m.If(self._chosen):
            m.d.sync += [register.eq(value) for register, value in zip(held, values, strict=True)]
            with m.If(~last.outgoing(TRAPPED)):
                m.d.comb += self.core[Scoreboard].pass_on(self)
        self.stage = self.core[Scoreboard].lane(self)
        return held

    def start(self, m: Module) -> Value:
        """High in an instruction's first cycle here, even if the one before was flushed midway."""
        if self._where_registers_are_read:
            raise DesignError(
                f"{self.label} takes several cycles in {self.stage}, where its operands may yet "
                "change. Start it in a later stage."
            )
        started, start = Signal(), Signal()
        m.d.sync += started.eq(self.active & ~self.stage.ready & ~self.stage.flushed)
        m.d.comb += start.eq(self.active & ~started)
        return start

    def wait_until(self, m: Module, done: ValueLike) -> None:
        """Hold the instruction here until `done`, which must stay high until it leaves."""
        with m.If(self.active & ~Value.cast(done)):
            m.d.comb += self.stage.stall(f"{self.name.replace('_', ' ')} busy")

    def finish(self, m: Module, result: ValueLike) -> None:
        """Give the result now, for the instructions that need no later stage."""
        with m.If(self._chosen):
            for destination in self._results:
                self.give_result(m, self.stage, result, destination)

    def detach(self, m: Module, done: ValueLike) -> None:
        """Let the instruction commit without its result, so that later ones can pass it.

        Copy the operands into registers when `self.finishing`. What `compute` returns is taken
        once `done`, which must be low from the next cycle until then, and stay high after.
        """
        self._require_commit("detach")
        self._require_lane("detach")
        self._done = done
        m.d.comb += self._detaches.eq(1)

    # The rest is for the core and the simulator.

    @property
    def operand_names(self) -> tuple[str, ...]:
        """The parameters of `compute` and `model`."""
        named = {name for each in self.instructions for name in each.sources}
        return _PAIR if named <= set(_PAIR) else syntax.in_order(named)

    def operand_stage(self, instruction: Instruction, operand: Operand) -> type[Stage]:
        return self.late or self.at

    def working_stages(self) -> tuple[Stage, Stage]:
        """The stages that `at` and `late` name. Without `late`, they are the same."""
        first, last = (self.core.stage(kind, self) for kind in (self.at, self.late or self.at))
        if last.index < first.index:
            raise DesignError(f"{self.label} has late={last}, which comes before at={first}.")
        if not set(self.lanes) <= set(range(first.width)):
            raise DesignError(
                f"{self.label} has lanes={self.lanes}, but {first} has lanes={first.width}. "
                "Lanes are numbered from 0."
            )
        names = {n for each in self.instructions for n in (*each.sources, *each.destinations)}
        if any(self.lanes) and (0 not in self.lanes or not names <= {*_PAIR, "rs3", "rd"}):
            raise DesignError(
                f"{self.label} has lanes={self.lanes}. A unit must be in lane 0, and can be in "
                "another only if it reads integer registers and writes nothing but rd."
            )
        return first, last

    def build(self, m: Module) -> None:
        first, last = self.working_stages()
        for number in self.lanes:
            if last is not first:
                lane = first.lanes[number]
                self._build_copy(m, lane, self._all_there(lane.__getitem__))
            self._build_copy(m, last.lanes[number], Const(1))

    def run_model(
        self, instruction: Instruction, word: int, operands: Mapping[str, int], memory: Memory
    ) -> dict[str, int]:
        self.instruction, self._model_immediate = instruction, instruction.immediate.extract(word)
        returned = self.model(*(operands.get(name, 0) for name in self.operand_names))
        result, new_rs1 = self._split(returned, "model")
        written = {}
        for name in instruction.destinations:
            value = result if syntax.role_of(name) == "rd" else new_rs1
            if not isinstance(value, int):
                label = self.label_near("def model")
                raise DesignError(f"The model of {label} returned {value!r}, not an integer.")
            written[name] = value % (1 << self.core.registers.width_of(name))
        return written

    @property
    def _chosen(self) -> Value:
        return self._ours & ~self.stage[EXECUTED]

    @property
    def _ours(self) -> Value:
        return self.stage[self.core.decoder.flag(self.instructions_here)] & self._has_operands

    @property
    def _operands(self) -> list[Operand]:
        return [self.core.registers.operand(name) for name in self.operand_names]

    @property
    def _results(self) -> list[Destination]:
        """Where the first result goes. Without any, it still marks the instruction as executed."""
        return self._written("rd") or [RD]

    def _written(self, role: str) -> list[Destination]:
        names = {name for each in self.instructions for name in each.destinations}
        chosen = syntax.in_order({name for name in names if syntax.role_of(name) == role})
        return [self.core.registers.destination(name) for name in chosen]

    @property
    def _where_registers_are_read(self) -> bool:
        return any(self.stage.stage is each.read_stage for each in self.core.all(RegisterFile))

    def _require_commit(self, member: str) -> None:
        if self.stage.stage is not self.core.commit:
            raise DesignError(
                f"{self.label} uses self.{member} in {self.stage}, but instructions take effect "
                f"in {self.core.commit}, and may be undone until then. Give it `at = Commit`."
            )

    def _require_lane(self, method: str) -> None:
        if Scoreboard not in self.needs or len(self.lanes) > 1 or self.late:
            raise DesignError(
                f"{self.label_near(method)} calls {method}, so it needs one copy, and a lane in "
                "the scoreboard. Give it `needs = [Scoreboard]`, and no `late` or `lanes`."
            )

    def _all_there(self, read: Any) -> Value:
        return ~Cat(read(operand.pending) for operand in self._operands).any()

    def _go_on(self, m: Module, stage: Stage, values: Sequence[Value]) -> list[Any]:
        here = self.stage
        fields = [Field(f"{self.name}_{n}", value.shape()) for n, value in enumerate(values)]
        with m.If(self._chosen):
            m.d.comb += [here.provide(*pair) for pair in zip(fields, values, strict=True)]
        self.stage = stage.lanes[here.number]
        for field, value in zip(fields, values, strict=True):
            origin = self._origins.get(id(value), (here, here[field]))
            self._origins[id(self.stage[field])] = origin
        return [self.stage[field] for field in fields]

    def _build_copy(self, m: Module, lane: Lane, has_operands: Value) -> None:
        self.stage = self._first_stage = lane
        self._has_operands, self._model_immediate = has_operands, None
        self._origins: dict[int, tuple[Lane, Value]] = {}  # of the values that were carried on
        self._detaches = Signal(name="detaches")
        self._done = None
        # Results are forwarded into the registers after a stage, so in the first they are missing.
        read = lane.outgoing if self._where_registers_are_read else lane.__getitem__
        if self._where_registers_are_read:
            self._has_operands = self._all_there(read)
        returned = self.compute(m, *(read(operand.value) for operand in self._operands))
        result, new_rs1 = self._split(returned, "compute")
        self.computed = self._as_value(0 if result is None and not self._written("rd") else result)
        self._give_results(m, self.computed)
        if self._written("rs1"):
            self._update_rs1(m, self._as_value(new_rs1))

    def _give_results(self, m: Module, result: Value) -> None:
        if not self.stage.stage.in_row:
            port = self.core[Scoreboard].port(self)
            m.d.comb += [port.done.eq(1), port.result.eq(result)]
            return None
        if self._done is None:
            return self.finish(m, result)
        with m.If(~self._detaches):
            self.finish(m, result)
        port = self.core[Scoreboard].port(self)
        leaves_without = self._detaches & ~self.stage.outgoing(EXECUTED)
        m.d.comb += [
            port.starts.eq(self.finishing & leaves_without),
            port.done.eq(self._done),
            port.result.eq(result),
        ]
        self.wait_until(m, ~port.busy)

    def _update_rs1(self, m: Module, value: Value) -> None:
        """A value that was only carried here is given where it was made, so its users go sooner."""
        last = self.stage
        self.stage, value = self._origins.get(id(value), (last, value))
        with m.If(self._ours):
            for destination in self._written("rs1"):
                with m.If(~self.stage[destination.executed]):
                    self.give_result(m, self.stage, value, destination)
        self.stage = last

    def _split(self, returned: Any, method: str) -> tuple[Any, Any]:
        """The values for rd and for rs1."""
        if not self._written("rs1"):
            return returned, None
        if not self._written("rd"):
            return None, returned
        if not isinstance(returned, tuple) or len(returned) != 2:
            raise DesignError(
                f"The {method} method of {self.label_near(f'def {method}')} must return two "
                "results, as its instructions write rs1 too. Write `return result, new_rs1`."
            )
        return returned

    def _as_value(self, result: Any) -> Value:
        try:
            return Value.cast(result)
        except TypeError:
            returned = "nothing" if result is None else f"a {type(result).__name__}"
            raise DesignError(
                f"The compute method of {self.label_near('def compute')} returns {returned}. "
                "Return the result as one Amaranth value; Cat(...) joins several."
            ) from None
