"""What machine and supervisor mode have in common: taking a trap, and returning from it."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value

from coosca.core.brick import Brick
from coosca.core.fields import CSR_CHANGED, PC, TRAP_CAUSE, TRAPPED, TVAL
from coosca.core.ranks import Rank, TrapRank
from coosca.isa import CSR, Instruction, Interrupt, Mode


class TrapMode(Brick):
    """A privilege mode with trap handlers. Names drop the mode's letter: `epc` is mepc or sepc."""

    sees_every_lane = True
    level: Mode
    interrupt_rank: TrapRank
    status_csrs: Sequence[int]
    return_instruction: Instruction

    def attach(self, core: Any) -> None:
        super().attach(core)
        self.interrupt_masks: list[Value] = []
        """As they declare themselves, other bricks add wires that hold off its interrupts."""

    def declare(self) -> None:
        level, letter = self.level, self.level.name[0].lower()

        def own(name: str) -> int:
            return CSR[(letter + name).upper()]

        self.enabled = self.csr(self.status_csrs, f"{letter}ie_bit", at=level, width=1)
        self.was_enabled = self.csr(self.status_csrs, f"{letter}pie", at=4 + level, width=1)
        self.tvec = self.csr(own("tvec"), mask=~0b10)
        self.csr(own("scratch"))
        self.tval = Signal(self.xlen, name=f"{letter}tval")
        self._tval_csr = self.csr_view(own("tval"), self.tval)
        self.epc = Signal(self.xlen, name=f"{letter}epc")
        self._epc_csr = self.csr_view(own("epc"), self.epc)
        self.cause_code = self.csr(own("cause"), width=5)
        self.cause_interrupt = self.csr(own("cause"), f"{letter}cause_top", at=self.xlen - 1)

    def build_traps(
        self, m: Module, *, mode: Value, takes_trap: Value, previous_mode: Signal, lowest: int
    ) -> list[tuple[Value, Value]]:
        """Returns when, and to what, this brick changes the mode."""
        commit = self.core.commit
        cause = commit.outgoing(TRAP_CAUSE)
        alignment = 2 if "c" in self.core.hart.extensions else 4
        # Choosing by `trapped`, which is the same for every mode, lets the modes share the logic.
        trapped, enters = commit.outgoing(TRAPPED), takes_trap & commit.leaving
        with m.If(enters | self._epc_csr.written):
            m.d.sync += self.epc.eq(Mux(trapped, commit[PC], self._epc_csr.data) & -alignment)
        with m.If(enters | self._tval_csr.written):
            m.d.sync += self.tval.eq(Mux(trapped, commit[TVAL], self._tval_csr.data))

        with m.If(takes_trap):
            # Interrupts are raised in the decoder's stage, so the adder need not wait for the rest.
            early = cause if commit is self.core.decoder.stage else commit[TRAP_CAUSE]
            offset = Mux(self.tvec[0] & early.interrupt, early.code, 0)
            handler = Cat(Const(0, 2), self.tvec[2:] + offset)
            m.d.comb += commit.redirect(handler, "trap", rank=Rank.TRAP)
            m.d.comb += commit.amend(CSR_CHANGED, CSR.MSTATUS | 1 << 12)
        with m.If(enters):
            m.d.sync += [
                self.cause_code.eq(cause.code),
                self.cause_interrupt.eq(cause.interrupt),
                previous_mode.eq(mode),
                self.was_enabled.eq(self.enabled),
                self.enabled.eq(0),
            ]

        returns = self.commits(self.return_instruction)
        with m.If(self.holds(commit, self.return_instruction)):
            m.d.comb += commit.redirect(self.epc, "return from trap", rank=Rank.COMMITTED)
            m.d.comb += commit.amend(CSR_CHANGED, CSR.MSTATUS | 1 << 12)
        with m.If(returns):
            m.d.sync += [
                previous_mode.eq(lowest),
                self.enabled.eq(self.was_enabled),
                self.was_enabled.eq(1),
            ]
        return [(enters, Const(self.level, 2)), (returns, previous_mode)]

    def build_interrupts(self, m: Module, mode: Value, pending: Value) -> None:
        """Interrupt the instruction being decoded, for the first of `pending` by priority.

        All that enables or disables an interrupt also flushes the pipeline. So the decision can
        take a cycle, and be made well ahead of the commit stage.
        """
        wanted, code = Signal(name="interrupt_wanted"), Signal(5, name="interrupt_code")
        allowed = (mode < self.level) | (mode == self.level) & self.enabled
        for mask in self.interrupt_masks:
            allowed &= ~mask
        m.d.sync += wanted.eq(allowed & pending.any())
        for interrupt in reversed(Interrupt):
            with m.If(pending[interrupt]):
                m.d.sync += code.eq(interrupt)
        with m.If(wanted):
            m.d.comb += self.core.pipeline.one_at_a_time.set()  # Nothing may slip ahead of it.
            self.raise_trap(m, self.core.decoder.stage, Cat(code, 1), 0, self.interrupt_rank)
