"""Guessing where the program goes before the branch unit knows.

A predictor redirects the fetch and sets `PREDICTED_TAKEN` and `PREDICTED_TARGET`. The branch unit
checks those, so a wrong guess costs only time.
"""

from amaranth import Module, Signal, Value

from coosca.core.brick import Brick
from coosca.core.fields import IMMEDIATE, PC, PREDICTED_TAKEN, PREDICTED_TARGET
from coosca.core.ranks import Rank
from coosca.isa import base
from coosca.pipeline import Field, Stage


def as_it_redirects(m: Module, stage: Stage, field: Field) -> Value:
    """A hint that an instruction brought from the fetch, early enough to steer the next fetch.

    Where two lanes are filled, the fields wait for the pairing. But there the aligner holds an
    instruction for a cycle before it redirects, so the value of a cycle ago serves.
    """
    if stage.width <= stage.pipeline.stages[stage.index - 1].width:
        return stage[field]
    held = Signal.like(stage[field], name=f"held_{field.name}")
    m.d.sync += held.eq(stage[field])
    return held


class Predictor(Brick):
    """The base of the bricks that guess. A member's `build` calls `predict`."""

    one_per_core = True

    def predict(self, m: Module, stage: Stage, taken: Value, target: Value) -> None:
        """If `taken`, go on at `target` after what is in `stage`."""
        m.d.comb += stage.amend(PREDICTED_TARGET, target[: self.xlen])
        with m.If(taken):
            m.d.comb += stage.amend(PREDICTED_TAKEN, 1)
            m.d.comb += stage.redirect(target, "predicted taken", rank=Rank.PREDICTED)


class TargetPredictor(Predictor):
    """A predictor in the fetch stage, which a `DirectionPredictor` and a `ReturnStack` help."""


class NoPredictor(Predictor):
    """Always goes straight on, as a core without a predictor does."""

    sees_every_lane = True


class StaticPredictor(Predictor):
    """Takes JAL and backward branches, which mostly close loops, as soon as they are decoded."""

    sees_every_lane = True

    def build(self, m: Module) -> None:
        decoder = self.core.decoder
        stage = decoder.stage
        backward = stage[decoder.flag(base.BRANCHES)] & (stage[IMMEDIATE] < 0)
        taken = stage[decoder.flag([base.JAL])] | backward
        self.predict(m, stage, taken, stage[PC] + stage[IMMEDIATE])
