"""Baselines that decide whether to speak with no model and no video."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from firsthand.schemas import SPEAK, Item, digest, video_of
from firsthand.text.words import words

DIALOGUE_ONLY = "dialogue-only"
_FOLDS = 5


def baseline_calls(count: int, guesses: Sequence[bool] | None) -> dict[str, Sequence[bool]]:
    """Whether each baseline speaks on each of `count` items. `guesses` are `dialogue_only`'s."""
    calls: dict[str, Sequence[bool]] = {
        "always-speak": [True] * count,
        "always-quiet": [False] * count,
    }
    return calls | ({DIALOGUE_ONLY: guesses} if guesses else {})


def dialogue_only(items: Sequence[Item], seed: int = 0) -> list[bool] | None:
    """Whether naive Bayes on a dialogue's words and word pairs would speak, having learned from
    other videos only. The two answers weigh the same, however rare one is. It needs two videos."""
    videos = list(map(video_of, items))
    order = sorted(set(videos), key=lambda video: digest(seed, "baseline", video))
    if len(order) < 2:
        return None
    fold = {video: place % _FOLDS for place, video in enumerate(order)}
    bags = list(map(_terms, items))
    counts = defaultdict[tuple[int, bool], Counter[str]](Counter)
    for item, video, bag in zip(items, videos, bags, strict=True):
        counts[fold[video], item.answer == SPEAK].update(bag)

    def weights(held_out: int) -> dict[str, float]:
        others = [number for number in range(_FOLDS) if number != held_out]
        speak, quiet = (sum((counts[n, side] for n in others), Counter()) for side in (True, False))
        if not (speak and quiet):
            return dict.fromkeys(quiet, -1.0)
        # Each side is smoothed toward both, so a rare answer gets no pull from its small counts.
        ours, theirs = speak.total(), quiet.total()
        shares = {term: (speak[term] / ours, quiet[term] / theirs) for term in speak | quiet}
        floor = 1 / min(ours, theirs)
        return {term: math.log((a + floor) / (b + floor)) for term, (a, b) in shares.items()}

    learned = [weights(number) for number in range(_FOLDS)]
    return [
        math.fsum(learned[fold[video]].get(term, 0.0) for term in bag) >= 0
        for video, bag in zip(videos, bags, strict=True)
    ]


def _terms(item: Item) -> set[str]:
    """The number of lines is a term too, so that no bag is empty."""
    lines = [words(turn.text) for turn in item.dialogue]
    pairs = (" ".join(pair) for line in lines for pair in pairwise(line))
    return {f"#{len(lines)}", *pairs, *(word for line in lines for word in line)}
