"""The probe for open questions: always give the commonest answer to that type of question."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from firsthand.audit.features import question_type
from firsthand.audit.findings import Band
from firsthand.audit.folds import held_out
from firsthand.schemas import Item
from firsthand.schemas.ceiling import matched_classes
from firsthand.schemas.short_answers import short_answer
from firsthand.schemas.text import unpunctuated
from firsthand.stats.choices import Floats, Ints, Mask

_LIKE_FOUR_OPTIONS = 4


def type_of(item: Item) -> str:
    return item.task or question_type(item)


def gist(item: Item) -> str:
    """What a judge would take the answer for: a short answer, or else its words."""
    return short_answer(item, item.answer) or re.sub(r"^(the|an?) ", "", unpunctuated(item.answer))


def open_band(items: Sequence[Item]) -> Band:
    """No guess has a floor. A fair one gets as much as among four options, or two for yes or no.
    In matched sets it gets one of each set's answers."""
    either = sum(gist(item) in ("yes", "no") for item in items) / len(items)
    expected = max(1 / _LIKE_FOUR_OPTIONS, either / 2)
    if sets := matched_classes(items):
        one_each = math.fsum(len(own) / len(set(map(gist, own))) for own in sets)
        expected = max(expected, one_each / sum(map(len, sets)))
    return Band(0.0, expected)


def commonest(items: Sequence[Item], folds: Ints) -> Floats:
    """Each item's credit, by the commonest answers in the other folds."""
    pairs = [(type_of(item), gist(item)) for item in items]

    def learn(train: Mask) -> Floats:
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for index in np.flatnonzero(train):
            counts[pairs[index][0]][pairs[index][1]] += 1
        guesses = {(kind, seen.most_common(1)[0][0]) for kind, seen in counts.items()}
        return np.array([pair in guesses for pair in pairs], dtype=float)

    return held_out(learn, folds)
