"""The blind ceiling: the most that any reader can expect to score without part of the evidence.

Items that look the same to the reader get the same guess, and the best guess is their commonest
answer. So the ceiling follows from the items' text, and from no column that could be mislabelled.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter

from firsthand.schemas.item import Item, video_of
from firsthand.schemas.kind_rules import Evidence, rules_of

Shown = Callable[[Item], Hashable]
"""Gives all that one kind of reader is shown of an item."""
_LINE, _TEXT = attrgetter("speaker", "text", "time"), attrgetter("text")


def without_video(item: Item) -> Hashable:
    return tuple(map(_LINE, item.dialogue)), item.question, tuple(map(_TEXT, item.options))


def footage_key(item: Item) -> Hashable:
    """Equal for items that show the same footage, under whatever name."""
    return video_of(item), item.clip.start, item.clip.end, item.clip.edit


def without_dialogue(item: Item) -> Hashable:
    return footage_key(item), item.question, tuple(map(_TEXT, item.options))


_READER_WITHOUT: dict[Evidence, Shown] = {"video": without_video, "dialogue": without_dialogue}


def blind_readers(item: Item) -> tuple[Shown, ...]:
    """The readers who should be unable to answer it. With none, it has no ceiling."""
    return tuple(_READER_WITHOUT[part] for part in rules_of(item.kind).evidence_needed(item))


def right_guesses(item: Item) -> frozenset[int | str]:
    """The replies that would be right. There are none to list for an answer in free words."""
    return rules_of(item.kind).right_guesses(item)


def look_alikes(items: Iterable[Item], shown: Shown) -> list[list[Item]]:
    """The items, put together where this reader cannot tell them apart."""
    classes = defaultdict(list)
    for item in items:
        classes[shown(item)].append(item)
    return list(classes.values())


def matched_classes(items: Sequence[Item]) -> list[list[Item]]:
    """The look-alikes that differ in their answers, if they are most of the items. Otherwise the
    items are not matched, and there are none."""
    classes = [
        alike
        for alike in look_alikes(items, without_video)
        if len(alike) > 1 and best_guess(alike) < len(alike)
    ]
    return classes if 2 * sum(map(len, classes)) > len(items) else []


def best_guess(alike: Sequence[Item]) -> int:
    """How many of these look-alikes one reply can get right. Free words count as guessed."""
    if len(alike) == 1:
        return 1
    guesses = [right_guesses(item) for item in alike]
    counts = Counter(guess for right in guesses for guess in right)
    return max(counts.values(), default=0) + sum(not right for right in guesses)


def ceiling(items: Sequence[Item], shown: Shown = without_video) -> float:
    """The highest accuracy, from 0 to 1, that a reader who gets one item at a time can expect."""
    return sum(map(best_guess, look_alikes(items, shown))) / len(items)
