"""Branches and jumps, and the check on what was predicted for them."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value

from coosca.core.fields import (
    FOLLOWING_PC,
    OPERAND_1,
    PC,
    PREDICTED_TAKEN,
    PREDICTED_TARGET,
    RD_INDEX,
    TAKEN,
    TARGET,
    TRANSFER,
    Operand,
    Transfer,
)
from coosca.core.ranks import Rank
from coosca.core.unit import Unit
from coosca.isa import Cause, Instruction, base
from coosca.pipeline import Stage


class Branches(Unit):
    """Decides branches and jumps, and turns the fetch round when it went the wrong way.

    With `eager`, it does so even while the branch is held up. That takes the stalls of all later
    stages off the path to the fetch, for a faster clock. `at`, `late` and `lanes` are as for any
    `Unit`.
    """

    instructions = [base.JAL, base.JALR, *base.BRANCHES]

    def __init__(
        self,
        *,
        at: type[Stage] | None = None,
        late: type[Stage] | None = None,
        lanes: Sequence[int] | None = None,
        eager: bool = False,
    ) -> None:
        super().__init__(at=at, late=late, lanes=lanes)
        self.eager = eager

    def operand_stage(self, instruction: Instruction, operand: Operand) -> type[Stage]:
        # The target has one adder, so only a branch's condition can be left until late.
        return self.at if instruction is base.JALR else self.late or self.at

    def build(self, m: Module) -> None:
        self._classify(m)
        super().build(m)

    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        stage, taken = self.stage, Signal()
        if not self.is_late_copy:
            target = Mux(self.is_(base.JALR), rs1, stage[PC]) + self.immediate
            m.d.comb += stage.amend(TARGET, Cat(0, target[1 : self.xlen]))
        target = stage.outgoing(TARGET)

        m.d.comb += taken.eq(self.is_(base.JAL, base.JALR) | self._condition(rs1, rs2))
        with m.If(self.active):
            m.d.comb += [stage.amend(TAKEN, taken), self.count("branch").eq(stage.leaving)]
            if "c" not in self.core.hart.extensions:
                with m.If(taken & target[1]):
                    self.trap(m, stage, Cause.MISALIGNED_FETCH, target)
        self._correct_fetch(m, taken, target)
        return Const(0) if self.is_late_copy else stage[FOLLOWING_PC]

    def _correct_fetch(self, m: Module, taken: Value, target: Value) -> None:
        """With no predictor nothing is ever `predicted`, and this only says: if taken, redirect."""
        stage, predicted = self.stage, self.stage[PREDICTED_TAKEN]
        wrong_way = Signal()
        if not self.is_late_copy:  # A predictor may take any instruction for a branch.
            m.d.comb += wrong_way.eq(predicted & (stage[TRANSFER] == Transfer.NONE))
        with m.If(self.active):
            m.d.comb += wrong_way.eq(taken != predicted)

        wrong_target = Const(0)
        if stage.stage is self.core.stage(self.late or self.at):
            wrong_target = predicted & stage.outgoing(TAKEN) & (target != stage[PREDICTED_TARGET])
        with m.If(wrong_way | wrong_target):
            onwards = Mux(predicted & ~wrong_target, stage[FOLLOWING_PC], target)
            m.d.comb += stage.redirect(
                onwards, "branch mispredicted", rank=Rank.MISPREDICTED, sure=self.eager
            )

    def _condition(self, rs1: Value, rs2: Value) -> Value:
        # Flipping both sign bits makes the unsigned comparator compare signed numbers.
        signed = self.is_(base.BLT, base.BGE)
        less = Cat(rs1[:-1], rs1[-1] ^ signed) < Cat(rs2[:-1], rs2[-1] ^ signed)
        test = Mux(self.is_(base.BEQ, base.BNE), rs1 == rs2, less)
        return test ^ self.is_(base.BNE, base.BGE, base.BGEU)

    def _classify(self, m: Module) -> None:
        """The calling convention links through ra or t0 (unprivileged specification, JALR)."""
        decoder = self.core.decoder
        stage, kind = decoder.stage, Signal(Transfer)
        jal, jalr = stage[decoder.flag([base.JAL])], stage[decoder.flag([base.JALR])]
        with m.If(stage[decoder.flag(base.BRANCHES)]):
            m.d.comb += kind.eq(Transfer.BRANCH)
        with m.Elif((jal | jalr) & stage[RD_INDEX].matches(1, 5)):
            m.d.comb += kind.eq(Transfer.CALL)
        with m.Elif(jalr & stage[OPERAND_1.index].matches(1, 5)):
            m.d.comb += kind.eq(Transfer.RETURN)
        with m.Elif(jal | jalr):
            m.d.comb += kind.eq(Transfer.JUMP)
        m.d.comb += stage.provide(TRANSFER, kind)
