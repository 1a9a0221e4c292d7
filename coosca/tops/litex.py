"""The core with what LiteX expects of a CPU: 32 interrupt lines, and any reset address."""

from copy import copy
from typing import TYPE_CHECKING

from amaranth import Module, Signal
from amaranth.lib.wiring import In, Member

from coosca.bus import Region
from coosca.core import DataCache, MachineMode
from coosca.core.memory.flush import DataCacheFlush
from coosca.errors import DesignError
from coosca.system import Clint, Device, Register, SoC
from coosca.tops.standalone import CoreTop

if TYPE_CHECKING:
    from coosca.system.circuit import SoCCircuit

_HALF = 1 << 31
_MEMORIES = Region("memories", 0, _HALF, memory=True, executable=True)
_PERIPHERALS = Region("peripherals", _HALF, _HALF)
_CLINT_BASE = 0xF101_0000
_START = 0x10
_AUIPC_T0, _JR_T0 = 0x0000_0297, 0x0002_8067
_LOAD_T0 = {32: 0x0002_A283, 64: 0x0002_E283}  # lw and lwu


class CpuControl(Device):
    """The core starts here, and jumps to `start`, which LiteX chooses only when it builds a SoC.

    The external interrupt is raised while a line is both `pending` and in `mask`.
    """

    base = 0xF100_0000
    auipc = Register(0x0, stored=False, init=_AUIPC_T0)
    load = Register(0x4, stored=False)
    jump = Register(0x8, stored=False, init=_JR_T0)
    start = Register(_START, stored=False)
    mask = Register(0x100)
    pending = Register(0x104, stored=False)

    @property
    def region(self) -> Region:
        return Region(self.name, self.base, self.size, executable=True)

    def declare_pins(self) -> dict[str, Member]:
        return {"start": In(32), "lines": In(32)}

    def build(self, m: Module) -> None:
        m.d.comb += [
            self.load.value.eq(_LOAD_T0[self.soc.core.xlen] | _START << 20),
            self.start.value.eq(self.pins.start),
            self.pending.value.eq(self.pins.lines),
        ]

    def connect(self, m: Module, circuit: "SoCCircuit") -> None:
        wanted = Signal()
        m.d.sync += wanted.eq((self.pending.value & self.mask.value).any())
        m.d.comb += circuit.core.external_interrupt.eq(wanted)


class LitexTop(CoreTop):
    """LiteX keeps its memories in the lower half of the addresses, and its devices in the upper."""

    inputs = ()

    def __init__(self, soc: SoC) -> None:
        if not soc.core.of_bricks("`litex`").find(MachineMode):
            raise DesignError("LiteX's software takes interrupts. Add MachineMode() to the core.")
        self.flushes = soc.core.find(DataCache) is not None
        inside: list[Device] = [CpuControl()]
        if clint := copy(soc.device(Clint)):
            clint.base = _CLINT_BASE
            inside.append(clint)
        super().__init__(
            soc.with_bricks(DataCacheFlush()) if self.flushes else soc,
            bus="wishbone",
            regions=[_MEMORIES, _PERIPHERALS, inside[0].region],
            reset_address=CpuControl.base,
            inside=inside,
        )
