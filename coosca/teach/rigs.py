"""What a lab's rigs.py is written with. A rig puts a student's brick between plain pins."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module
from amaranth.lib import wiring

from coosca.core import Brick, MemoryAccess, Unit, UnitBench
from coosca.core.circuit import build_bricks
from coosca.core.core import PartialCore
from coosca.errors import DesignError
from coosca.isa import RType
from coosca.pipeline import Stage
from coosca.system import SoC
from coosca.teach.elaborating import student
from coosca.teach.modules import student_module

__all__ = ["Rig", "custom_unit", "student", "student_module"]


class Rig(wiring.Component):
    """`Rig(address=In(32), hit=Out(1))` has those pins, and an empty module `m` to fill."""

    def __init__(self, **pins: wiring.Member) -> None:
        super().__init__(pins)
        self.m = Module()

    def add_pipeline(
        self,
        xlen: int,
        stages: Sequence[Stage],
        bricks: Sequence[Brick],
        commit: type[Stage] = MemoryAccess,
    ) -> None:
        """Builds part of a core. One of `bricks` must feed it from the pins."""
        core = PartialCore(xlen=xlen, stages=stages, bricks=bricks, commit=commit)
        self.m.submodules.core = build_bricks(core, core.bricks)

    def add_pipeline_of(self, design: SoC, bricks: Sequence[Brick]) -> None:
        """The same, with the width and the stages of the core that the brick is meant for."""
        core = design.core.of_bricks("This lab")
        self.add_pipeline(core.xlen, core.stages, bricks, type(core.commit))

    def elaborate(self, platform: Any) -> Module:
        return self.m


def custom_unit(unit: Unit) -> UnitBench:
    """A bench that also tells the unit's instructions, so that programs can use them."""
    bench = UnitBench(unit)
    if others := [each.name for each in unit.instructions if not isinstance(each, RType)]:
        raise DesignError(f"{others[0]} is not an RType, and this lab takes only those.")
    bench.facts = {each.name: each.match for each in unit.instructions}  # type: ignore[attr-defined]
    return bench
