"""User mode, and the controls that machine mode has over the modes below it."""

from dataclasses import replace

from amaranth import Const, Module, Value

from coosca.core.brick import Brick
from coosca.core.privileged.csr_file import CsrFile
from coosca.core.privileged.machine import MachineMode
from coosca.isa import CSR, Hart, Mode, base


class UserMode(Brick):
    """User mode, with the controls that machine mode has over it: MPRV, TW and mcounteren."""

    sees_every_lane = True
    needs = (MachineMode,)

    def declare(self) -> None:
        self.modify_privilege = self.csr(CSR.MSTATUS, "mprv", at=17, width=1)
        self.trap_wait = self.csr(CSR.MSTATUS, "tw", at=21, width=1)
        self.counter_enables = self.csr(CSR.MCOUNTEREN, width=32)
        self.csr(CSR.MENVCFG, width=1)
        if self.xlen == 64:
            self.csr_view(CSR.MSTATUS, Const(2, 2), "uxl", at=32)
        else:
            self.csr_view(CSR.MENVCFGH, Const(0, 0))

    def describe(self, hart: Hart) -> Hart:
        return replace(hart, modes=hart.modes + "u")

    def build(self, m: Module) -> None:
        machine, csrs, decode = self.core[MachineMode], self.core[CsrFile], self.core.decoder.stage
        below_machine = machine.mode != Mode.MACHINE
        with m.If(self.modify_privilege):
            m.d.comb += machine.other_data_mode.offer(machine.previous_mode)
        with m.If(machine.switching & (machine.next_mode != Mode.MACHINE)):
            m.d.sync += self.modify_privilege.eq(0)
        with m.If(self.holds(decode, base.WFI) & self.trap_wait & below_machine):
            self.refuse(m, decode)
        hidden = counter_hidden(csrs.number, self.counter_enables)
        m.d.comb += csrs.forbidden.set(below_machine & hidden)


def counter_hidden(number: Value, enables: Value) -> Value:
    """Whether CSR `number` is a user's counter, or its upper half, whose bit in `enables` is 0."""
    return number.matches("1100 -00- ----") & ~enables.bit_select(number[:5], 1)
