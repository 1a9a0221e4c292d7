"""Counters on the bus, so that a program can time itself on a core that has no CSRs."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from amaranth import Module

from coosca.isa.base import JALR, LUI
from coosca.system import Device, Register

if TYPE_CHECKING:
    from coosca.system import SoC
    from coosca.system.circuit import SoCCircuit

JUMP_OFFSET = 0x18
_T0 = 5


class Meter(Device):
    """Every SoC with a `ForeignCore` has one. `read_cycles` and `read_instructions` read it."""

    name = "core_meter"
    base = 0x0011_0000
    cycles = Register(0x00, bits=64, stored=False)
    """Of the core's clock."""
    instructions = Register(0x08, bits=64, stored=False)
    elapsed = Register(0x10, bits=64, stored=False)
    """Cycles of the SoC's clock, which goes on while a `Direct` port holds the core."""
    jump = Register(JUMP_OFFSET, bits=64, stored=False)
    """Two instructions that go to the SoC's reset address, for a core that starts elsewhere."""

    def connect(self, m: Module, circuit: "SoCCircuit") -> None:
        core = circuit.core
        for register, counts in ((self.cycles, core.running), (self.instructions, core.retires)):
            with m.If(counts):
                m.d.sync += register.value.eq(register.value + 1)
        elapsed = self.elapsed.value
        if core.is_stepped:
            m.d.sync += elapsed.eq(elapsed + 1)
        else:
            m.d.comb += elapsed.eq(self.cycles.value)
        upper, lower = divmod(self.soc.reset_address + 0x800, 0x1000)
        first = LUI.match | _T0 << 7 | upper << 12
        m.d.comb += self.jump.value.eq(JALR.encode(rs1=_T0, imm=lower - 0x800) << 32 | first)

    def tree_properties(self, soc: "SoC") -> None:
        return None

    def model(self) -> "MeterModel":
        return MeterModel()


class MeterModel:
    status: Callable[[], Any]
    """The simulator's counts. It sets this."""
    interrupt = False

    def read(self, offset: int, size: int) -> int:
        status = self.status()
        counts = {0: status.cycles, 1: status.instructions, 2: status.cycles}
        return counts.get(offset // 8, 0) >> 8 * (offset % 8)

    def write(self, offset: int, size: int, value: int) -> None:
        """The counters cannot be set."""
