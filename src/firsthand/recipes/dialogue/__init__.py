"""The dialogue recipe (EgoArgus): five relations between what is said and what is seen."""

from firsthand.recipes.dialogue.recipe import Dialogue

__all__ = ["Dialogue"]
