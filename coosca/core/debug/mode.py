"""Debug mode (debug specification 0.13.2, chapter 4)."""

from dataclasses import replace
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import enum, wiring
from amaranth.lib.wiring import In, Out

from coosca.core.brick import Brick
from coosca.core.debug.dmi import layout
from coosca.core.decode import logic
from coosca.core.fields import HOSTED, TRAP_CAUSE, TRAPPED
from coosca.core.halting import Halting
from coosca.core.privileged.csr_file import CsrFile
from coosca.core.privileged.machine import MachineMode
from coosca.core.privileged.trap_mode import TrapMode
from coosca.core.privileged.user import UserMode
from coosca.core.ranks import Rank
from coosca.isa import CSR, Cause, Hart, Mode, base
from coosca.pipeline import Field, Flag

ENTERS_DEBUG_MODE = Field("enters_debug_mode", 1, optional=True)
"""A trigger has trapped the instruction, and wants a halt in place of the exception."""

_NEED_A_PC = {base.AUIPC, base.JAL, base.JALR, *base.BRANCHES, base.ECALL, base.EBREAK}
_NEED_A_PC |= {base.MRET, base.SRET}
_NOP = base.ADDI.match
_FOLLOWS_THE_SPECIFICATION = 4


class HaltCause(enum.Enum):
    NONE = 0
    EBREAK = 1
    TRIGGER = 2
    REQUEST = 3
    STEP = 4


_DCSR = layout(
    prv=(0, 2),
    step=(2, 1),
    mprven=(4, 1),
    cause=(6, 3),
    stopcount=(10, 1),
    stepie=(11, 1),
    ebreak=(12, 4),  # a bit for each mode's number
    xdebugver=(28, 4),
)


class HartPort(wiring.Signature):
    """The core, as a debug module sees it.

    `resume` and `execute` are for a halted core, and stay high until `done`.
    """

    def __init__(self, xlen: int) -> None:
        super().__init__(
            {
                "halt": Out(1),  # one cycle is enough
                "halted": In(1),
                "resume": Out(1),
                "execute": Out(1),
                "instruction": Out(32),
                "use_operand": Out(1),  # `operand` stands in for rs1, which must be x0
                "operand": Out(xlen),
                "done": In(1),
                "result": In(xlen),
                "failed": In(1),
            }
        )


