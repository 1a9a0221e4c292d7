"""One step of a pipeline, and the one handshake that joins all steps.

1. A lane is `valid` while it holds an instruction. A stage's lanes fill from the first up.
2. A stage is `moving` when no brick stalls it and the next stage is `ready`. A stage is ready when
   it is empty or moving, so bubbles are squeezed out.
3. A redirect takes effect as its instruction moves on, and a `sure` one also before. Every younger
   instruction is then `flushed`, and when several redirect at once, the oldest wins.
4. An instruction is `leaving` when it is valid, moving and not flushed. That happens once at most.
"""

from typing import TYPE_CHECKING

from amaranth import Const, Module

from coosca.pipeline.contributions import any_of
from coosca.pipeline.event import snake_case
from coosca.pipeline.lane import Lane

if TYPE_CHECKING:
    from coosca.pipeline.pipeline import Pipeline


class Stage(Lane):
    """A stage is its first lane, and the handshake that all its `lanes` share.

    A new kind of stage is an empty subclass.
    """

    lanes: list[Lane]
    """Its lanes, the oldest instruction's first."""
    in_row = True
    """False for a place beside the row of stages."""
    width = 1

    def __init__(self, *, lanes: int = 1) -> None:
        self.width = lanes

    @property
    def name(self) -> str:
        return snake_case(type(self).__name__)

    def join(self, pipeline: "Pipeline", index: int) -> None:
        """Start afresh as a stage of `pipeline`."""
        self._pipeline, self._index = pipeline, index
        self._place(self, 0)
        self.lanes = [self, *(Lane(self, number) for number in range(1, self.width))]
        self.stalled = self._signal("stalled")
        self._moving = self._signal("moving")
        self._ready = self._signal("ready")

    def connect(self, after: "Stage | None") -> Module:
        """This stage's hardware. Later stages connect first, as they add to what it carries."""
        m = Module()
        way_clear = after.ready if after and not after.is_fed else Const(1)
        others = (lane.valid & any_of(lane._stalls) for lane in self.lanes[1:])
        m.d.comb += [
            self.stalled.eq(any_of([*self._stalls, *others])),
            self.moving.eq(~self.stalled & way_clear),
            self.ready.eq(~self.valid | self.moving),
        ]
        for lane in self.lanes:
            lane._connect_control(m)
            lane._connect_amendments(m)
            lane._connect_registers(m)
        return m

    def __repr__(self) -> str:
        return type(self).__name__


class Siding(Stage):
    """A lane beside the row, for an instruction that has left the last stage with work to do.

    Its brick feeds it, provides its fields, and stalls it. It is older than the whole row.
    """

    in_row = False

    def __init__(self, name: str) -> None:
        self._name = name

    @property
    def name(self) -> str:
        return self._name

    @property
    def before(self) -> None:
        return None

    def __repr__(self) -> str:
        return self._name
