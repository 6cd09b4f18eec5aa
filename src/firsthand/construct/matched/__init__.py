"""Matched sets from timed narration or captions: the same words over clips with other answers."""

from firsthand.construct.matched.questions import Questions

__all__ = ["Questions"]
