"""The questions recipe: matched sets of questions from narration or captions."""

from typing import TYPE_CHECKING

from firsthand.lazy import lazy_exports

if TYPE_CHECKING:
    from firsthand.recipes.questions.recipe import Questions

__all__ = ["Questions"]
__getattr__ = lazy_exports(__name__, Questions="recipe")
