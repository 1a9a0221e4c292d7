"""What to do when an instruction reads a register that an older one has yet to write."""

from amaranth import Module, Value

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

    def build(self, m: Module) -> None:
        lates = [unit.late for unit in self.core.all(Unit) if unit.late]
        last = max(
            stage.index for stage in [self.core.stage(Execute), *map(self.core.stage, lates)]
        )
        for stage in self.core.stages[self.read_stage.index : last]:
            following = self.core.stages[stage.index + 1]
            for operand in OPERANDS:
                self._forward(m, stage, operand)
                due = self.core.decoder.reads(
                    operand, by=None if following.index == last else following
                )
                with m.If(stage.outgoing(operand.pending) & stage[due]):
                    m.d.comb += stage.stall("data hazard")

    def _forward(self, m: Module, stage: Stage, operand: Operand) -> None:
        first = stage is self.read_stage
        wanted = stage[self.core.decoder.reads(operand)] if first else stage[operand.pending]
        # The writer may leave while this instruction waits, so a later stage must keep the value.
        keep = not first
        with m.If(1 if first else wanted):
            for n, (older, writes) in enumerate(self.writers(stage, operand)):
                with (m.Elif if n else m.If)(writes):
                    ready = self.result_ready(older)
                    m.d.comb += stage.amend(operand.value, older.outgoing(RESULT), keep=keep)
                    m.d.comb += stage.amend(operand.pending, wanted & ~ready, keep=keep)
                    forwarded = self.count(f"forward {operand.value.name} from {older.name}")
                    with m.If(wanted & ready & stage.leaving):
                        m.d.comb += forwarded.eq(1)
