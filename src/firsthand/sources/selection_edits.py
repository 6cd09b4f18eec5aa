"""One edit of several items: the same values for each, or some words replaced in all."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from firsthand.schemas import LETTERS, FirsthandError, Item
from firsthand.schemas.kind_rules import why_unusable
from firsthand.sources.cells import Fields
from firsthand.sources.item_edits import FLAGS, edited, flags_of, store_edit, timed_line
from firsthand.sources.kind_columns import columns_of
from firsthand.workspace import Workspace

Swap = Callable[[str], str]


def edit_selection(
    workspace: Workspace,
    item_ids: Sequence[str],
    replace: tuple[str, str] | None,
    values: Mapping[str, Any],
) -> None:
    """Edit each item that would change, or none. At least one must change."""
    given = flags_of(values)
    if replace and given:
        raise FirsthandError("Give either words to replace or new values, not both at once.")
    swap = _swap(*replace) if replace else None
    with workspace.actions.record("edit"):
        items = [workspace.items.find(id_) for id_ in dict.fromkeys(item_ids)]
        if "option" in given and len(items) > 1:
            raise FirsthandError(
                "A letter is another option in each item. Reword options in one item at a time, "
                "or replace their words."
            )
        changed = False
        for seen in items:
            # An edit of a sibling may just have been carried to it.
            item = workspace.items.find(seen.id)
            if swap:
                new = _replaced(workspace, seen, item, swap)
            else:
                new = edited(workspace, item, _relettered(given, seen, item))
            changed |= store_edit(workspace, item, new)
        if not changed:
            which = f"Item {items[0].id} is" if len(items) == 1 else "The items are"
            cause = "give a new value, such as --question"
            if replace:
                cause = f"the words {replace[0]!r} were not found. Capitals count"
            raise FirsthandError(f"{which} unchanged: {cause}.")


def editable_values(item: Item) -> dict[str, Any]:
    """An item's present values, by the names under which `edit` takes new ones.

    An episode has `turns`: for each, the values that go with `in_turn`.

    Args:
        item: Any item.
    """
    values: Fields = {"dialogue": "\n".join(map(timed_line, item.dialogue))}
    if item.turns:
        turns = [
            {"question": turn.question, "start": turn.clip.start, "end": turn.clip.end}
            | {"answer": turn.answers[0], "alternatives": list(turn.answers[1:])}
            | {"key_points": list(turn.key_points)}
            for turn in item.turns
        ]
        return values | {"goal": item.goal, "turns": turns}
    values |= {"question": item.question, "start": item.clip.start, "end": item.clip.end}
    if item.options:
        values["options"] = dict(zip(LETTERS, (own.text for own in item.options), strict=False))
    if why_unusable(item.kind, None, ["columns"]):
        return values
    own: Fields = {"answer": item.letters(item.answer), "alternatives": list(item.alternatives)}
    own |= {"lure": item.letters(item.lure)} if item.lure else {}
    own |= item.oracle.model_dump(mode="json") if item.oracle else {}
    editable = columns_of(item.kind).editable
    return values | {name: own[name] for name in own if FLAGS.get(name, name) in editable}


def _swap(old: str, new: str) -> Swap:
    """Whole words only, so "pan" leaves "panel" alone. Scripts without capitals are matched
    anywhere, since many of them put no space between words."""
    if not old.strip() or old == new:
        raise FirsthandError("Give the words to replace, and other words to put in their place.")

    def has_edge(letter: str) -> bool:
        return letter.isdigit() or letter.lower() != letter.upper()

    start, end = r"(?<!\w)" if has_edge(old[0]) else "", r"(?!\w)" if has_edge(old[-1]) else ""
    pattern = re.compile(start + re.escape(old) + end)
    return lambda text: pattern.sub(lambda _: new, text)


def _relettered(given: Fields, seen: Item, item: Item) -> Fields:
    """A letter means the option that had it when the builder looked."""
    letters = dict(zip(LETTERS, seen.options, strict=False))
    moved = {}
    for flag in given.keys() & {"answer", "lure"}:
        if (option := letters.get(given[flag].strip().upper())) and seen.options != item.options:
            moved[flag] = item.letter(option.id)
    return given | moved


def _replaced(workspace: Workspace, seen: Item, item: Item, swap: Swap) -> Item:
    """The new words are made from those that were `seen`, so none is replaced twice."""
    texts: dict[str, Any] = {"goal": seen.goal}
    if not seen.turns:
        texts["question"] = seen.question
    if not (seen.options or seen.turns or seen.oracle):
        texts |= {"answer": seen.answer, "also": list(seen.alternatives)}
    if oracle := seen.oracle:
        texts |= {"issue": oracle.issue, "evidence": oracle.evidence, "step": list(oracle.steps)}
    editable = {"question", *columns_of(item.kind).editable}
    given = _swapped({flag: text for flag, text in texts.items() if flag in editable}, swap)
    if set(item.options) == set(seen.options):
        options = dict(zip(LETTERS, (option.text for option in item.options), strict=False))
        if reworded := _swapped(options, swap):
            given["option"] = reworded
    if any(swap(turn.text) != turn.text for turn in seen.dialogue):
        given["dialogue"] = [dict(turn) | {"text": swap(turn.text)} for turn in seen.dialogue]
    item = edited(workspace, item, given) if given else item
    for number, turn in enumerate(seen.turns, 1):
        texts = {"question": turn.question, "key_point": list(turn.key_points)}
        texts |= {"answer": turn.answers[0], "also": list(turn.answers[1:])}
        if given := _swapped(texts, swap):
            item = edited(workspace, item, given | {"in_turn": number})
    return item


def _swapped(texts: Mapping[str, Any], swap: Swap) -> Fields:
    """The values that change. A new answer would drop the alternatives, so they go with it."""
    new = {
        flag: swap(text) if isinstance(text, str) else list(map(swap, text))
        for flag, text in texts.items()
        if text
    }
    changed = {flag: text for flag, text in new.items() if text != texts[flag]}
    if "answer" in changed and "also" in new:
        changed["also"] = new["also"]
    return changed
