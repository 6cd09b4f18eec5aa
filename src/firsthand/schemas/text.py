"""See `firsthand.text.words`."""

from firsthand.text.words import (
    STOP_WORDS,
    asserts,
    mentions,
    overlap,
    plain,
    stems,
    unpunctuated,
    within,
    words,
)

__all__ = [
    "STOP_WORDS",
    "asserts",
    "mentions",
    "overlap",
    "plain",
    "stems",
    "unpunctuated",
    "within",
    "words",
]
