"""Supervisor mode: delegated traps and interrupts, and the controls of paging."""

from dataclasses import replace

from amaranth import Cat, Const, Module, Mux, Signal

from coosca.core.fields import TRAP_CAUSE
from coosca.core.privileged.csr_file import CsrFile
from coosca.core.privileged.machine import MachineMode
from coosca.core.privileged.trap_mode import TrapMode
from coosca.core.privileged.user import UserMode, counter_hidden
from coosca.core.ranks import TrapRank
from coosca.isa import CSR, Hart, Interrupt, Mode, base
from coosca.pipeline import Choice

_SOFTWARE = Interrupt.SUPERVISOR_SOFTWARE
_TIMER = Interrupt.SUPERVISOR_TIMER
_EXTERNAL = Interrupt.SUPERVISOR_EXTERNAL
_LINES = (_SOFTWARE, _TIMER, _EXTERNAL)
_ALL_LINES = sum(1 << line for line in _LINES)
_DELEGABLE_EXCEPTIONS = 0xB3FF


class SupervisorMode(TrapMode):
    """Supervisor mode: delegated traps and interrupts, SRET and SFENCE.VMA. `fencing` is high as
    the latter commits. While a brick offers a `timer_line`, that takes the place of the bit in mip.
    """

    instructions = [base.SRET, base.SFENCE_VMA]
    needs = (UserMode,)
    level = Mode.SUPERVISOR
    interrupt_rank = TrapRank.SUPERVISOR_INTERRUPT
    status_csrs = (CSR.MSTATUS, CSR.SSTATUS)
    return_instruction = base.SRET

    def declare(self) -> None:
        super().declare()
        self.fencing = Signal()
        self.previous_mode = self.csr(self.status_csrs, "spp", at=8, width=1)
        self.user_memory = self.csr(self.status_csrs, "sum", at=18, width=1)
        self.read_executable = self.csr(self.status_csrs, "mxr", at=19, width=1)
        self.trap_paging = self.csr(CSR.MSTATUS, "tvm", at=20, width=1)
        self.trap_return = self.csr(CSR.MSTATUS, "tsr", at=22, width=1)
        self.exceptions = self.csr(CSR.MEDELEG, width=16, mask=_DELEGABLE_EXCEPTIONS)
        self.interrupts = self.csr(CSR.MIDELEG, width=12, mask=_ALL_LINES)
        self.counter_enables = self.csr(CSR.SCOUNTEREN, width=32)
        self.csr(CSR.SENVCFG, width=1)
        self.csr_view(CSR.SATP, Const(0, 0))
        if self.xlen == 64:
            self.csr_view(CSR.SSTATUS, Const(2, 2), "uxl", at=32)
            self.csr_view(CSR.MSTATUS, Const(2, 2), "sxl", at=34)

        self._pending = Signal(12, name="supervisor_pending")
        self.enables = Signal(12, name="supervisor_enables")
        self.timer_line = Choice("timer_line", 1)
        self._views = {
            (number, line): self.csr_view(
                number, bits[line] & shown, f"{number.name}_{line}", at=line
            )
            for line in _LINES
            for number, bits, shown in (
                (CSR.MIP, self._pending, Const(1)),
                (CSR.MIE, self.enables, Const(1)),
                (CSR.SIP, self._pending, self.interrupts[line]),
                (CSR.SIE, self.enables, self.interrupts[line]),
            )
        }

    def describe(self, hart: Hart) -> Hart:
        return replace(hart, modes="ms" + hart.modes[1:])

    def build(self, m: Module) -> None:
        machine = self.core[MachineMode]
        cause = self.core.commit.outgoing(TRAP_CAUSE)
        chosen = Mux(cause.interrupt, self.interrupts, self.exceptions).bit_select(
            cause.code[:4], 1
        )
        delegated = chosen & (machine.mode != Mode.MACHINE)
        m.d.comb += machine.delegates.set(delegated)
        changes = self.build_traps(
            m,
            mode=machine.mode,
            takes_trap=machine.trapping & delegated,
            previous_mode=self.previous_mode,
            lowest=Mode.USER,
        )
        for when, new_mode in changes:
            with m.If(when):
                m.d.comb += machine.mode_change.offer(new_mode)

        self._build_interrupt_bits(m)
        active = self._pending & self.enables
        m.d.comb += [
            machine.wakes.set(active.any()),
            machine.lower_interrupts.offer(active & ~self.interrupts),
        ]
        self.build_interrupts(m, machine.mode, active & self.interrupts)

        self._guard(m)
        m.d.comb += self.fencing.eq(self.commits(base.SFENCE_VMA))
        with m.If(self.holds(self.core.commit, base.SFENCE_VMA)):
            self.refetch(m, "sfence.vma")

    def merge(self, m: Module) -> None:
        if "sstc" in self.core.hart.extensions:
            with m.If(self.timer_line.offered()):
                m.d.comb += self._pending[_TIMER].eq(self.timer_line.merged())
                m.d.sync += self._by_software[_TIMER].eq(0)

    def _build_interrupt_bits(self, m: Module) -> None:
        self._by_software = by_software = Signal(12, name="by_software")
        line = Cat(Const(0, _EXTERNAL), self.core.pins.supervisor_external_interrupt)
        m.d.comb += self._pending.eq(by_software | line)
        for (number, bit), csr in self._views.items():
            # SEIP reads as the OR of a line and a register. Setting or clearing another bit must
            # not copy the line into the register (privileged specification, mip).
            writes = csr.written & self.core[CsrFile].touched[bit]
            if number in (CSR.SIP, CSR.SIE):
                writes &= self.interrupts[bit] & (number == CSR.SIE or bit == _SOFTWARE)
            register = self.enables if number in (CSR.MIE, CSR.SIE) else by_software
            with m.If(writes):
                m.d.sync += register[bit].eq(csr.data)

    def _guard(self, m: Module) -> None:
        mode, csrs, decode = (
            self.core[MachineMode].mode,
            self.core[CsrFile],
            self.core.decoder.stage,
        )
        in_user, in_supervisor = mode == Mode.USER, mode == Mode.SUPERVISOR
        with m.If(
            self.holds(decode, base.SRET, base.SFENCE_VMA, base.WFI) & in_user
            | self.holds(decode, base.SRET) & in_supervisor & self.trap_return
            | self.holds(decode, base.SFENCE_VMA) & in_supervisor & self.trap_paging
        ):
            self.refuse(m, decode)
        m.d.comb += csrs.forbidden.set(
            in_user & counter_hidden(csrs.number, self.counter_enables)
            | in_supervisor & self.trap_paging & (csrs.number == CSR.SATP)
        )
