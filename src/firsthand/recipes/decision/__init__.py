"""The decision recipe (EgoArgus, appendix B): whether and when an assistant should speak up."""

from typing import TYPE_CHECKING

from firsthand.lazy import lazy_exports

if TYPE_CHECKING:
    from firsthand.recipes.decision.recipe import Decision

__all__ = ["Decision"]
__getattr__ = lazy_exports(__name__, Decision="recipe")
