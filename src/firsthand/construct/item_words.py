"""The words of an item and its siblings, as the fields that a redraft may change.

Words that siblings share are one field, so no reply can part a matched set.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

from firsthand.schemas import LETTERS, SILENCE, Fault, Item, Option, Turn, options_of
from firsthand.schemas.scenarios import TEXT_GROUNDED
from firsthand.sources.kind_columns import columns_of

FieldWords = str | tuple[str, ...]


class WordField(NamedTuple):
    """One field of a redraft.

    Attributes:
        part: What it is to an item, such as `dialogue` or `turn_2_answer`.
        words: Its present value.
        items: The ids of the items that have it.
    """

    part: str
    words: FieldWords
    items: list[str]


def word_fields(items: Sequence[Item]) -> dict[str, WordField]:
    """By their names. Where siblings differ in a part, it is numbered: `dialogue_1`."""
    holders: dict[str, dict[FieldWords, list[str]]] = {}
    for item in items:
        for part, words in words_of(item).items():
            holders.setdefault(part, {}).setdefault(words, []).append(item.id)
    return {
        part if len(values) == 1 else f"{part}_{number}": WordField(part, words, ids)
        for part, values in holders.items()
        for number, (words, ids) in enumerate(values.items(), 1)
    }


def words_of(item: Item) -> dict[str, FieldWords]:
    """What a writer may change. Clips, times and which answer is right stay as they are."""
    return {part: words for part, words in _parts(item) if words}


def _parts(item: Item) -> Iterator[tuple[str, FieldWords]]:
    yield "dialogue", tuple(turn.text for turn in item.dialogue)
    if item.turns:
        for number, turn in enumerate(item.turns, 1):
            if not turn.clip.edit or turn.clip.edit.prompt:  # else it is silent, or a gesture
                yield f"turn_{number}_question", turn.question
            if SILENCE not in turn.answers:
                yield f"turn_{number}_answer", turn.answers[0]
                yield f"turn_{number}_key_points", turn.key_points
    elif item.oracle:
        yield "issue", item.oracle.issue
        yield "evidence", item.oracle.evidence
        yield "steps", item.oracle.steps
    elif not (item.scenario == TEXT_GROUNDED and item.task == "intent"):  # whose labels are fixed
        yield "question", item.question
        yield "options", tuple(option.text for option in _in_shared_order(item))
        if not item.options and "answer" in columns_of(item.kind).editable:
            yield "answer", item.answer


def _in_shared_order(item: Item) -> list[Option]:
    """Twins and imported siblings may each show their options in another order."""
    if (item.origin.recipe and item.set) or not (item.set or item.twin):
        return list(item.options)
    return sorted(item.options, key=lambda option: option.id)


def rewritten(item: Item, new: Mapping[str, FieldWords]) -> Item | Fault:
    """The item with these parts changed, as `words_of` names them. Raises ValueError."""
    old = words_of(item)
    new = {part: words for part, words in new.items() if words != old.get(part)}
    changes: dict[str, Any] = {"question": new.get("question", item.question)}
    if "dialogue" in new:
        if isinstance(dialogue := _dialogue(item, new["dialogue"]), Fault):
            return dialogue
        changes["dialogue"] = dialogue
    if "options" in new:
        if len(new["options"]) != len(item.options):
            return Fault("wrong-length", f"there must be {len(item.options)} options, as before")
        changes |= _with_options(item, new["options"])
    item = Item.model_validate(dict(item) | changes)
    for flags in _as_edits(item, new):
        options = dict(zip(LETTERS, item.options, strict=False))
        item = Item.model_validate(dict(item) | columns_of(item.kind).edit(item, flags, options))
    return item


def _dialogue(item: Item, lines: Sequence[str]) -> tuple[Turn, ...] | Fault:
    before = item.dialogue
    if len(lines) != len(before):
        if any(turn.time is not None for turn in before):
            return Fault("wrong-length", f"the talk is timed, so it must keep {len(before)} lines")
        speakers = cycle(dict.fromkeys(turn.speaker for turn in before))
        return tuple(Turn(speaker=next(speakers), text=line) for line in lines)
    pairs = zip(before, lines, strict=True)
    return tuple(Turn(speaker=turn.speaker, text=line, time=turn.time) for turn, line in pairs)


def _with_options(item: Item, texts: Sequence[str]) -> dict[str, Any]:
    new = dict(zip((own.id for own in _in_shared_order(item)), options_of(texts), strict=True))
    answer = " ".join(new[word].id if word in new else word for word in item.answer.split(" "))
    options = [new[option.id] for option in item.options]
    return {"options": options, "answer": answer, "lure": item.lure and new[item.lure].id}


def _as_edits(item: Item, new: Mapping[str, FieldWords]) -> Iterator[dict[str, Any]]:
    """The parts that only the item's kind knows how to change, as the flags of `edit`."""
    own = {"answer": "answer", "issue": "issue", "evidence": "evidence", "steps": "step"}
    if flags := {flag: new[part] for part, flag in own.items() if part in new}:
        yield flags
    in_turn = {"question": "question", "answer": "answer", "key_points": "key_point"}
    for number in range(1, len(item.turns) + 1):
        parts = {flag: f"turn_{number}_{part}" for part, flag in in_turn.items()}
        if flags := {flag: new[part] for flag, part in parts.items() if part in new}:
            yield flags | {"in_turn": number}
