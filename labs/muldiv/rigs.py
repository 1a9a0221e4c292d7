from amaranth import Module
from amaranth.lib.wiring import In
from standard import design as standard

from coosca.core import MemoryAccess, Unit, UnitBench
from coosca.system import SoC
from coosca.teach.lab_bricks import lab_brick
from coosca.teach.rigs import Rig


def disturbed(kind: type[Unit]) -> Rig:
    """A `UnitBench` with two more pins. The instruction in MemoryAccess waits while `hold` is high,
    as in a cache miss, and with `flush` it drops those behind it, as a branch does."""

    def build(self: Unit, m: Module) -> None:
        kind.build(self, m)
        stage = self.core.stage(MemoryAccess)
        with m.If(pins.hold):
            m.d.comb += stage.stall("held")
        with m.If(pins.flush):
            m.d.comb += stage.redirect(0, "flushed")

    pins = Rig(hold=In(1), flush=In(1))
    bench = UnitBench(type(kind.__name__, (kind,), {"build": build})())
    rig = Rig(**pins.signature.members, **bench.signature.members)
    rig.m.submodules.bench = bench
    for part in (pins, bench):
        for name in part.signature.members:
            setattr(rig, name, getattr(part, name))
    return rig


def multiplier() -> Rig:
    return disturbed(lab_brick("multiplier"))


def divider() -> Rig:
    return disturbed(lab_brick("divider"))


def core() -> SoC:
    units = lab_brick("multiplier")(), lab_brick("divider")()
    # Paging and protection are far from this lab's bricks, and double the time to build the core.
    soc = standard(supervisor=False, sv39=False, pmp_entries=0)
    return soc.with_bricks(*units)
