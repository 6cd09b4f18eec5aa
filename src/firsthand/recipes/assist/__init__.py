"""The assist recipe: episodes that guide a user over many turns (OmniAssistBench, section 2)."""

from typing import TYPE_CHECKING

from firsthand.lazy import lazy_exports

if TYPE_CHECKING:
    from firsthand.recipes.assist.edited_plans import EditedPlans
    from firsthand.recipes.assist.further_references import FurtherReferences
    from firsthand.recipes.assist.plot_ideas import brainstorm
    from firsthand.recipes.assist.recipe import Assist
    from firsthand.recipes.assist.steps import Plot

__all__ = ["Assist", "EditedPlans", "FurtherReferences", "Plot", "brainstorm"]
__getattr__ = lazy_exports(
    __name__,
    EditedPlans="edited_plans",
    FurtherReferences="further_references",
    brainstorm="plot_ideas",
    Assist="recipe",
    Plot="steps",
)
