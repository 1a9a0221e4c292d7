"""Which two instructions may go down the pipeline side by side."""

from typing import NamedTuple

from amaranth import Module, Signal, Value
from amaranth.lib import enum

from coosca.core.banks import INTEGERS
from coosca.core.brick import Brick
from coosca.core.decode.glance import Glance
from coosca.core.fetch.port import FetchPort
from coosca.core.fields import HOSTED, PC, TRAPPED
from coosca.core.ranks import Rank
from coosca.errors import DesignError
from coosca.pipeline import AHEAD, Field, Stage, any_of

_OPCODE, _SYSTEM = 0b1111111, 0b1110011


class Candidate(NamedTuple):
    word: Value
    """The instruction as it lies in memory."""
    predicted_taken: Value


class Verdict(NamedTuple):
    """The last two wait for the registers to be compared, and so come late in the cycle."""

    first_fits: Value
    second_fits: Value
    paired: Value
    swapped: Value
    """The first takes the second lane."""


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

    def choose(self, m: Module, first: Candidate, second: Candidate, has_second: Value) -> Verdict:
        """Whether the two go together, and in which lanes."""
        self._glance = Glance(self.core.instructions, self.core.hart)
        first_fits, second_fits = Signal(), Signal()
        m.d.comb += [first_fits.eq(self._fits(first)), second_fits.eq(self._fits(second))]
        # A CSR instruction may read how many instructions came before it.
        may_swap = self._glance.holds(second.word, lambda each: each.match & _OPCODE != _SYSTEM)
        depends = self._depends(m, first.word, second.word)

        alone, paired, swapped = Signal(Alone), Signal(), Signal()
        with m.If(~has_second):
            m.d.comb += alone.eq(Alone.THE_NEXT_WAS_NOT_FETCHED)
        with m.Elif(~first_fits & ~second_fits):
            m.d.comb += alone.eq(Alone.BOTH_NEED_THE_FIRST_LANE)
        with m.Elif(self.core.pipeline.one_at_a_time.merged() | ~second_fits & ~may_swap):
            m.d.comb += alone.eq(Alone.ORDER_MUST_BE_EXACT)
        with m.Elif(depends):
            m.d.comb += alone.eq(Alone.THE_NEXT_DEPENDS_ON_IT)
        with m.Else():
            m.d.comb += [paired.eq(1), swapped.eq(~second_fits)]
        m.d.comb += self._stage.provide(ALONE, alone)
        return Verdict(first_fits, second_fits, paired, swapped)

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
        is_plain = self._glance.is_one_of(candidate.word, self.core.instructions_in(1))
        return is_plain & ~candidate.predicted_taken

    def _depends(self, m: Module, older: Value, younger: Value) -> Value:
        """Whether the younger reads or writes a register that the older writes."""
        registers = self.core.registers
        written = [each.name for each in registers.destinations(INTEGERS)]
        used = sorted({*written, *(each.name for each in registers.operands(INTEGERS))})

        def named(whose: str, word: Value, name: str, *, reads: bool) -> tuple[Value, Value]:
            has, number = Signal(name=f"{whose}_has_{name}"), Signal(5, name=f"{whose}_{name}")
            asked = self._glance.holds(
                word, lambda each: name in each.destinations or (reads and name in each.sources)
            )
            m.d.comb += [has.eq(asked), number.eq(self._glance.register(word, name))]
            return has, number

        results = [named("older", older, name, reads=False) for name in written]
        uses = {name: named("younger", younger, name, reads=True) for name in used}
        return any_of(
            writes & result.any() & has & (result == number)
            for writes, result in results
            for name, (has, number) in uses.items()
        )
