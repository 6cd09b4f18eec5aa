"""The questions recipe: matched sets of questions from narration or captions."""

from firsthand.recipes.questions.recipe import Questions

__all__ = ["Questions"]
