"""What the floating-point bricks share: their choice of formats, and the way to raise flags."""

from typing import Any

from amaranth import Module, Value

from coosca.core.brick import Brick
from coosca.core.decode.scoreboard import Scoreboard
from coosca.core.floating.fields import FLOAT_FLAGS, FLOATS, SINGLE_FLOATS
from coosca.core.floating.formats import DOUBLE, SINGLE, Precision
from coosca.core.unit import Unit
from coosca.isa import floating
from coosca.pipeline import Stage


class FloatBrick(Brick):
    """The base of the floating-point bricks. With `double=False`, one has F without D."""

    sees_every_lane = True

    def __init__(self, *, double: bool = True) -> None:
        self.formats = [SINGLE, DOUBLE] if double else [SINGLE]
        self.widest = self.formats[-1]
        self.bank = FLOATS if double else SINGLE_FLOATS
        self.instructions = [i for i in self.instructions if double or i not in floating.DOUBLE]


class FloatUnit(FloatBrick, Unit):
    """The base of the units that compute with floating-point numbers."""

    @property
    def precision(self) -> Precision:
        """That of the instruction in `self.stage`."""
        return Precision(self.formats, self.is_(*floating.DOUBLE))

    def go_to(self, m: Module, kind: type[Stage], *values: Any) -> list[Any]:
        """As `next_stage`, to a stage by its name. In a short pipeline, that may be this one."""
        stage = self.core.stage(kind, self)
        return list(values) if stage is self.stage.stage else self._go_on(m, stage, values)

    def raise_flags(self, m: Module, flags: Value) -> None:
        """Give the instruction its exceptions: by the commit stage, or with its late result."""
        if Scoreboard in self.needs:
            m.d.comb += self.core[Scoreboard].lane(self).amend(FLOAT_FLAGS, flags)
        else:
            with m.If(self._chosen):
                m.d.comb += self.stage.amend(FLOAT_FLAGS, flags)
