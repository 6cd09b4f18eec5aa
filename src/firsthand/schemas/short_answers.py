"""Open answers that are one of a few: a count, a side, or yes or no."""

import re

from firsthand.schemas.item import Item
from firsthand.text.words import unpunctuated, words

_NAMES = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_NUMBERS = {name: name for name in _NAMES} | {str(n): name for n, name in enumerate(_NAMES)}
_NUMBERS |= {"none": "zero", "once": "one", "single": "one", "twice": "two", "thrice": "three"}
_SIDES = {"left": "left", "right": "right"} | dict.fromkeys(
    ("middle", "centre", "center"), "middle"
)
_ASKS_A_NUMBER = re.compile(r"\bhow (many|often)\b|\bnumber of\b", re.IGNORECASE)
_ASKS_A_SIDE = re.compile(r"\b(which|what) (side|direction|hand)\b|\bleft or\b", re.IGNORECASE)
_AROUND_A_SIDE = frozenset(words("from on to the my side"))


def short_answer(item: Item, text: str) -> str | None:
    """The count, side, yes or no that `text` gives as an answer to the item, if it gives one.

    "Twice, loudly." is "two", "From the left." is "left", and "No, it's shut" is "no".
    """
    said = words(text)
    counts = [_NUMBERS.get(word, word) for word in said if word in _NUMBERS or word.isdigit()]
    if counts and (
        len(said) == 1 or item.task == "counting" or _ASKS_A_NUMBER.search(item.question)
    ):
        return counts[0]
    if said[:1] in (["yes"], ["no"]):
        return said[0]
    sides = {_SIDES[word] for word in said if word in _SIDES}
    bare = all(word in _SIDES or word in _AROUND_A_SIDE for word in said)
    if len(sides) == 1 and (bare or _ASKS_A_SIDE.search(item.question)):
        return sides.pop()
    return None


def answer_gist(item: Item, text: str) -> str:
    """What a judge would take `text` for: a short answer, or else its words without an article."""
    return short_answer(item, text) or re.sub(r"^(the|an?) ", "", unpunctuated(text))
