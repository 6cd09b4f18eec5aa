"""The language in which the audit reads items. A file of items does not say, so its words do."""

from collections import Counter
from collections.abc import Sequence

from firsthand.schemas import Item
from firsthand.text.languages import ENGLISH, Language, language_told_by

_READ = 300  # characters of an item
_ENOUGH = 0.25


def language_of(items: Sequence[Item]) -> Language:
    """English, unless a quarter of the items are plainly not. Then the commonest of theirs."""
    others = Counter(language for item in items if (language := _told_by(item)) is not ENGLISH)
    if not others or others.total() < _ENOUGH * len(items):
        return ENGLISH
    return min(others, key=lambda language: (-others[language], language))


def _told_by(item: Item) -> Language:
    # A decision's question is the same in every item, so what is said tells more.
    texts = [turn.text for turn in item.dialogue[:3]]
    texts = texts or [item.question, *(turn.question for turn in item.turns[:1])]
    return language_told_by(" ".join(texts)[:_READ])
