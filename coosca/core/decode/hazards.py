"""What to do when an instruction reads a register that an older one has yet to write."""

from dataclasses import dataclass
from typing import Any

from amaranth import Module, Value

from coosca.core.banks import INTEGERS, Bank
from coosca.core.brick import Brick
from coosca.core.decode.register_file import RegisterFile
from coosca.core.fields import EXECUTED, OPERANDS, RD, TRAPPED, Destination, Operand
from coosca.pipeline import Field, Lane, Stage, any_of


@dataclass(frozen=True)
class _Writer:
    """A lane in which `RESULT` and its kin stand for those of another destination.

    So a policy that was written for rd serves every result without knowing of them.
    """

    lane: Lane
    destination: Destination

    def __getitem__(self, field: Field) -> Any:
        return self.lane[self._meant(field)]

    def outgoing(self, field: Field) -> Any:
        return self.lane.outgoing(self._meant(field))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.lane, name)

    def _meant(self, field: Field) -> Field:
        return dict(zip(RD[1:], self.destination[1:], strict=True)).get(field, field)


class HazardPolicy(Brick):
    """The base of the bricks that make each instruction read the right values from a `bank`.

    A member looks after each of its `operands`. If it only knows `OPERANDS`, the integer pair,
    an instruction with another operand waits until that register has been written.
    """

    one_per_core = True
    needs = (RegisterFile,)

    def __init__(self, *, bank: Bank = INTEGERS) -> None:
        self.bank = bank

    @property
    def name(self) -> str:
        return self.bank.qualified(super().name)

    @property
    def operands(self) -> list[Operand]:
        """Those of its bank that some instruction reads."""
        return self.core.registers.operands(self.bank)

    def lanes_reading(self, stage: Stage, operand: Operand) -> list[Lane]:
        """The lanes of `stage` whose instructions may have this operand."""
        operands = self.core.registers.operands
        return [lane for lane in stage.lanes if operand in operands(self.bank, lane.number)]

    @property
    def read_stage(self) -> Stage:
        """The stage in which the registers are read."""
        return self._file.read_stage

    def writers(self, stage: Lane, operand: Operand) -> list[tuple[Lane, Value]]:
        """Each older instruction's lane, nearest first, and whether it writes this operand.
        The instructions of one stage never depend on each other, so neighbours are left out."""
        self._looked_after.add(operand)
        found: list[tuple[Any, Value]] = []
        for lane in self.core.pipeline.older_than(stage):
            if lane.stage is stage.stage:
                continue
            for destination in self._file.destinations(lane):
                same = lane[destination.index] == stage[operand.index]
                writes = lane.valid & lane[destination.writes] & ~lane[TRAPPED] & same
                found.append((lane if destination is RD else _Writer(lane, destination), writes))
        return found

    def result_ready(self, stage: Lane) -> Value:
        """Whether `stage.outgoing(RESULT)` is final. Until it moves on, it may yet change."""
        return stage[EXECUTED] | stage.outgoing(EXECUTED) & stage.moving

    def wait_for(self, m: Module, operand: Operand) -> None:
        """Hold each instruction that reads `operand` until its register has been written."""
        for lane in self.lanes_reading(self.read_stage, operand):
            unwritten = any_of(writes for _, writes in self.writers(lane, operand))
            with m.If(lane[self.core.decoder.reads(operand)] & unwritten):
                m.d.comb += lane.stall("data hazard")

    def attach(self, core: Any) -> None:
        super().attach(core)
        self._looked_after: set[Operand] = set(OPERANDS)

    def conclude(self, m: Module) -> None:
        for operand in self.operands:
            if operand not in self._looked_after:
                self.wait_for(m, operand)

    @property
    def _file(self) -> RegisterFile:
        return next(each for each in self.core.all(RegisterFile) if each.bank is self.bank)


class Stalling(HazardPolicy):
    """Makes an instruction wait until its registers have been written. It is the smallest and
    slowest policy.
    """

    sees_every_lane = True

    def build(self, m: Module) -> None:
        for operand in self.operands:
            self.wait_for(m, operand)
