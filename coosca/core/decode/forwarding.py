"""Forwarding: an instruction takes a result from the stage that has it."""

from amaranth import Const, Module, Mux, Value

from coosca.core.decode.hazards import HazardPolicy
from coosca.core.fields import RESULT, Operand
from coosca.core.stages import Execute
from coosca.core.unit import Unit
from coosca.pipeline import Lane, Stage, any_of

Sources = dict[Lane, Value]
"""For each older instruction's lane, whether an operand is to come from there."""


class Forwarding(HazardPolicy):
    """Takes a result from the stage that has it, and waits only while it does not exist.

    Results are forwarded into the register in front of a stage, rather than out of it. So in the
    textbook's pipeline all happens in Decode. Where units start later too, an instruction may go
    on with its operand marked as pending, and each stage on its way looks for the value again.
    """

    sees_every_lane = True

    def build(self, m: Module) -> None:
        for stage in self.core.stages[self.read_stage.index : self.last_user.index]:
            for operand in self.operands:
                for lane in self.lanes_reading(stage, operand):
                    if stage is self.read_stage:
                        self.forward(m, lane, operand)
                    else:
                        self.catch_up(m, lane, operand)
                    with m.If(lane.outgoing(operand.pending) & self._due(lane, operand)):
                        m.d.comb += lane.stall("data hazard")
                        awaited = self.count(f"await {operand.name} in {stage.name}", lane)
                        m.d.comb += awaited.eq(lane.valid)

    def forward(self, m: Module, lane: Lane, operand: Operand) -> None:
        """Replace what the register file gave by the nearest writer's result."""
        wanted = lane[self.core.decoder.reads(operand)]
        self.take(m, lane, operand, self.nearest(lane, operand, Const(1)), wanted)

    def catch_up(self, m: Module, lane: Lane, operand: Operand) -> None:
        """Fill in a pending operand. It is kept, as the writer may leave while this one waits."""
        sources = self.nearest(lane, operand, lane[operand.pending])
        self.take(m, lane, operand, sources, Const(1), keep=True)

    def nearest(self, lane: Lane, operand: Operand, sought: Value) -> Sources:
        """If the operand is `sought`, picks the youngest instruction that writes it."""
        sources = {}
        for older, writes in self.writers(lane, operand):
            sources[older], sought = sought & writes, sought & ~writes
        return sources

    def take(
        self,
        m: Module,
        lane: Lane,
        operand: Operand,
        sources: Sources,
        wanted: Value,
        *,
        keep: bool = False,
    ) -> None:
        """Take the operand from its source, and mark it as pending if it is not ready there."""
        for is_source, result in self._results(sources):
            with m.If(is_source):
                m.d.comb += lane.amend(operand.value, result, keep=keep)
        for older, is_source in sources.items():
            with m.If(is_source):
                ready = self.result_ready(older)
                m.d.comb += lane.amend(operand.pending, wanted & ~ready, keep=keep)
                place = older.stage.name if older.stage.in_row else "scoreboard"
                forwarded = self.count(f"forward {operand.name} from {place}", lane)
                m.d.comb += forwarded.eq(wanted & ready & lane.leaving)

    @property
    def last_user(self) -> Stage:
        """The last stage in which a unit that reads this bank starts. No operand is still pending
        there."""
        ours = {operand.name for operand in self.operands}
        readers = [unit for unit in self.core.all(Unit) if ours.intersection(unit.operand_names)]
        lates = [unit.late for unit in readers if unit.late]
        stages = [self.core.stage(Execute), *map(self.core.stage, lates)]
        return max(stages, key=lambda stage: stage.index)

    def _results(self, sources: Sources) -> list[tuple[Value, Value]]:
        return [(is_source, older.outgoing(RESULT)) for older, is_source in sources.items()]

    def _due(self, lane: Lane, operand: Operand) -> Value:
        """Whether the instruction must have this operand in the next stage."""
        following = self.core.stages[lane.index + 1]
        by = None if following is self.last_user else following
        return lane[self.core.decoder.reads(operand, by=by)]


class LeanForwarding(Forwarding):
    """Forwarding with far smaller multiplexers, where the late units start two stages after the
    registers are read.

    An operand that is pending in between nearly always comes from the very next stage, so that is
    its only source. When its writer has gone further, the instruction waits, and borrows the
    multiplexer of the stage that reads the registers.
    """

    def forward(self, m: Module, lane: Lane, operand: Operand) -> None:
        if not self._is_lean:
            return super().forward(m, lane, operand)
        between = self.core.stages[lane.index + 1].lanes[lane.number]
        distant = self._sources(between, operand, near=False)
        borrowed = between.valid & any_of(distant.values())
        with m.If(borrowed):
            m.d.comb += [between.reload(operand.value), between.reload(operand.pending)]
        sources = {
            older: Mux(borrowed, distant.get(older, 0), own)
            for older, own in self.nearest(lane, operand, Const(1)).items()
        }
        self.take(m, lane, operand, sources, borrowed | lane[self.core.decoder.reads(operand)])

    def catch_up(self, m: Module, lane: Lane, operand: Operand) -> None:
        if not self._is_lean:
            return super().catch_up(m, lane, operand)
        self.take(m, lane, operand, self._sources(lane, operand, near=True), Const(1))

    def result_ready(self, stage: Lane) -> Value:
        port = self._file.shared_port
        is_lent = port.borrowed if port and stage is port.lender else Const(0)
        return super().result_ready(stage) & ~is_lent

    def _results(self, sources: Sources) -> list[tuple[Value, Value]]:
        """Two lanes that share a write port also share their input of the multiplexer."""
        port = self._file.shared_port
        if not port or port.borrower not in sources:
            return super()._results(sources)
        others = dict(sources)
        either = others.pop(port.lender) | others.pop(port.borrower)
        return [*super()._results(others), (either, port.result)]

    @property
    def _is_lean(self) -> bool:
        return self.last_user.index == self.read_stage.index + 2

    def _sources(self, between: Lane, operand: Operand, *, near: bool) -> Sources:
        sources = self.nearest(between, operand, between[operand.pending]).items()
        return {older: found for older, found in sources if (older.stage is self.last_user) == near}
