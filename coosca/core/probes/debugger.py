"""What a simulator needs of a core that has a debug mode."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from coosca.core.brick import Brick
from coosca.core.debug.mode import DebugMode
from coosca.core.debug.module import DebugModule
from coosca.core.fields import HOSTED, INSTRUCTION, TRAP_CAUSE, TRAPPED
from coosca.core.halting import Halting, HostPort
from coosca.core.probes.retirement import Retirement
from coosca.core.record import RetirementPort
from coosca.isa import Cause

_FOR_AN_INSTRUCTION = ("execute", "instruction", "use_operands", "rs1", "rs2", "physical", "jump")


class DebuggerPort(wiring.Signature):
    """Lets the reference follow what a debugger does."""

    def __init__(self, xlen: int) -> None:
        super().__init__(
            {
                "hand_over": In(1),  # halt in debug mode, as though the debugger had asked
                "halted": Out(1),  # in debug mode, with every instruction before it reported
                "pc": Out(xlen),
                "cause": Out(3),
                "busy": Out(1),  # the debug module has work that needs the clock
                "resetting": Out(1),
                "ran": Out(RetirementPort(xlen)),  # each of the debugger's instructions
            }
        )


class DebuggerProbe(Brick):
    """Stands between the simulator's host port and `Halting`, so that it and the debugger each
    see a core that only they halt. The simulator goes first, and the debugger waits for it."""

    def __init__(self, retirement: Retirement) -> None:
        self.retirement = retirement

    def declare(self) -> None:
        self.seen: Any = DebuggerPort(self.xlen).create(path=("debugger",))
        self._host: Any = HostPort(self.xlen).create(path=("simulator",))

    def port(self) -> Any:
        """As `Halting.port`, for the simulator."""
        return self._host

    def build(self, m: Module) -> None:
        mode, seen, hand_over = self.core[DebugMode], self.seen, Signal(reset_less=True)
        m.d.sync += hand_over.eq(seen.hand_over)
        m.d.comb += [
            mode.also_halt.set(hand_over),
            seen.halted.eq(mode.hart.halted & ~self.retirement.behind),
            seen.pc.eq(mode.dpc),
            seen.cause.eq(mode.dcsr.cause),
        ]
        if module := self.core.find(DebugModule):
            m.d.comb += [seen.busy.eq(module.busy), seen.resetting.eq(module.pins.system_reset)]
        last = self.core.stages[-1]
        facts = self.retirement._facts(last)
        facts |= {"valid": last.leaving & mode.working, "instruction": last[INSTRUCTION]}
        m.d.sync += [getattr(seen.ran, name).eq(value) for name, value in facts.items()]
        self._share(m, mode)

    def _share(self, m: Module, mode: DebugMode) -> None:
        host, port, commit = self._host, self.core[Halting].port(), self.core.commit
        lent, caught = Signal(name="lent"), Signal(name="simulator_caught_ebreak")
        # An EBREAK may be a call to the host. If it is not, the simulator steps it again.
        cause = commit[TRAP_CAUSE]
        ebreak = commit[TRAPPED] & ~cause.interrupt & (cause.code == Cause.BREAKPOINT)
        with m.If(host.catch_ebreak & ebreak & ~commit[HOSTED] & commit.leaving):
            m.d.sync += caught.eq(1)
        with m.If(port.halted & ~mode.working & (host.halt | caught)):
            m.d.sync += lent.eq(1)
        with m.If(host.resume):
            m.d.sync += [lent.eq(0), caught.eq(0)]

        m.d.comb += [
            mode.held_back.set(lent | host.halt | caught),
            mode.ebreak_taken.set(host.catch_ebreak),
            mode.step_unfinished.set(caught),
            port.halt.eq(host.halt),
            port.catch_ebreak.eq(host.catch_ebreak),
            port.resume.eq(host.resume & ~mode.wanted),
            host.halted.eq(lent & ~host.resume),
        ]
        for name in _FOR_AN_INSTRUCTION:
            m.d.comb += getattr(port, name).eq(Mux(lent, getattr(host, name), 0))
        for name in ("pc", "done", "result", "failed"):
            m.d.comb += getattr(host, name).eq(getattr(port, name))
