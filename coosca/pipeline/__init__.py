"""Stages, and the fields that travel through them. Nothing here knows of RISC-V."""

from coosca.pipeline.contributions import Choice, Flag, any_of
from coosca.pipeline.event import Event, snake_case
from coosca.pipeline.field import WORD, Field
from coosca.pipeline.pipeline import Pipeline
from coosca.pipeline.stage import Stage

__all__ = ["WORD", "Choice", "Event", "Field", "Flag", "Pipeline", "Stage", "any_of", "snake_case"]
