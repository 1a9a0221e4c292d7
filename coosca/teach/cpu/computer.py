"""A student's core in a SoC, with RAM, a UART and a timer."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from coosca.foreign import Choices, Direct, ForeignCore
from coosca.system import Clint, Finisher, Ram, SoC, Uart
from coosca.teach.cpu.kinds import RESET_ADDRESS, Kind
from coosca.teach.modules import student_module

_ACTIONS = ("rvfi_valid", "dmem_read", "dmem_wmask")
_WITH_TRAPS = Choices(
    illegal_instructions_trap=False,  # An unknown CSR reads as 0, where the specification traps.
    fixed_bits={"mtvec": (3, 0), "mie": (0xFFFF_FF7F, 0), "mcause": (0x7FFF_FFF0, 0)},
)


def ports_of(kind: Kind) -> dict[str, wiring.Member]:
    inputs = {name: In(width) for name, width in kind.inputs.items()}
    return inputs | {name: Out(width) for name, width in kind.outputs.items()}


def student_cpu(kind: Kind, folder: Path = Path()) -> Any:
    """The module `cpu` of cpu.v or cpu.sv in `folder`, or the component `Cpu` of cpu.py."""
    return student_module("cpu", folder, **ports_of(kind))


def computer(kind: Kind, folder: Path) -> SoC:
    """A design with the student's core in `folder`."""
    return computer_with(kind, partial(student_cpu, kind, folder))


def computer_with(kind: Kind, make_core: Callable[[], Any]) -> SoC:
    def cpu() -> Any:
        core = make_core()
        return _Restarting(core) if hasattr(core, "reset") else core

    latency = int(kind.is_pipelined)
    core = ForeignCore(
        cpu,
        isa="rv32im_zicsr" if kind.has_traps else "rv32i",
        reset_address=RESET_ADDRESS,
        fetch=Direct(address="imem_addr", read_data="imem_rdata", latency=latency),
        data=Direct(
            address="dmem_addr",
            read="dmem_read",
            read_data="dmem_rdata",
            mask="dmem_wmask",
            write_data="dmem_wdata",
            latency=latency,
        ),
        interrupts={"timer": "timer_interrupt"} if kind.has_traps else {},
        choices=_WITH_TRAPS if kind.has_traps else None,
    )
    return SoC(core, [Ram(dual_port=True), Uart(), Clint(), Finisher()])


class _Restarting(wiring.Component):
    """The SoC resets a core by setting its registers to their first values. A core with reset
    logic of its own gets that as one more cycle of reset, in which it may do nothing."""

    def __init__(self, core: Any) -> None:
        super().__init__(core.signature)
        self._core = core

    def elaborate(self, platform: Any) -> Module:
        m, core = Module(), self._core
        core.reset = starting = Signal(init=1, name="starting")
        m.d.sync += starting.eq(0)
        m.submodules.cpu = core
        for name, member in self.signature.members.items():
            outer, inner = getattr(self, name), getattr(core, name)
            if member.flow == In:
                m.d.comb += inner.eq(outer)
            else:
                m.d.comb += outer.eq(Mux(starting, 0, inner) if name in _ACTIONS else inner)
        return m
