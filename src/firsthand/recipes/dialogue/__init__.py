"""The dialogue recipe (EgoArgus): five relations between what is said and what is seen."""

from typing import TYPE_CHECKING

from firsthand.lazy import lazy_exports

if TYPE_CHECKING:
    from firsthand.recipes.dialogue.recipe import Dialogue

__all__ = ["Dialogue"]
__getattr__ = lazy_exports(__name__, Dialogue="recipe")
