"""The base class of bricks that compute a result from registers."""

from typing import Any

from amaranth import Const, Module, Mux, Signal, Value, ValueLike

from coosca.core.brick import Brick
from coosca.core.decode.register_file import RegisterFile
from coosca.core.fields import EXECUTED, IMMEDIATE, OPERANDS, RS1, RS2, TRAPPED, Operand
from coosca.core.stages import Execute
from coosca.errors import DesignError
from coosca.isa import Instruction
from coosca.pipeline import Field, Stage


class Unit(Brick):
    """A unit lists its `instructions` and writes `compute`. Decoding and hazards follow.

    It works in the stage `at`. Given a `late` stage too, it is built twice, and the second copy
    takes the instructions whose operands came too late for the first, so that they need not wait.
    """

    at: type[Stage] = Execute
    late: type[Stage] | None = None

    stage: Stage
    """While building, the stage that `compute` has reached."""
    computed: Value
    """Once built, what `compute` returned."""
    _model_immediate: int | None = None

    def __init__(self, *, at: type[Stage] | None = None, late: type[Stage] | None = None) -> None:
        self.at = at or self.at
        self.late = late or self.late

    def compute(self, m: Module, rs1: Value, rs2: Value) -> ValueLike | None:
        """Build the hardware, and return the result. It is cut or extended to `xlen`."""
        raise DesignError(f"{self.label} is a Unit, so it needs a compute(self, m, rs1, rs2).")

    def model(self, rs1: int, rs2: int) -> int:
        """The result in plain Python, for the reference simulator. Operands are unsigned.

        `self.instruction` tells which instruction it is, and `self.immediate` its immediate.
        """
        raise DesignError(
            f"{self.label} has no model(self, rs1, rs2), so its results cannot be checked. "
            "Add one, or run with --no-check."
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
        if self.stage is not self.core.commit:
            raise DesignError(
                f"{self.label} uses self.finishing in {self.stage}, but instructions take effect "
                f"in {self.core.commit}, and may be undone until then. Give it `at = Commit`."
            )
        return self.active & self.stage.leaving & ~self.stage.outgoing(TRAPPED)

    @property
    def is_late_copy(self) -> bool:
        """Whether this is the second copy, which only sees instructions that read a register."""
        return self.late is not None and self._first_stage is not self.core.stage(self.at)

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
        if self.stage is self.core.stages[-1]:
            raise DesignError(
                f"{self.label} needs a stage after {self.stage}, which is the last. "
                "Add a stage, or start the unit in an earlier one."
            )
        fields = [Field(f"{self.name}_{n}", value.shape()) for n, value in enumerate(values)]
        with m.If(self._chosen):
            m.d.comb += [self.stage.provide(*pair) for pair in zip(fields, values, strict=True)]
        self.stage = self.core.stages[self.stage.index + 1]
        return [self.stage[field] for field in fields]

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
            self.give_result(m, self.stage, result)

    # The rest is for the core and the simulator.

    def operand_stage(self, instruction: Instruction, operand: Operand) -> type[Stage]:
        return self.late or self.at

    def working_stages(self) -> tuple[Stage, Stage]:
        """The stages that `at` and `late` name. Without `late`, they are the same."""
        first, last = (self.core.stage(kind, self) for kind in (self.at, self.late or self.at))
        if last.index < first.index:
            raise DesignError(f"{self.label} has late={last}, which comes before at={first}.")
        return first, last

    def build(self, m: Module) -> None:
        first, last = self.working_stages()
        if last is not first:
            self._build_copy(m, first, ~first[OPERANDS[0].pending] & ~first[OPERANDS[1].pending])
        self._build_copy(m, last, Const(1))

    def run_model(self, instruction: Instruction, word: int, rs1: int, rs2: int) -> int:
        """What `model` makes of this instruction word."""
        self.instruction, self._model_immediate = instruction, instruction.immediate.extract(word)
        result = self.model(rs1, rs2)
        if result is None and not instruction.writes_rd:
            return 0
        if not isinstance(result, int):
            label = self.label_near("def model")
            raise DesignError(f"The model of {label} returned {result!r}, not an integer.")
        return result & (1 << self.xlen) - 1

    @property
    def _chosen(self) -> Value:
        ours = self.stage[self.core.decoder.flag(self.instructions_here)]
        return ours & self._has_operands & ~self.stage[EXECUTED]

    @property
    def _where_registers_are_read(self) -> bool:
        registers = self.core.find(RegisterFile)
        return registers is not None and self.stage is registers.read_stage

    def _build_copy(self, m: Module, stage: Stage, has_operands: Value) -> None:
        self.stage = self._first_stage = stage
        self._has_operands = has_operands
        self._model_immediate = None
        # Results are forwarded into the registers after a stage, so in the first they are missing.
        read = stage.outgoing if self._where_registers_are_read else stage.__getitem__
        if self._where_registers_are_read:
            self._has_operands = ~read(OPERANDS[0].pending) & ~read(OPERANDS[1].pending)
        self.computed = self._as_value(self.compute(m, read(RS1), read(RS2)))
        self.finish(m, self.computed)

    def _as_value(self, result: Any) -> Value:
        if result is None and not any(each.writes_rd for each in self.instructions_here):
            return Const(0)
        try:
            return Value.cast(result)
        except TypeError:
            returned = "nothing" if result is None else f"a {type(result).__name__}"
            raise DesignError(
                f"The compute method of {self.label_near('def compute')} returns {returned}. "
                "Return the result as one Amaranth value; Cat(...) joins several."
            ) from None
