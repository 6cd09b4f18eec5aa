"""Matched sets from timed narration or captions: the same words over clips with other answers."""
