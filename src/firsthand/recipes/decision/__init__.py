"""The decision recipe (EgoArgus, appendix B): whether and when an assistant should speak up."""

from firsthand.recipes.decision.recipe import Decision

__all__ = ["Decision"]
