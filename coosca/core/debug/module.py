"""The debug module (debug specification 0.13.2, chapter 3)."""

from typing import Any

from amaranth import (
    Cat,
    ClockDomain,
    ClockSignal,
    DomainRenamer,
    Elaboratable,
    Module,
    Mux,
    ResetInserter,
    Signal,
)
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from coosca.core.brick import Brick
from coosca.core.debug.commands import Commands
from coosca.core.debug.dmi import Dmi, Register, layout, written
from coosca.core.debug.mode import DebugMode
from coosca.core.debug.reset import OUTSIDE_RESET, BusGate, JoinedReset, ResetSequence
from coosca.isa import base

_DMCONTROL = layout(
    dmactive=(0, 1),
    ndmreset=(1, 1),
    clrresethaltreq=(2, 1),
    setresethaltreq=(3, 1),
    ackhavereset=(28, 1),
    resumereq=(30, 1),
    haltreq=(31, 1),
)
# With one hart, each pair of bits for "any" and "all" is one field.
_DMSTATUS = layout(
    version=(0, 4),
    hasresethaltreq=(5, 1),
    authenticated=(7, 1),
    halted=(8, 2),
    running=(10, 2),
    unavail=(12, 2),
    resumeack=(16, 2),
    havereset=(18, 2),
    impebreak=(22, 1),
)
_FIXED_STATUS = {"version": 2, "hasresethaltreq": 1, "authenticated": 1, "impebreak": 1}


class DebugModule(Brick):
    """The registers by which a debugger halts, resumes and resets the core, and gives it commands.

    A transport such as `Jtag` drives `dmi`. The pin `system_reset` is high while the debugger
    resets the core. A SoC's devices are reset with it, and the contents of RAM stay.
    """

    one_per_core = True
    sees_every_lane = True
    needs = (DebugMode,)

    def declare_pins(self) -> dict[str, wiring.Member]:
        return {"system_reset": Out(1)}

    def declare(self) -> None:
        self.dmi: Any = Dmi.flip().create(path=("dmi",))
        self.busy = Signal(name="debug_module_busy")

    def build(self, m: Module) -> None:
        self.gates = {name: BusGate(self.xlen) for name in ("fetch", "data")}
        control = _Control(self, self.core[DebugMode].hart)
        m.submodules.control = DomainRenamer(OUTSIDE_RESET)(control)
        for name, gate in self.gates.items():
            m.submodules[f"{name}_gate"] = DomainRenamer(OUTSIDE_RESET)(gate)
            wiring.connect(m, getattr(self.core.pins, name), gate.inner)

    def enclose(self, circuit: Any, m: Module) -> Any:
        """Moves the bricks in `m` to a domain that `system_reset` resets, behind the gates."""
        circuit.fetch, circuit.data = (gate.outer for gate in self.gates.values())
        joined = JoinedReset()
        m.submodules.joined_reset = DomainRenamer(OUTSIDE_RESET)(joined)
        circuit.joined_reset = joined.reset
        m.domains.hart = domain = ClockDomain("hart", local=True)
        m.d.comb += [
            domain.clk.eq(ClockSignal(OUTSIDE_RESET)),
            joined.by_debugger.eq(self.pins.system_reset),
            domain.rst.eq(joined.reset),
        ]
        return DomainRenamer({"sync": "hart", OUTSIDE_RESET: "sync"})(m)


