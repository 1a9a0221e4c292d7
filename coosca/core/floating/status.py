"""The floating-point CSRs, and the field FS of mstatus."""

from amaranth import Cat, Module, Mux, Signal, Value

from coosca.core.csr import Csr
from coosca.core.decode.scoreboard import Scoreboard
from coosca.core.fields import HOSTED, INSTRUCTION, TRAPPED
from coosca.core.floating.fields import FLOAT_FLAGS, ROUNDING
from coosca.core.floating.unit import FloatBrick, FloatUnit
from coosca.core.privileged.csr_file import CsrFile
from coosca.core.privileged.supervisor import SupervisorMode
from coosca.errors import DesignError
from coosca.isa import CSR, base
from coosca.isa.floating import Rounding, has_rounding_mode, uses_floats
from coosca.pipeline import Field, Lane, any_of

_OFF, _DIRTY = 0, 3
_NAMES_FLAGS = Field("names_fflags", 1)


class FloatStatus(FloatBrick):
    """Keeps the rounding mode `frm`, the accrued `fflags`, and `mstatus.FS`.

    While FS is off, every instruction that names a floating-point register is illegal, and that
    includes custom ones. One that changes the registers or the flags makes FS dirty.
    """

    one_per_core = True
    needs = (CsrFile,)

    def declare(self) -> None:
        if self.widest.width > self.xlen:
            raise DesignError(
                "The D extension needs a core of 64 bits, as an access to memory is no wider than "
                "an integer register. Write floating_point(double=False) for F alone, or xlen=64."
            )
        self.flags, self.mode = Signal(5, name="fflags"), Signal(3, name="frm")
        self.state = Signal(2, name="fs")
        status = [CSR.MSTATUS, *([CSR.SSTATUS] if self.core.find(SupervisorMode) else [])]
        self._state_csr = self.csr_view(status, self.state, "fs", at=13)
        self.csr_view(status, self.state == _DIRTY, "sd", at=self.xlen - 1)
        self._own: list[Csr] = [
            self.csr_view(CSR.FFLAGS, self.flags),
            self.csr_view(CSR.FRM, self.mode),
            self.csr_view(CSR.FCSR, Cat(self.flags, self.mode)),
        ]

    def build(self, m: Module) -> None:
        self._admit(m, self.core.decoder.stage)
        csrs = self.core[CsrFile]
        ours = csrs.number.matches(CSR.FFLAGS, CSR.FRM, CSR.FCSR)
        m.d.comb += csrs.forbidden.set(ours & (self.state == _OFF))
        self._accrue(m)
        self._await_late_flags(m)
        for csr in (*self._own, self._state_csr):
            with m.If(csr.written):
                m.d.sync += csr.value.eq(csr.data)
        with m.If(any_of(csr.written for csr in self._own) & ~self.core.commit[HOSTED]):
            m.d.sync += self.state.eq(_DIRTY)

    def _admit(self, m: Module, lane: Lane) -> None:
        """What follows a CSR's write is fetched again, so frm and FS can be read this early."""
        word, instructions = lane.outgoing(INSTRUCTION), self.core.instructions
        mode = Mux(word[12:15] == Rounding.DYN, self.mode, word[12:15])
        rounds = lane[self.core.decoder.flag(filter(has_rounding_mode, instructions))]
        with m.If(self._uses_floats(lane) & (self.state == _OFF) | rounds & (mode > Rounding.RMM)):
            self.refuse(m, lane)
        m.d.comb += lane.provide(ROUNDING, mode)
        m.d.comb += lane.provide(_NAMES_FLAGS, word[20:].matches(CSR.FFLAGS, CSR.FCSR))

    def _accrue(self, m: Module) -> None:
        """Flags are only ever ORed in, so it does not matter that some come late."""
        raised = [Mux(lane.leaving, lane.outgoing(FLOAT_FLAGS), 0) for lane in self._late_lanes]
        written = self.core.registers.destinations(self.bank)
        commit = self.core.commit
        commits, flags = commit.leaving & ~commit.outgoing(TRAPPED), commit.outgoing(FLOAT_FLAGS)
        raised.append(Mux(commits, flags, 0))
        changes = any_of(commit[each.writes] for each in written) | flags.as_value().any()
        with m.If(commits & changes & ~commit[HOSTED]):
            m.d.sync += self.state.eq(_DIRTY)
        m.d.sync += self.flags.eq(self.flags | any_of(raised))

    def _await_late_flags(self, m: Module) -> None:
        """A CSR instruction that names the flags waits until all older instructions are done."""
        commit = self.core.commit
        beyond = self.core.stages[commit.index + 1 :]
        unfinished = any_of(lane.valid for lane in self._late_lanes)
        unfinished |= any_of(lane.valid & self._uses_floats(lane) for lane in beyond)
        # A slow CsrFile gives the value that it read in the cycle before.
        was_unfinished = Signal()
        m.d.sync += was_unfinished.eq(unfinished)
        waits = unfinished | was_unfinished & self.core[CsrFile].slow
        with m.If(self.holds(commit, *base.CSR_ACCESSES) & commit[_NAMES_FLAGS] & waits):
            m.d.comb += commit.stall("float flags")

    def _uses_floats(self, lane: Lane) -> Value:
        return lane[self.core.decoder.flag(filter(uses_floats, self.core.instructions))]

    @property
    def _late_lanes(self) -> list[Lane]:
        late = [unit for unit in self.core.all(FloatUnit) if Scoreboard in unit.needs]
        return [self.core[Scoreboard].lane(unit) for unit in late]
