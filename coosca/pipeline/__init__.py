"""Stages, and the fields that travel through them. Nothing here knows of RISC-V."""

from coosca.pipeline.contributions import Choice, Flag, any_of
from coosca.pipeline.event import Event as Event
from coosca.pipeline.event import snake_case as snake_case
from coosca.pipeline.field import WORD, Field
from coosca.pipeline.lane import AHEAD, Lane
from coosca.pipeline.pipeline import Pipeline
from coosca.pipeline.stage import Stage

__all__ = ["AHEAD", "WORD", "Choice", "Field", "Flag", "Lane", "Pipeline", "Stage", "any_of"]
