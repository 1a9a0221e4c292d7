"""Serves the host port."""

from types import SimpleNamespace

from amaranth import Module, Signal
from amaranth.lib.wiring import In

from coosca.core.brick import Brick
from coosca.core.decode.register_file import RegisterFile
from coosca.core.fields import HOSTED, INSTRUCTION, PC, RESULT, RS1, RS2, TRAP_CAUSE, TRAPPED
from coosca.core.privileged.machine import MachineMode
from coosca.isa import Cause, Mode

_FIRST = -10  # a rank before every other


class HostAccess(Brick):
    """A halt is a trap that the program never sees. While halted, the program's next instruction
    waits in the decode stage; the host's instruction takes its place, and it is fetched again."""

    def build(self, m: Module) -> None:
        port, machine = self.core.pins.host, self.core[MachineMode]
        decode, commit, last = self.core.decoder.stage, self.core.commit, self.core.stages[-1]
        host = SimpleNamespace()
        for name, member in port.signature.members.items():
            if member.flow == In:
                setattr(host, name, Signal(member.shape, name=f"held_{name}", reset_less=True))
                m.d.sync += getattr(host, name).eq(getattr(port, name))
        halted, settled, stepping, injecting = Signal(), Signal(), Signal(), Signal()
        m.d.comb += [machine.halts.set(halted), machine.wakes.set(host.halt)]
        m.d.comb += port.halted.eq(settled & ~host.resume)

        with m.If(halted):
            with m.If(injecting):
                m.d.comb += [decode.amend(INSTRUCTION, host.instruction, rank=_FIRST)]
                m.d.comb += [decode.amend(TRAPPED, 0, rank=_FIRST), decode.amend(HOSTED, 1)]
            with m.Else():
                m.d.comb += decode.stall("halted")
            with m.If(host.physical):
                m.d.comb += machine.other_data_mode.offer(Mode.MACHINE, _FIRST)
        with m.Elif(host.halt & ~stepping):
            m.d.comb += [decode.amend(TRAPPED, 1), decode.amend(HOSTED, 1)]
        with m.If(decode.leaving):
            m.d.sync += [stepping.eq(0), injecting.eq(0)]
        with m.If(host.execute):
            m.d.sync += injecting.eq(1)

        read = self.core[RegisterFile].read_stage
        with m.If(halted & host.use_operands):
            m.d.comb += [
                read.amend(RS1, host.rs1, rank=_FIRST),
                read.amend(RS2, host.rs2, rank=_FIRST),
            ]

        cause = commit[TRAP_CAUSE]
        ebreak = commit[TRAPPED] & ~cause.interrupt & (cause.code == Cause.BREAKPOINT)
        with m.If(host.catch_ebreak & ebreak):
            m.d.comb += commit.amend(HOSTED, 1)
        resume_at = Signal(self.xlen)
        m.d.comb += resume_at.eq(port.pc)
        with m.If(~halted):
            m.d.comb += resume_at.eq(commit[PC])
        with m.Elif(host.jump):
            m.d.comb += resume_at.eq(host.rs1)
        with m.If(commit.outgoing(HOSTED)):
            m.d.comb += commit.redirect(resume_at, "host access", rank=_FIRST)
            with m.If(commit.leaving):
                m.d.sync += [halted.eq(1), port.pc.eq(resume_at)]

        m.d.sync += port.done.eq(0)
        with m.If(last.leaving & last.outgoing(HOSTED)):
            m.d.sync += [
                settled.eq(1),
                port.done.eq(settled),
                port.result.eq(last.outgoing(RESULT)),
                port.failed.eq(last.outgoing(TRAPPED)),
            ]
        with m.If(host.resume):
            m.d.sync += [halted.eq(0), settled.eq(0), stepping.eq(1)]
