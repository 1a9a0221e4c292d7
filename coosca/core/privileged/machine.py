"""Machine mode: traps, interrupts, and the current privilege."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value

from coosca.core.fields import HOSTED, TRAPPED, TVAL
from coosca.core.privileged.csr_file import CsrFile
from coosca.core.privileged.trap_mode import TrapMode
from coosca.core.privileged.trap_value import trap_value
from coosca.core.ranks import TrapRank
from coosca.isa import CSR, Cause, Interrupt, Mode, base
from coosca.pipeline import Choice, Flag

_IDENTITY = (CSR.MVENDORID, CSR.MARCHID, CSR.MIMPID, CSR.MHARTID, CSR.MCONFIGPTR)
_LINES = (Interrupt.MACHINE_SOFTWARE, Interrupt.MACHINE_TIMER, Interrupt.MACHINE_EXTERNAL)


class MachineMode(TrapMode):
    """Machine mode: traps, interrupts, and the current privilege in `mode`. The bricks of the lower
    modes add to it.
    """

    one_per_core = True
    instructions = [base.ECALL, base.EBREAK, base.MRET, base.WFI]
    needs = (CsrFile,)
    level = Mode.MACHINE
    interrupt_rank = TrapRank.MACHINE_INTERRUPT
    status_csrs = (CSR.MSTATUS,)
    return_instruction = base.MRET

    def attach(self, core: Any) -> None:
        super().attach(core)
        self.other_trap_values: list[tuple[Value, Value]] = []
        """As they declare themselves, other bricks add when a trap has their value, and which."""

    def declare(self) -> None:
        super().declare()
        self.mode = Signal(2, init=Mode.MACHINE)
        self.data_mode = Signal(2)  # the privilege of loads and stores
        self.trapping = Signal()  # the instruction in the commit stage will take a trap
        self.switching = Signal()  # a trap or a return happens, and the mode becomes `next_mode`
        self.next_mode = Signal(2)
        self.previous_mode = Signal(2, name="mpp", init=Mode.MACHINE)
        self.halted = Signal()

        self.mode_change = Choice("mode", 2)
        self.other_data_mode = Choice("data_mode", 2)
        self.lower_interrupts = Choice("interrupts", 12)  # pending, enabled and not delegated
        self.delegates = Flag("delegates")
        self.wakes = Flag("wakes")
        self.halts = Flag("halts")
        self._delegated, self._awake, self._lower = Signal(), Signal(), Signal(12)

        self._mpp_csr = self.csr_view(CSR.MSTATUS, self.previous_mode, "mpp", at=11)
        self._misa = Signal(self.xlen, name="misa")
        self._pending = Signal(12, name="machine_pending")
        self._enables = [self.csr(CSR.MIE, f"mie_{n}", at=n, width=1) for n in map(int, _LINES)]
        for line in _LINES:
            self.csr_view(CSR.MIP, self._pending[line], at=line)
        self.csr_view(CSR.MISA, self._misa)
        self.csr_view([*_IDENTITY, CSR.MSTATUSH] if self.xlen == 32 else _IDENTITY, Const(0, 0))

    def build(self, m: Module) -> None:
        commit, pins = self.core.commit, self.core.pins
        tval = trap_value(m, commit)
        for when, value in self.other_trap_values:
            tval = Mux(when, value, tval)
        m.d.comb += [
            commit.provide(TVAL, tval),
            self._misa.eq(self._misa_value()),
            self.core[CsrFile].privilege.offer(self.mode),
            self.trapping.eq(commit.valid & commit.outgoing(TRAPPED) & ~commit.outgoing(HOSTED)),
        ]
        modes = [mode for mode in Mode if mode.name[0].lower() in self.core.hart.modes]
        with m.If(self._mpp_csr.written):
            m.d.sync += self.previous_mode.eq(min(modes))
            for mode in modes:
                with m.If(self._mpp_csr.data == mode):
                    m.d.sync += self.previous_mode.eq(mode)
        changes = self.build_traps(
            m,
            mode=self.mode,
            takes_trap=self.trapping & ~self._delegated,
            previous_mode=self.previous_mode,
            lowest=min(modes),
        )
        for when, new_mode in changes:
            with m.If(when):
                m.d.comb += self.mode_change.offer(new_mode)

        lines = (pins.software_interrupt, pins.timer_interrupt, pins.external_interrupt)
        pending = Signal(12)
        for number, line, enable in zip(_LINES, lines, self._enables, strict=True):
            m.d.comb += [self._pending[number].eq(line), pending[number].eq(line & enable)]
        self.build_interrupts(m, self.mode, pending | self._lower)
        m.d.comb += [self.wakes.set(pending.any()), pins.timer_enabled.eq(self._enables[1])]

        self._raise_exceptions(m)
        with m.If(self.holds(commit, base.WFI)):
            self.refetch(m, "wfi")
            # Only the decoder's stage refuses a WFI, and a stall should wait for no other's traps.
            refused = commit.outgoing(TRAPPED) if commit is self.core.decoder.stage else Const(0)
            with m.If(~self._awake & ~refused):
                m.d.comb += [commit.stall("wfi"), pins.sleeping.eq(1)]

    def merge(self, m: Module) -> None:
        m.d.comb += [
            self.switching.eq(self.mode_change.offered()),
            self.next_mode.eq(self.mode_change.merged()),
            self.data_mode.eq(self.other_data_mode.merged(self.mode)),
            self.halted.eq(self.halts.merged()),
            self._delegated.eq(self.delegates.merged()),
            self._lower.eq(self.lower_interrupts.merged()),
        ]
        m.d.sync += self._awake.eq(self.wakes.merged())
        if self.core.hart.modes != "m":
            with m.If(self.switching):
                m.d.sync += self.mode.eq(self.next_mode)

    def _raise_exceptions(self, m: Module) -> None:
        stage = self.core.decoder.stage
        with m.If(self.holds(stage, base.ECALL)):
            self.raise_trap(
                m, stage, Cat(self.mode, Const(Cause.USER_ECALL >> 2)), 0, rank=TrapRank.OTHER
            )
        with m.If(self.holds(stage, base.EBREAK)):
            self.trap(m, stage, Cause.BREAKPOINT)
        with m.If(self.holds(stage, base.MRET) & (self.mode != Mode.MACHINE)):
            self.refuse(m, stage)

    def _misa_value(self) -> int:
        hart = self.core.hart
        letters = hart.letters + hart.modes[1:] + ("x" if hart.custom_instructions else "")
        return self.xlen // 32 << self.xlen - 2 | sum(1 << ord(c) - ord("a") for c in letters)
