"""Hardware breakpoints and watchpoints (debug specification 0.13.2, chapter 5)."""

from dataclasses import replace

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data

from coosca.core.brick import Brick
from coosca.core.debug.dmi import layout
from coosca.core.debug.mode import ENTERS_DEBUG_MODE, DebugMode
from coosca.core.fields import ACCESS, ADDRESS, HOSTED, PC, TRAP_CAUSE, TRAPPED
from coosca.core.privileged.machine import MachineMode
from coosca.core.ranks import TrapRank
from coosca.core.stages import Execute
from coosca.errors import DesignError
from coosca.isa import CSR, Cause, Hart, Mode
from coosca.pipeline import Field, Stage, any_of

MOST_TRIGGERS = 16
_ADDRESS_MATCH = 2  # the type of trigger whose tdata1 is mcontrol
_MATCHED = Field("trigger_matched", data.StructLayout({"fetch": 1, "access": 1}), optional=True)


def _mcontrol(xlen: int) -> data.FlexibleLayout:
    """`modes` has a bit for each mode's number, and `halts` is the lowest bit of `action`."""
    low = {"load": (0, 1), "store": (1, 1), "execute": (2, 1), "modes": (3, 4), "halts": (12, 1)}
    return layout(xlen, **low, action=(12, 4), dmode=(xlen - 5, 1), type=(xlen - 4, 4))


class _Trigger:
    def __init__(self, number: int, xlen: int) -> None:
        self.control = Signal(_mcontrol(xlen), name=f"mcontrol_{number}")
        self.address = Signal(xlen, name=f"trigger_address_{number}")


class Triggers(Brick):
    """`count` triggers, each of which stops the fetch, load or store of one virtual address.

    The instruction is stopped before it has done anything. It takes a breakpoint exception, or
    with `DebugMode` it may halt the core instead.
    """

    one_per_core = True
    sees_every_lane = True
    needs = (MachineMode,)

    def __init__(self, *, count: int = 4) -> None:
        if not isinstance(count, int) or not 1 <= count <= MOST_TRIGGERS:
            raise DesignError(
                f"Triggers cannot have count={count!r}; it must be 1 to {MOST_TRIGGERS}."
            )
        self.count_of_triggers = count

    def declare(self) -> None:
        self._triggers = [_Trigger(n, self.xlen) for n in range(self.count_of_triggers)]
        self._selected = Signal(range(len(self._triggers)), name="tselect")
        self._shown = Signal(_mcontrol(self.xlen), name="tdata1")
        addresses = Array(trigger.address for trigger in self._triggers)
        self._tselect = self.csr_view(CSR.TSELECT, Cat(self._selected, Const(0, 64))[: self.xlen])
        self._tdata1 = self.csr_view(CSR.TDATA1, self._shown)
        self._tdata2 = self.csr_view(CSR.TDATA2, addresses[self._selected])
        self.csr_view(CSR.TDATA3, Const(0, 0))
        self.csr_view(CSR.TINFO, Const(1 << _ADDRESS_MATCH))
        self._trapping, self._tval = Signal(name="trigger_trapping"), Signal(self.xlen)
        self.core[MachineMode].other_trap_values.append((self._trapping, self._tval))

    def describe(self, hart: Hart) -> Hart:
        return replace(hart, triggers=self.count_of_triggers)

    def build(self, m: Module) -> None:
        self._write_registers(m)
        self._match_fetches(m)
        self._match_accesses(m)
        commit = self.core.commit
        matched, interrupted = commit.outgoing(_MATCHED), commit[TRAP_CAUSE].interrupt
        m.d.comb += [
            self._trapping.eq((matched.fetch | matched.access) & ~interrupted),
            self._tval.eq(Mux(matched.fetch, commit[PC], commit[ADDRESS])),
        ]

    def _write_registers(self, m: Module) -> None:
        with m.If(self._tselect.written & (self._tselect.data < len(self._triggers))):
            m.d.sync += self._selected.eq(self._tselect.data)
        m.d.comb += [
            self._shown.eq(Array(Value.cast(t.control) for t in self._triggers)[self._selected]),
            self._shown.type.eq(_ADDRESS_MATCH),
        ]

        # A trigger with `dmode` is the debugger's. The program can neither set nor change one.
        by_debugger = self.core.commit[HOSTED] if self.core.find(DebugMode) else Const(0)
        new = _mcontrol(self.xlen)(self._tdata1.data)
        modes = sum(1 << mode for mode in Mode if mode.name[0].lower() in self.core.hart.modes)
        for number, trigger in enumerate(self._triggers):
            control = trigger.control
            with m.If((self._selected == number) & (by_debugger | ~control.dmode)):
                with m.If(self._tdata2.written):
                    m.d.sync += trigger.address.eq(self._tdata2.data)
                with m.If(self._tdata1.written):
                    m.d.sync += [control[kind].eq(new[kind]) for kind in ("load", "store")]
                    m.d.sync += [
                        control.execute.eq(new.execute),
                        control.modes.eq(new.modes & modes),
                        control.dmode.eq(new.dmode & by_debugger),
                        control.halts.eq(new.dmode & by_debugger & (new.action == 1)),
                    ]

    def _match_fetches(self, m: Module) -> None:
        stage = self.core.decoder.stage
        matches = [t.control.execute & (t.address == stage[PC]) for t in self._triggers]
        # Only the first lane can trap. Every load and store is there already, but any instruction
        # may be the one whose fetch is watched.
        watching = any_of(t.control.execute & t.control.modes.any() for t in self._triggers)
        m.d.comb += self.core.pipeline.one_at_a_time.set(watching)
        with m.If(~self.core[MachineMode].halted):
            self._fire(m, stage, matches, {"fetch": 1}, TrapRank.TRIGGER)

    def _match_accesses(self, m: Module) -> None:
        """In Execute, so that nothing has yet gone to the bus or the page walker."""
        stage = self.core.stage(Execute)
        access, address = stage[ACCESS], stage[ADDRESS]
        # Any byte of an access counts. A misaligned one is never made, so only its first does.
        within = Cat(access.size > bit for bit in range(3))
        compared = Signal(self.xlen)
        m.d.comb += compared.eq(-1)
        with m.If(~(address & within).any()):
            m.d.comb += compared[:3].eq(~within)
        matches = [
            (t.control.load & access.read | t.control.store & access.write)
            & ~((t.address ^ address) & compared).any()
            for t in self._triggers
        ]
        with m.If(~stage[HOSTED] & ~access.cache_block):
            self._fire(m, stage, matches, {"access": 1}, TrapRank.OTHER)

    def _fire(
        self, m: Module, stage: Stage, matches: list[Value], what: dict[str, int], rank: int
    ) -> None:
        mode, fired = self.core[MachineMode].mode, Signal(len(matches))
        controls = [trigger.control for trigger in self._triggers]
        m.d.comb += fired.eq(Cat(matches) & Cat(c.modes.bit_select(mode, 1) for c in controls))
        with m.If(fired.any() & ~stage[TRAPPED]):
            self.trap(m, stage, Cause.BREAKPOINT, rank=rank)
            m.d.comb += stage.amend(_MATCHED, _MATCHED.shape(self.xlen).const(what))
            with m.If(any_of(c.halts & hit for c, hit in zip(controls, fired, strict=True))):
                m.d.comb += stage.amend(ENTERS_DEBUG_MODE, 1)