class DebugMode(Brick):
    """The state in which a debugger holds the core, with the CSRs `dcsr` and `dpc`.

    A request, a step, an EBREAK or a trigger enters it. The core then runs no code from memory,
    only the single instructions that come through `hart`.
    """

    one_per_core = True
    sees_every_lane = True
    needs = (Halting,)

    def declare(self) -> None:
        self.hart: Any = HartPort(self.xlen).flip().create(path=("hart",))
        fixed = {"xdebugver": _FOLLOWS_THE_SPECIFICATION, "stopcount": 1}
        self.dcsr = Signal(_DCSR, init=fixed | {"prv": Mode.MACHINE})
        self.dpc = Signal(self.xlen)
        self._dcsr_csr = self.csr_view(CSR.DCSR, self.dcsr)
        self._dpc_csr = self.csr_view(CSR.DPC, self.dpc)
        self._quiet = Signal(name="stepping_without_interrupts")
        for mode in self.core.all(TrapMode):
            mode.interrupt_masks.append(self._quiet)

        # These let a simulator share the halted core (coosca/core/probes/debugger.py).
        self.wanted = Signal(name="debug_mode_wanted")
        self.working = Signal(name="debug_mode_working")
        self.also_halt = Flag("also_halt")
        self.held_back = Flag("held_back")
        self.ebreak_taken = Flag("ebreak_taken")
        self.step_unfinished = Flag("step_unfinished")

    def describe(self, hart: Hart) -> Hart:
        return replace(hart, has_debug_mode=True)

    def build(self, m: Module) -> None:
        port, csrs, dcsr = self.core[Halting].port(), self.core[CsrFile], self.dcsr
        self._write_csrs(m)
        m.d.comb += [
            csrs.forbidden.set(csrs.number[4:] == CSR.DCSR >> 4),
            self._quiet.eq(dcsr.step & ~dcsr.stepie),
            self.core[MachineMode].wakes.set(self.hart.halted),  # A debugger's WFI does nothing.
        ]
        self._run_instructions(m, port, self._find_cause(m, port))

    def _write_csrs(self, m: Module) -> None:
        hart, dcsr, new = self.core.hart, self.dcsr, _DCSR(self._dcsr_csr.data)
        modes = [mode for mode in Mode if mode.name[0].lower() in hart.modes]
        with m.If(self._dcsr_csr.written):
            m.d.sync += [dcsr[name].eq(new[name]) for name in ("step", "stepie", "mprven")]
            m.d.sync += dcsr.ebreak.eq(new.ebreak & sum(1 << mode for mode in modes))
            with m.If(new.prv.matches(*modes)):
                m.d.sync += dcsr.prv.eq(new.prv)
        with m.If(self._dpc_csr.written):
            m.d.sync += self.dpc.eq(self._dpc_csr.data & (-2 if "c" in hart.extensions else -4))

    def _find_cause(self, m: Module, port: Any) -> Signal:
        """Halts the core when there is a cause to, and remembers that until it is in debug mode."""
        commit, machine, hart = self.core.commit, self.core[MachineMode], self.hart
        caught, requested, cause = Signal(HaltCause), Signal(), Signal(HaltCause)
        asked = hart.halt | self.also_halt.merged()
        m.d.sync += requested.eq((requested | asked) & ~hart.halted)
        m.d.comb += port.halt.eq(asked | requested | self.dcsr.step)

        trap = commit[TRAP_CAUSE]
        ebreak = commit[TRAPPED] & commit[self.core.decoder.flag([base.EBREAK])]
        ebreak &= (trap.code == Cause.BREAKPOINT) & self.dcsr.ebreak.bit_select(machine.mode, 1)
        triggered = commit.outgoing(ENTERS_DEBUG_MODE)
        # An instruction that is HOSTED already is where a halt landed, and has not been reached.
        with m.If(~commit[HOSTED] & ~trap.interrupt):
            with m.If(triggered | ebreak & ~self.ebreak_taken.merged()):
                m.d.comb += commit.amend(HOSTED, 1)
                with m.If(commit.leaving):
                    m.d.sync += caught.eq(Mux(triggered, HaltCause.TRIGGER, HaltCause.EBREAK))
        with m.If(hart.halted):
            m.d.sync += caught.eq(HaltCause.NONE)

        with m.If(caught != HaltCause.NONE):
            m.d.comb += cause.eq(caught)
        with m.Elif(requested):
            m.d.comb += cause.eq(HaltCause.REQUEST)
        with m.Elif(self.dcsr.step & ~self.step_unfinished.merged()):
            m.d.comb += cause.eq(HaltCause.STEP)
        m.d.comb += self.wanted.eq(hart.halted | (cause != HaltCause.NONE))
        return cause

    def _run_instructions(self, m: Module, port: Any, cause: Signal) -> None:
        hart, machine, dcsr = self.hart, self.core[MachineMode], self.dcsr
        ours = ~self.held_back.merged()
        m.d.sync += port.execute.eq(0)
        m.d.comb += [
            hart.result.eq(port.result),
            port.rs1.eq(Mux(port.jump, self.dpc, Mux(port.use_operands, hart.operand, 0))),
        ]
        with m.FSM(name="debug") as fsm:
            with m.State("running"), m.If(port.halted & self.wanted & ours):
                m.d.sync += [self.dpc.eq(port.pc), dcsr.prv.eq(machine.mode), dcsr.cause.eq(cause)]
                m.next = "halted"
            with m.State("halted"):
                with m.If(hart.execute & ours):
                    m.d.sync += [
                        port.instruction.eq(hart.instruction),
                        port.use_operands.eq(hart.use_operand),
                        port.physical.eq(~self._translates()),
                    ]
                    m.next = "check"
                with m.Elif(hart.resume & ours):
                    with m.If(dcsr.prv != machine.mode):
                        m.d.comb += machine.mode_change.offer(dcsr.prv, Rank.HOST)
                    m.d.sync += [port.instruction.eq(_NOP), port.jump.eq(1), port.execute.eq(1)]
                    m.next = "jump"
            with m.State("check"):
                with m.If(self._can_run(port.instruction)):
                    m.d.sync += port.execute.eq(1)
                    m.next = "execute"
                with m.Else():
                    m.d.comb += [hart.done.eq(1), hart.failed.eq(1)]
                    m.next = "halted"
            with m.State("execute"), m.If(port.done):
                m.d.comb += [hart.done.eq(1), hart.failed.eq(port.failed)]
                m.next = "halted"
            with m.State("jump"), m.If(port.done):
                m.next = "resume"
            with m.State("resume"):
                m.d.comb += [port.resume.eq(1), hart.done.eq(1)]
                m.next = "running"
        with m.If(hart.done):
            m.d.sync += Cat(port.instruction, port.use_operands, port.physical, port.jump).eq(0)
        m.d.comb += [
            hart.halted.eq(~fsm.ongoing("running")),
            self.working.eq(hart.halted & ~fsm.ongoing("halted")),
        ]

    def _translates(self) -> Value:
        """Whether the debugger's loads and stores follow MPRV, where they would be physical."""
        user = self.core.find(UserMode)
        return self.dcsr.mprven & user.modify_privilege if user else Const(0)

    def _can_run(self, word: Value) -> Value:
        """The decoder refuses nothing of a host's, and an instruction from outside has no pc."""
        allowed = (each for each in self.core.instructions if each not in _NEED_A_PC)
        return logic.matches(word, logic.merge((i.mask_at(self.xlen), i.match) for i in allowed))
