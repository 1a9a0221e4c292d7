"""A core's hardware: every brick's module, and the stages between them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from amaranth import Cat, Const, Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from coosca.bus.signature import Bus
from coosca.core.brick import Brick
from coosca.core.debug.mode import DebugMode
from coosca.core.debug.module import DebugModule
from coosca.core.fetch.port import FetchPort
from coosca.core.fields import PC
from coosca.core.halting import Halting, HostPort
from coosca.core.probes.debugger import DebuggerProbe
from coosca.core.probes.host_access import HostAccess
from coosca.core.probes.retirement import TAG, Retirement
from coosca.core.ranks import RANKS_CLASH
from coosca.core.record import PairedPort, RetirementPort
from coosca.pipeline.contributions import Postponed, gathering

if TYPE_CHECKING:
    from coosca.core.core import Core

_SIMULATION_ONLY = ("retire", "paired", "host", "skipped_cycles")


class Pins(wiring.Signature):
    """What bricks see of the world outside the core."""

    def __init__(self, xlen: int) -> None:
        super().__init__(
            {
                "fetch": Out(Bus(xlen)),
                "data": Out(Bus(xlen)),
                "timer_interrupt": In(1),
                "software_interrupt": In(1),
                "external_interrupt": In(1),
                "supervisor_external_interrupt": In(1),
                "time": In(64),
                "sleeping": Out(1),
                "timer_enabled": Out(1),
                "retire": Out(RetirementPort(xlen)),
                "paired": Out(PairedPort(xlen)),
                "host": Out(HostPort(xlen)),
                "skipped_cycles": In(32),
            }
        )


def build_bricks(core: "Core", bricks: Sequence[Brick]) -> Module:
    """Take `bricks` through their phases, and join them with the pipeline's registers."""
    bricks = sorted(bricks, key=lambda brick: brick.name)
    core.assemble(bricks)
    m, modules = Module(), {brick.name: Module() for brick in bricks}
    postponed: Postponed = []

    def each_brick(phase: str, order: Sequence[Brick] = bricks) -> None:
        for brick in order:
            own = modules[brick.name]
            with core.pipeline.building(brick.name, brick.label), gathering(own, postponed):
                getattr(brick, phase)(own)

    for phase in ("build_csrs", "build", "merge"):
        each_brick(phase)
    each_brick("conclude", sorted(bricks, key=lambda brick: brick.concludes_last))
    for own, wire, merge in postponed:
        own.d.comb += wire.eq(merge())
    for name, own in modules.items():
        m.submodules[name] = own
    core.pipeline.connect(m)
    return m


class CoreCircuit(wiring.Component):
    """Has the members of `Pins`. In simulation it also shows each event and stage.

    The first `block_stages` stages carry blocks of memory, and the rest instructions.
    """

    def __init__(self, core: "Core", *, simulation: bool) -> None:
        probes = _probes(core) if simulation else []
        self._module = m = build_bricks(core, [*core.bricks, *probes])
        self.debugger = next((it.seen for it in probes if isinstance(it, DebuggerProbe)), None)
        self.brick_pins = {b.name: b.pins for b in core.all(Brick) if b.pins.signature.members}
        self.fetch_straddles = core[FetchPort].straddles
        self.block_stages = sum(stage.index for stage in core.stages if stage.is_fed)
        # The shipped bricks' ranks are tested once, and need not slow every simulation.
        self._clash: Value = Const(0)
        if simulation and any(brick.place for brick in core.bricks):
            self._clash = core.pipeline.event(RANKS_CLASH)
            m.d.comb += self._clash.eq(core.pipeline.clashing())
        self.event_names = core.pipeline.events

        pins = {
            name: member
            for name, member in core.pins.signature.members.items()
            if simulation or name not in _SIMULATION_ONLY
        }
        watched = self._watched(core) if simulation else {}
        super().__init__(pins | {name: Out(len(value)) for name, value in watched.items()})
        for name in pins:
            setattr(self, name, getattr(core.pins, name))
        m.d.comb += [getattr(self, name).eq(value) for name, value in watched.items()]
        self.joined_reset: Value | None = None
        """With a debug module, the reset of the devices, which the debugger can raise too."""
        if debug_module := core.find(DebugModule):
            self._module = debug_module.enclose(self, m)

    def elaborate(self, platform: Any) -> Module:
        return self._module

    def _watched(self, core: "Core") -> dict[str, Value]:
        lanes = [*core.stages, *(lane for stage in core.stages for lane in stage.lanes[1:])]
        return {
            "ranks_clash": self._clash,
            "events": Cat(event.happens for event in self.event_names),
            "stage_valid": Cat(lane.valid for lane in lanes),
            "stage_leaving": Cat(lane.leaving for lane in lanes),
            "stage_flushed": Cat(lane.flushed for lane in lanes),
            "stage_pc": Cat(lane[PC][:32] for lane in lanes),
            "stage_tag": Cat(lane[TAG] for lane in lanes),
        }


def _probes(core: "Core") -> list[Brick]:
    halting, retirement = core.find(Halting) or Halting(), Retirement()
    shared = DebuggerProbe(retirement) if core.find(DebugMode) else None
    probes = [HostAccess(shared or halting, retirement), retirement, *([shared] if shared else [])]
    return probes if halting in core.bricks else [*probes, halting]
