"""Scores over matched sets, which tell a model that looks from one that answers the words."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from firsthand.evaluate.kinds.base import Marks, mean
from firsthand.evaluate.marks import Mark
from firsthand.evaluate.runs import NO_SETS
from firsthand.schemas import Estimate, Item
from firsthand.schemas.short_answers import short_answer
from firsthand.schemas.text import unpunctuated

WITHHELD = Estimate(reason="the answers are withheld")


def set_scores(items: Sequence[Item], marks: Marks, *, withheld: bool) -> dict[str, Any]:
    """A run's `sets`, `set_accuracy` and `same_reply`. A set counts if two of its items were asked.
    The last needs no answers, so it is given where they are withheld too."""
    by_id, siblings = {item.id: item for item in items}, defaultdict(list)
    for mark in (mark for mark in marks if mark.set):
        siblings[mark.set].append(mark)
    sets = [own for own in siblings.values() if len(own) > 1]
    right = [(all(mark.right for mark in own), own[0].video) for own in sets]
    replies = [{_reply(by_id[mark.id], mark) for mark in own} for own in sets]
    same = [
        (len(said) == 1 and None not in said, own[0].video)
        for said, own in zip(replies, sets, strict=True)
    ]
    return {
        "sets": len(sets),
        "set_accuracy": WITHHELD if withheld else mean(right, NO_SETS),
        "same_reply": mean(same, NO_SETS),
    }


def _reply(item: Item, mark: Mark) -> str | None:
    """What was answered, however it was worded."""
    if mark.outcome != "parsed" or not mark.turns:
        return mark.picked
    return short_answer(item, mark.turns[0].reply) or unpunctuated(mark.turns[0].reply)
