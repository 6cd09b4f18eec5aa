"""Matched sets: siblings show the same words over different clips, each with another answer."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from firsthand.schemas.base import digest
from firsthand.schemas.blind_ceiling import blind_readers, look_alikes, right_guesses
from firsthand.schemas.item import Item
from firsthand.schemas.kind_rules import rules_of, rules_or_defaults

OWN_TYPE_PROMPT = "question_type"
"""Our prompt around that of a question type which a workspace defines for itself."""


def own_type(item: Item) -> str | None:
    """The name of its question type, if that is a workspace's own and it has no dialogue."""
    return item.task if item.is_source_question and OWN_TYPE_PROMPT in item.origin.prompts else None


def set_key(item: Item) -> str | None:
    """What an item shares with its siblings, if it names a set.

    The name alone is not enough: two files may use the same one, and an item that was reworded on
    its own is no longer a sibling.

    Args:
        item: Any item. One that names no set gives None.
    """
    if item.set is None:
        return None
    options = sorted(option.id for option in item.options)
    return digest(item.set, item.kind, _shared_scenario(item), item.question, options, length=12)


def _shared_scenario(item: Item) -> str | None:
    """Siblings differ in their answers, and so in their scenarios where those follow the answer."""
    return None if rules_or_defaults(item.kind).scenario_gives_answer else item.scenario


def sets_of(items: Iterable[Item]) -> dict[str, list[Item]]:
    """The items that name a set, by their `set_key`. A set may have lost all but one.

    Args:
        items: Any items. Those that name no set are left out.
    """
    sets = defaultdict(list)
    for item in items:
        if key := set_key(item):
            sets[key].append(item)
    return dict(sets)


def set_keys(items: Iterable[Item]) -> dict[str, str]:
    """Each sibling's set, by the item's id.

    Someone else's file may hold matched sets without naming them. Items count as one there if
    they look the same to a blind reader, and no two have the same evidence or the same answer.
    """
    keys, unnamed = {}, defaultdict(list)
    for item in items:
        if key := set_key(item):
            keys[item.id] = key
        elif readers := blind_readers(item):
            unnamed[item.kind, _shared_scenario(item), readers[0]].append(item)
    for (_, _, shown), group in unnamed.items():
        for alike in (alike for alike in look_alikes(group, shown) if len(alike) > 1):
            answers = {right_guesses(item) for item in alike}
            evidence = {(item.clip, item.dialogue) for item in alike}
            if len(answers) == len(evidence) == len(alike) and all(answers):
                ids = sorted(item.id for item in alike)
                keys |= dict.fromkeys(ids, digest(ids, length=12))
    return keys


def whole_sets(items: Iterable[Item]) -> list[list[Item]]:
    """The items in the units that a sample should draw: each set together, and the rest alone."""
    items = list(items)
    keys, units = set_keys(items), defaultdict(list)
    for item in items:
        units[item.id in keys, keys.get(item.id, item.id)].append(item)
    return list(units.values())


def first_of_each_group(items: Iterable[Item], size: float) -> list[Item]:
    """The first `size` items of each scenario or task, rounded up to whole sets."""
    taken, drawn = Counter[str](), list[Item]()
    for unit in whole_sets(items):
        if taken[rules_of(unit[0].kind).group_of_set(unit)] < size:
            taken.update(item.group for item in unit)
            drawn += unit
    return drawn