class _Control(Elaboratable):
    def __init__(self, brick: DebugModule, hart: Any) -> None:
        self.dmi, self.hart, self.xlen = brick.dmi, hart, brick.xlen
        self.busy, self.system_reset = brick.busy, brick.pins.system_reset
        self.gates = list(brick.gates.values())
        self.active, self.resuming = Signal(name="dmactive"), Signal(name="resuming")

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        commands, sequence = Commands(self.xlen), ResetSequence()
        m.submodules.commands = ResetInserter(~self.active)(commands)
        m.submodules.reset = sequence
        self._serve_registers(m, commands, sequence)
        self._drive_hart(m, commands, sequence)
        for gate in self.gates:
            m.d.comb += [gate.closing.eq(sequence.closing), gate.resetting.eq(sequence.resetting)]
        m.d.comb += [
            sequence.quiet.eq(Cat(gate.quiet for gate in self.gates).all()),
            self.system_reset.eq(sequence.resetting),
            self.busy.eq(commands.busy | self.resuming | sequence.under_way & ~sequence.request),
        ]
        return m

    def _serve_registers(self, m: Module, commands: Commands, sequence: ResetSequence) -> None:
        dmi, hart, resuming = self.dmi, self.hart, self.resuming
        haltreq, resethaltreq, resumeack, havereset = Signal(), Signal(), Signal(), Signal(init=1)
        new = _DMCONTROL(dmi.write_data)
        with m.If(resuming & ~hart.halted):
            m.d.sync += [resuming.eq(0), resumeack.eq(1)]
        with m.If(written(dmi, Register.DMCONTROL)):
            m.d.sync += [
                self.active.eq(new.dmactive),
                haltreq.eq(new.haltreq),
                sequence.request.eq(new.ndmreset),
                resethaltreq.eq((resethaltreq | new.setresethaltreq) & ~new.clrresethaltreq),
                havereset.eq(havereset & ~new.ackhavereset),
            ]
            with m.If(new.resumereq & ~new.haltreq):
                m.d.sync += [resuming.eq(hart.halted), resumeack.eq(0)]
            with m.If(~new.dmactive):
                m.d.sync += Cat(haltreq, sequence.request, resethaltreq).eq(0)
        with m.If(sequence.resetting):
            m.d.sync += havereset.eq(1)
        m.d.comb += hart.halt.eq(haltreq | sequence.halt | resethaltreq & sequence.under_way)

        status, there = Signal(_DMSTATUS, init=_FIXED_STATUS), ~sequence.under_way
        pairs = {"halted": there & hart.halted, "running": there & ~hart.halted, "unavail": ~there}
        for name, bit in (pairs | {"resumeack": resumeack, "havereset": havereset}).items():
            m.d.comb += status[name].eq(bit.replicate(2))
        wiring.connect(m, wiring.flipped(dmi), commands.dmi)
        with m.Switch(dmi.address):
            with m.Case(Register.DMCONTROL):
                m.d.comb += dmi.read_data.eq(Cat(self.active, sequence.request))
            with m.Case(Register.DMSTATUS):
                m.d.comb += dmi.read_data.eq(status)
            with m.Case(Register.HALTSUM0):
                m.d.comb += dmi.read_data.eq(status.halted[0])

    def _drive_hart(self, m: Module, commands: Commands, sequence: ResetSequence) -> None:
        """Commands, resuming and the reset take turns: each waits for what the core is doing."""
        hart, theirs = self.hart, commands.hart
        free = ~commands.busy & ~self.resuming
        m.d.comb += [
            sequence.halted.eq(hart.halted & free),
            sequence.cleaned.eq(hart.done),
            theirs.halted.eq(hart.halted & ~hart.resume & ~sequence.clean & ~sequence.closing),
            Cat(theirs.done, theirs.failed, theirs.result).eq(
                Cat(hart.done, hart.failed, hart.result)
            ),
            hart.execute.eq(theirs.execute & theirs.halted | sequence.clean),
            hart.instruction.eq(Mux(sequence.clean, base.FENCE_I.match, theirs.instruction)),
            hart.use_operand.eq(theirs.use_operand),
            hart.operand.eq(theirs.operand),
        ]
        m.d.sync += hart.resume.eq(self.resuming & ~hart.done & (hart.resume | ~commands.busy))
        with m.If(~hart.halted):
            m.d.sync += hart.resume.eq(0)
