"""The decoder, derived from the instructions that the bricks list."""

from collections.abc import Iterable, Mapping
from typing import Any

from amaranth import Cat, Const, Module, Mux, Shape, Value

from coosca.core.brick import Brick
from coosca.core.decode import logic
from coosca.core.fields import FETCH_FAULT, IMMEDIATE, INSTRUCTION, FetchFault, Operand
from coosca.core.stages import Decode
from coosca.isa import Cause, Immediate, Instruction, syntax
from coosca.pipeline import Field, Lane, Stage, any_of, snake_case


class Decoder(Brick):
    """Works out what each instruction is, in the stage `at`. Bricks ask for control signals as they
    build, and get fields that this brick provides.

    Those fields mean nothing for an illegal instruction, which lets their logic be small.
    """

    one_per_core = True
    sees_every_lane = True
    concludes_last = True

    def __init__(self, *, at: type[Stage] = Decode) -> None:
        self.at = at

    def declare(self) -> None:
        self.stage = self.core.stage(self.at)
        self._tables: dict[Field, Mapping[Instruction, int]] = {}
        self._flags: dict[tuple[frozenset[Instruction], frozenset[Instruction]], Field] = {}

    def control(self, field: Field, table: Mapping[Instruction, Any]) -> Field:
        """Provide `field` from `table`. For an instruction not in it, any value will do."""
        shape = field.shape(self.xlen)
        self._tables[field] = {
            instruction: Const.cast(Const(value, shape)).value
            for instruction, value in table.items()
            if instruction in self.core.instructions
        }
        return field

    def flag(
        self, instructions: Iterable[Instruction], *, among: Iterable[Instruction] | None = None
    ) -> Field:
        """A field that is 1 for `instructions`, and 0 for the rest of `among` (by default, all)."""
        every = frozenset(self.core.instructions if among is None else among)
        ones = every.intersection(instructions)
        if (ones, every) not in self._flags:
            first = min((each.name for each in ones), default="none")
            field = Field(f"is_{snake_case(first)}{'_etc' if len(ones) > 1 else ''}", 1)
            self._flags[ones, every] = self.control(field, {i: int(i in ones) for i in every})
        return self._flags[ones, every]

    def reads(self, operand: Operand, *, by: Stage | None = None) -> Field:
        """A flag for the instructions that read `operand`, and need it in `by` or before."""

        def needed(instruction: Instruction, brick: Brick) -> bool:
            used = operand.name in instruction.sources
            stage = self.core.stage(brick.operand_stage(instruction, operand), brick)
            return used and (by is None or stage.index <= by.index)

        return self.flag(i for i, brick in self.core.instructions.items() if needed(i, brick))

    def build(self, m: Module) -> None:
        legal = logic.merge(map(self._pattern, self.core.instructions))
        for lane in self.stage.lanes:
            self._name_registers(m, lane)
            m.d.comb += lane.provide(IMMEDIATE, self._immediate(lane))
        # Only what is known to be sound is put in another lane.
        self._raise_fetch_faults(m, self.stage)
        with m.If(~logic.matches(self.stage.outgoing(INSTRUCTION), legal)):
            self.refuse(m, self.stage)

    def conclude(self, m: Module) -> None:
        for lane in self.stage.lanes:
            word, possible = lane.outgoing(INSTRUCTION), self.core.instructions_in(lane.number)
            for field, table in self._tables.items():
                rows = [(self._pattern(i), value) for i, value in table.items() if i in possible]
                bits = []
                for bit in range(Shape.cast(field.shape(self.xlen)).width):
                    ones = [pattern for pattern, value in rows if value >> bit & 1]
                    zeros = [pattern for pattern, value in rows if not value >> bit & 1]
                    bits.append(logic.matches(word, logic.separate(ones, zeros)))
                m.d.comb += lane.provide(field, Cat(bits))

    def _name_registers(self, m: Module, lane: Lane) -> None:
        registers = self.core.registers

        def number(name: str) -> Value:
            return lane.outgoing(INSTRUCTION)[syntax.place_of(name) :][:5]

        for bank in registers.banks:
            for operand in registers.operands(bank, lane.number):
                m.d.comb += lane.provide(operand.index, number(operand.name))
            for destination in registers.destinations(bank, lane.number):
                name = destination.name
                writes = lane[
                    self.flag(i for i in self.core.instructions if name in i.destinations)
                ]
                exists = number(name).any() if bank.has_zero else 1
                m.d.comb += lane.provide(destination.index, number(name))
                m.d.comb += lane.provide(destination.writes, writes & exists)

    def _pattern(self, instruction: Instruction) -> logic.Pattern:
        return instruction.mask_at(self.xlen), instruction.match

    def _immediate(self, lane: Lane) -> Value:
        word, choices = lane.outgoing(INSTRUCTION), []
        for form in Immediate:
            users = [
                each for each in self.core.instructions_in(lane.number) if each.immediate is form
            ]
            if form.value and users:
                pieces = [word[bottom : top + 1] for top, bottom, _ in form.value]
                value = Cat(Const(0, form.value[0][2]), *pieces).as_signed()
                choices.append(Mux(lane[self.flag(users)], value, 0))
        return any_of(choices, 32)

    def _raise_fetch_faults(self, m: Module, stage: Lane) -> None:
        with m.If(stage[FETCH_FAULT] == FetchFault.PAGE):
            self.trap(m, stage, Cause.FETCH_PAGE_FAULT)
        with m.If(stage[FETCH_FAULT] == FetchFault.ACCESS):
            self.trap(m, stage, Cause.FETCH_ACCESS_FAULT)
