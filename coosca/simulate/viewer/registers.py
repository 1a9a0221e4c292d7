"""What the journeys do not tell of the registers: how they began, and how fcsr changed."""

from coosca.isa import CSR
from coosca.simulate.machine import Machine
from coosca.simulate.native import Retirement
from coosca.simulate.viewer.journeys import Journey

_F0 = 32
_FCSR_PARTS: dict[int, tuple[int, int]] = {
    CSR.FFLAGS: (0, 0x1F),
    CSR.FRM: (5, 0xE0),
    CSR.FCSR: (0, 0xFF),
}
"""The lowest bit and the mask of each CSR that is a view of fcsr."""


class Registers:
    def __init__(self, machine: Machine, begin: int) -> None:
        *values, fcsr = machine.call.retired_registers().words()
        self._before = begin - 1
        self.at_first = values if machine.hart.flen else values[:_F0]
        self.fcsr = [(self._before, fcsr)]

    def note(self, retired: Retirement, journey: Journey | None) -> None:
        """An instruction without a journey belongs to the time before the window."""
        if retired.trap:
            return
        if not journey:
            written = {retired.rd2: retired.rd2_value, retired.rd: retired.rd_value, 0: 0}
            written |= {_F0 + retired.frd: retired.frd_value} if retired.writes_frd else {}
            for number, value in written.items():
                self.at_first[number] = value
        fcsr = self.fcsr[-1][1] | retired.fflags
        if retired.csr_changed and retired.csr in _FCSR_PARTS:
            lowest, mask = _FCSR_PARTS[retired.csr]
            fcsr = fcsr & ~mask | retired.csr_value << lowest & mask
        if fcsr != self.fcsr[-1][1]:
            self.fcsr.append((journey.end - 1 if journey else self._before, fcsr))
