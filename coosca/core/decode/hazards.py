"""What to do when an instruction reads a register that an older one has yet to write."""

from itertools import pairwise

from amaranth import Const, Module, Mux, Value

from coosca.core.brick import Brick
from coosca.core.decode.register_file import RegisterFile
from coosca.core.fields import EXECUTED, OPERANDS, RD_INDEX, RESULT, TRAPPED, WRITES_RD, Operand
from coosca.core.stages import Execute
from coosca.core.unit import Unit
from coosca.pipeline import Stage, any_of


class HazardPolicy(Brick):
    one_per_core = True
    needs = (RegisterFile,)

    @property
    def read_stage(self) -> Stage:
        return self.core[RegisterFile].read_stage

    def writers(self, stage: Stage, operand: Operand) -> list[tuple[Stage, Value]]:
        """Each later stage, nearest first, and whether its instruction writes this operand."""
        return [
            (
                older,
                older.valid
                & older[WRITES_RD]
                & ~older[TRAPPED]
                & (older[RD_INDEX] == stage[operand.index]),
            )
            for older in self.core.stages[stage.index + 1 :]
        ]

    def result_ready(self, stage: Stage) -> Value:
        """Whether `stage.outgoing(RESULT)` is final. Until it moves on, it may yet change."""
        return stage[EXECUTED] | stage.outgoing(EXECUTED) & stage.moving


class Stalling(HazardPolicy):
    """Waits until the register has been written."""

    def build(self, m: Module) -> None:
        stage = self.read_stage
        for operand in OPERANDS:
            unwritten = any_of(writes for _, writes in self.writers(stage, operand))
            with m.If(stage[self.core.decoder.reads(operand)] & unwritten):
                m.d.comb += stage.stall("data hazard")


class Forwarding(HazardPolicy):
    """Takes a result from the stage that has it, and waits only while it does not exist.

    Results are forwarded into the register in front of a stage, rather than out of it. An
    instruction that needs its operand late goes on with the operand marked as pending.
    """

    @property
    def last_user(self) -> Stage:
        """The last stage in which a unit starts. No operand is still pending there."""
        lates = [unit.late for unit in self.core.all(Unit) if unit.late]
        stages = [self.core.stage(Execute), *map(self.core.stage, lates)]
        return max(stages, key=lambda stage: stage.index)

    def build(self, m: Module) -> None:
        last = self.last_user
        for stage, following in pairwise(self.core.stages[self.read_stage.index : last.index + 1]):
            for operand in OPERANDS:
                self._forward(m, stage, operand)
                due = self.core.decoder.reads(operand, by=None if following is last else following)
                with m.If(stage.outgoing(operand.pending) & stage[due]):
                    m.d.comb += stage.stall("data hazard")

    def _forward(self, m: Module, stage: Stage, operand: Operand) -> None:
        first = stage is self.read_stage
        wanted = stage[self.core.decoder.reads(operand)] if first else Const(1)
        # The writer may leave while this instruction waits, so a later stage must keep the value.
        self._take(m, stage, operand, self._sources(stage, operand), wanted, keep=not first)

    def _sources(self, stage: Stage, operand: Operand) -> dict[Stage, Value]:
        """For each later stage, whether the operand is to come from there."""
        sought = Const(1) if stage is self.read_stage else stage[operand.pending]
        sources = {}
        for older, writes in self.writers(stage, operand):
            sources[older], sought = sought & writes, sought & ~writes
        return sources

    def _take(
        self,
        m: Module,
        stage: Stage,
        operand: Operand,
        sources: dict[Stage, Value],
        wanted: Value,
        *,
        keep: bool = False,
    ) -> None:
        for older, is_source in sources.items():
            with m.If(is_source):
                ready = self.result_ready(older)
                m.d.comb += stage.amend(operand.value, older.outgoing(RESULT), keep=keep)
                m.d.comb += stage.amend(operand.pending, wanted & ~ready, keep=keep)
                forwarded = self.count(f"forward {operand.value.name} from {older.name}")
                m.d.comb += forwarded.eq(wanted & ready & stage.leaving)


class LeanForwarding(Forwarding):
    """Forwarding with far smaller multiplexers, where the late units start two stages after the
    registers are read.

    An operand that is pending in between nearly always comes from the very next stage, so that is
    its only source. When its writer has gone further, the instruction waits, and borrows the
    multiplexer of the stage that reads the registers.
    """

    def _forward(self, m: Module, stage: Stage, operand: Operand) -> None:
        read, last = self.read_stage, self.last_user
        if last.index != read.index + 2:
            return super()._forward(m, stage, operand)
        between = self.core.stages[read.index + 1]
        distant = self._sources(between, operand)
        near = distant.pop(last)
        if stage is between:
            return self._take(m, stage, operand, {last: near}, Const(1))

        borrowed = between.valid & any_of(distant.values())
        with m.If(borrowed):
            m.d.comb += [between.reload(operand.value), between.reload(operand.pending)]
        sources = {
            older: Mux(borrowed, distant.get(older, 0), own)
            for older, own in self._sources(read, operand).items()
        }
        self._take(m, read, operand, sources, borrowed | read[self.core.decoder.reads(operand)])
