"""Branches and jumps, and the check on what was predicted for them."""

from amaranth import Cat, Module, Mux, Signal, Value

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
    Transfer,
)
from coosca.core.unit import Unit
from coosca.isa import Cause, base


class Branches(Unit):
    instructions = [base.JAL, base.JALR, *base.BRANCHES]

    def build(self, m: Module) -> None:
        self._classify(m)
        super().build(m)
        stage = self.core.stage(self.at)
        with m.If(stage[PREDICTED_TAKEN] & (stage[TRANSFER] == Transfer.NONE)):
            m.d.comb += stage.redirect(stage[FOLLOWING_PC], "predicted a non-branch", rank=1)

    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        stage = self.stage
        taken, target, wrong = Signal(), Signal(self.xlen), Signal()
        origin = Mux(self.is_(base.JALR), rs1, stage[PC])
        wrong_target = target != stage[PREDICTED_TARGET]
        m.d.comb += [
            taken.eq(self.is_(base.JAL, base.JALR) | self._condition(rs1, rs2)),
            target.eq((origin + self.immediate) & ~1),
            wrong.eq(Mux(stage[PREDICTED_TAKEN], ~taken | wrong_target, taken)),
        ]
        with m.If(self.active):
            m.d.comb += [stage.amend(TAKEN, taken), stage.amend(TARGET, target)]
            with m.If(wrong):
                onwards = Mux(taken, target, stage[FOLLOWING_PC])
                m.d.comb += stage.redirect(onwards, "branch mispredicted", rank=1)
            with m.If(stage.leaving):
                m.d.comb += self.count("branch").eq(1)
            if "c" not in self.core.hart.extensions:
                with m.If(taken & target[1]):
                    self.trap(m, stage, Cause.MISALIGNED_FETCH, target)
        return stage[FOLLOWING_PC]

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
