"""The assist recipe: episodes that guide a user over many turns (OmniAssistBench, section 2)."""

from firsthand.recipes.assist.loading import EditedPlans
from firsthand.recipes.assist.plots import Plot, brainstorm
from firsthand.recipes.assist.references import FurtherReferences
from firsthand.recipes.assist.work import Assist

__all__ = ["Assist", "EditedPlans", "FurtherReferences", "Plot", "brainstorm"]
