"""Halting and stepping, for a debugger."""

from types import SimpleNamespace
from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from coosca.core.brick import Brick
from coosca.core.decode.register_file import RegisterFile
from coosca.core.fields import HOSTED, INSTRUCTION, PC, RESULT, RS1, RS2, TRAP_CAUSE, TRAPPED
from coosca.core.privileged.machine import MachineMode
from coosca.core.ranks import Rank
from coosca.isa import Cause, Mode
from coosca.pipeline import any_of


class HostPort(wiring.Signature):
    """Halts the core and has it run the host's instructions, as the core sees the port.

    While `halted`, pulse `execute` for one cycle and hold the other inputs until `done`. The
    instruction leaves no trace but its effect: it is not counted or reported, and never traps.
    With `use_operands`, `rs1` and `rs2` stand in for the registers, and the instruction must
    name x0 for both. So `ld x0, 0(x0)` reads memory, `sd x0, 0(x0)` writes it, `add x5, x0, x0`
    writes a register, `add x0, x5, x0` (without `use_operands`) reads one, `csrrs x0, csr, x0`
    reads a CSR, and `fence.i` makes written code visible. It must not be a branch or a jump.

    With `halt` high from reset, the core halts before its first instruction.
    """

    def __init__(self, xlen: int) -> None:
        super().__init__(
            {
                "halt": In(1),  # a level: the core halts soon, wakes from WFI to do so
                "resume": In(1),  # a pulse: go on; with `halt` high, for one instruction or trap
                "catch_ebreak": In(1),  # EBREAK halts at its own pc instead of trapping
                "halted": Out(1),
                "pc": Out(xlen),  # while halted, where the program goes on
                "execute": In(1),
                "instruction": In(32),
                "use_operands": In(1),
                "rs1": In(xlen),
                "rs2": In(xlen),
                "physical": In(1),  # access memory as machine mode does, not as the program
                "jump": In(1),  # with `execute` and a NOP: set `pc` to `rs1`
                "done": Out(1),
                "result": Out(xlen),  # what the instruction computed, even for x0
                "failed": Out(1),  # it would have trapped
            }
        )


class Halting(Brick):
    """Lets other bricks halt the core, step it, and have it run their instructions.

    A halt is a trap that the program never sees. While halted, the program's next instruction
    waits in the decode stage; the host's instruction takes its place, and it is fetched again.
    A simulation adds this brick to a core that lacks it.
    """

    sees_every_lane = True
    one_per_core = True
    needs = (MachineMode, RegisterFile)

    def declare(self) -> None:
        self._own: Any = HostPort(self.xlen).create(path=("debug",))
        self._hosts: list[Any] = []

    def port(self) -> Any:
        """A `HostPort` to drive. The requests of all are ORed, so keep them low while idle."""
        self._hosts.append(HostPort(self.xlen).create(path=("host",)))
        return self._hosts[-1]

    def build(self, m: Module) -> None:
        port, state = self._own, SimpleNamespace()
        for name in ("halted", "settled", "stepping", "injecting"):
            setattr(state, name, Signal(name=name))
        machine = self.core[MachineMode]
        m.d.comb += [machine.halts.set(state.halted), machine.wakes.set(port.halt)]
        m.d.comb += self.core.pipeline.one_at_a_time.set(port.halt | state.halted)
        m.d.comb += port.halted.eq(state.settled & ~port.resume)
        self._inject(m, state)
        self._catch(m, state.halted)
        self._answer(m, state.settled)
        with m.If(port.resume):
            m.d.sync += [state.halted.eq(0), state.settled.eq(0), state.stepping.eq(1)]

    def conclude(self, m: Module) -> None:
        for name, member in self._own.signature.members.items():
            ours, theirs = getattr(self._own, name), [getattr(host, name) for host in self._hosts]
            if member.flow == In:
                m.d.comb += ours.eq(any_of(theirs))
            else:
                m.d.comb += [each.eq(ours) for each in theirs]

    def _inject(self, m: Module, state: SimpleNamespace) -> None:
        port, decode = self._own, self.core.decoder.stage
        with m.If(state.halted):
            with m.If(state.injecting):
                m.d.comb += decode.amend(INSTRUCTION, port.instruction, rank=Rank.HOST)
                m.d.comb += [decode.amend(TRAPPED, 0, rank=Rank.HOST), decode.amend(HOSTED, 1)]
            with m.Else():
                m.d.comb += decode.stall("halted")
            with m.If(port.physical):
                m.d.comb += self.core[MachineMode].other_data_mode.offer(Mode.MACHINE, Rank.HOST)
        with m.Elif(port.halt & ~state.stepping):
            m.d.comb += [decode.amend(TRAPPED, 1), decode.amend(HOSTED, 1)]
        with m.If(decode.leaving):
            m.d.sync += [state.stepping.eq(0), state.injecting.eq(0)]
        with m.If(port.execute):
            m.d.sync += state.injecting.eq(1)

        read = self.core[RegisterFile].read_stage
        with m.If(state.halted & port.use_operands):
            m.d.comb += read.amend(RS1, port.rs1, rank=Rank.HOST)
            m.d.comb += read.amend(RS2, port.rs2, rank=Rank.HOST)

    def _catch(self, m: Module, halted: Signal) -> None:
        port, commit = self._own, self.core.commit
        cause = commit[TRAP_CAUSE]
        ebreak = commit[TRAPPED] & ~cause.interrupt & (cause.code == Cause.BREAKPOINT)
        with m.If(port.catch_ebreak & ebreak):
            m.d.comb += commit.amend(HOSTED, 1)
        resume_at = Signal(self.xlen)
        m.d.comb += resume_at.eq(port.pc)
        with m.If(~halted):
            m.d.comb += resume_at.eq(commit[PC])
        with m.Elif(port.jump):
            m.d.comb += resume_at.eq(port.rs1)
        with m.If(commit.outgoing(HOSTED)):
            m.d.comb += commit.redirect(resume_at, "host access", rank=Rank.HOST)
            with m.If(commit.leaving):
                m.d.sync += [halted.eq(1), port.pc.eq(resume_at)]

    def _answer(self, m: Module, settled: Signal) -> None:
        port, last = self._own, self.core.stages[-1]
        m.d.sync += port.done.eq(0)
        with m.If(last.leaving & last.outgoing(HOSTED)):
            m.d.sync += [
                settled.eq(1),
                port.done.eq(settled),
                port.result.eq(last.outgoing(RESULT)),
                port.failed.eq(last.outgoing(TRAPPED)),
            ]
