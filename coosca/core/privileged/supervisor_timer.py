"""Sstc: a timer that the supervisor sets by itself, with no call to the firmware."""

from dataclasses import replace

from amaranth import Cat, Module, Signal

from coosca.core.brick import Brick
from coosca.core.privileged.counters import Counters
from coosca.core.privileged.csr_file import CsrFile
from coosca.core.privileged.machine import MachineMode
from coosca.core.privileged.supervisor import SupervisorMode
from coosca.core.privileged.user import UserMode
from coosca.isa import CSR, Hart, Interrupt, Mode

_TIME = CSR.TIME - CSR.CYCLE  # its bit in mcounteren


class SupervisorTimer(Brick):
    """The Sstc extension. Once machine mode has set STCE in menvcfg, the supervisor's timer
    interrupt is pending exactly while `time` is at or above stimecmp.

    A simulator that skips idle time must stop at `deadline` while `armed` is high.
    """

    sees_every_lane = True
    needs = (SupervisorMode, Counters)

    def declare(self) -> None:
        self._numbers = [CSR.STIMECMP, CSR.STIMECMPH][: 64 // self.xlen]
        self.deadline = Cat(self.csr(number, init=(1 << self.xlen) - 1) for number in self._numbers)
        self.armed = Signal()
        holder = CSR.MENVCFG if self.xlen == 64 else CSR.MENVCFGH
        self._enabled = self.csr(holder, "stce", at=self.xlen - 1)

    def describe(self, hart: Hart) -> Hart:
        return replace(hart, extensions=hart.extensions | {"sstc"})

    def build(self, m: Module) -> None:
        supervisor, csrs, due = self.core[SupervisorMode], self.core[CsrFile], Signal()
        m.d.sync += due.eq(self.core.pins.time >= self.deadline)
        with m.If(self._enabled):
            m.d.comb += supervisor.timer_line.offer(due)
            m.d.comb += self.armed.eq(supervisor.enables[Interrupt.SUPERVISOR_TIMER])

        allowed = self._enabled & self.core[UserMode].counter_enables[_TIME]
        below_machine = self.core[MachineMode].mode != Mode.MACHINE
        m.d.comb += csrs.forbidden.set(
            csrs.number.matches(*self._numbers) & below_machine & ~allowed
        )
