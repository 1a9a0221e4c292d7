"""Which two instructions may go down the pipeline side by side."""

from collections.abc import Callable
from typing import NamedTuple

from amaranth import Module, Signal, Value
from amaranth.lib import enum

from coosca.core.banks import INTEGERS
from coosca.core.brick import Brick
from coosca.core.decode import logic
from coosca.core.fetch.port import FetchPort
from coosca.core.fields import HOSTED, PC, TRAPPED
from coosca.core.ranks import Rank
from coosca.errors import DesignError
from coosca.isa import Instruction, syntax
from coosca.pipeline import AHEAD, Field, Stage, any_of

_SYSTEM = "1110011"


class Candidate(NamedTuple):
    word: Value
    """The instruction, expanded if it is a compressed one."""
    predicted_taken: Value


class Alone(enum.Enum):
    """Why the second lane is empty."""

    NO = 0
    THE_NEXT_WAS_NOT_FETCHED = 1
    BOTH_NEED_THE_FIRST_LANE = 2
    THE_NEXT_DEPENDS_ON_IT = 3
    ORDER_MUST_BE_EXACT = 4


ALONE = Field("alone", Alone)


class Pairing(Brick):
    """Puts two instructions in a row into the two lanes, if neither uses the other's result and
    one of them is for a unit that is built in the second lane.

    The first lane has all bricks, and the second only units that cannot trap or branch. So when the
    older instruction is such a plain one and the younger is not, they swap lanes, and the plain one
    is marked as `AHEAD`. Every other brick then goes on seeing a core with one lane.
    """

    one_per_core = True
    sees_every_lane = True

    def choose(
        self, m: Module, first: Candidate, second: Candidate, has_second: Value
    ) -> tuple[Value, Value]:
        """Whether the two go together, and whether `first` then takes the second lane."""
        first_fits, second_fits = Signal(), Signal()
        m.d.comb += [first_fits.eq(self._fits(first)), second_fits.eq(self._fits(second))]
        # A CSR instruction may read how many instructions came before it.
        may_swap = ~second.word[:7].matches(_SYSTEM)

        alone, paired, swapped = Signal(Alone), Signal(), Signal()
        with m.If(~has_second):
            m.d.comb += alone.eq(Alone.THE_NEXT_WAS_NOT_FETCHED)
        with m.Elif(~first_fits & ~second_fits):
            m.d.comb += alone.eq(Alone.BOTH_NEED_THE_FIRST_LANE)
        with m.Elif(self.core.pipeline.one_at_a_time.merged() | ~second_fits & ~may_swap):
            m.d.comb += alone.eq(Alone.ORDER_MUST_BE_EXACT)
        with m.Elif(self._depends(first.word, second.word)):
            m.d.comb += alone.eq(Alone.THE_NEXT_DEPENDS_ON_IT)
        with m.Else():
            m.d.comb += [paired.eq(1), swapped.eq(~second_fits)]
        m.d.comb += self._stage.provide(ALONE, alone)
        return paired, swapped

    def build(self, m: Module) -> None:
        main, second = self.core.commit.lanes
        retires = main.leaving & ~main.outgoing(TRAPPED) & ~main[HOSTED]
        m.d.comb += self.count("pair").eq(retires & second.leaving)
        was_flushed = (main[ALONE] == Alone.NO) & ~second.leaving
        m.d.comb += self.count("alone as the next was flushed").eq(retires & was_flushed)
        for reason in list(Alone)[1:]:
            event = self.count(f"alone as {reason.name.lower().replace('_', ' ')}")
            m.d.comb += event.eq(retires & (main[ALONE] == reason))

    def conclude(self, m: Module) -> None:
        stages = self.core.stages[self._stage.index + 1 :]
        units = {brick.label: brick for brick in self.core.instructions_in(1).values()}
        for stage in stages:
            second = stage.lanes[1]
            if stage.may_retry:
                with m.If(stage.retrying & second.valid & second[AHEAD]):
                    m.d.comb += stage.target.offer(second[PC], Rank.RETRY_PAIR)
            if second.target.has_sources or TRAPPED in second.amendments:
                raise DesignError(
                    f"One of {', '.join(sorted(units))} may trap or redirect in {stage}, which "
                    "only an instruction in the first lane can. Give it lanes=(0,)."
                )

    @property
    def _stage(self) -> Stage:
        return self.core[FetchPort].instruction_stage

    def _fits(self, candidate: Candidate) -> Value:
        """Whether it can take the second lane. Only the first can undo a wrong prediction."""
        patterns = logic.merge(map(self._pattern, self.core.instructions_in(1)))
        return logic.matches(candidate.word, patterns) & ~candidate.predicted_taken

    def _depends(self, older: Value, younger: Value) -> Value:
        """Whether the younger reads or writes a register that the older writes."""
        registers = self.core.registers
        written = [each.name for each in registers.destinations(INTEGERS)]
        used = {*written, *(each.name for each in registers.operands(INTEGERS))}

        def number(word: Value, name: str) -> Value:
            return word[syntax.place_of(name) :][:5]

        return any_of(
            self._is(older, lambda each, name=name: name in each.destinations)
            & number(older, name).any()
            & self._is(younger, lambda each, use=use: use in (*each.sources, *each.destinations))
            & (number(older, name) == number(younger, use))
            for name in written
            for use in sorted(used)
        )

    def _is(self, word: Value, holds: Callable[..., bool]) -> Value:
        """For an illegal instruction, either answer will do."""
        ones = [self._pattern(each) for each in self.core.instructions if holds(each)]
        zeros = [self._pattern(each) for each in self.core.instructions if not holds(each)]
        return logic.matches(word, logic.separate(ones, zeros))

    def _pattern(self, instruction: Instruction) -> logic.Pattern:
        return instruction.mask_at(self.xlen), instruction.match
