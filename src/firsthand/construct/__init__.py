"""Recipes that draft items with models, and the steps that they share."""

from firsthand.construct.preview import Preview, preview
from firsthand.construct.recipes import RECIPES
from firsthand.construct.runner import Constructed, construct

__all__ = ["RECIPES", "Constructed", "Preview", "construct", "preview"]
