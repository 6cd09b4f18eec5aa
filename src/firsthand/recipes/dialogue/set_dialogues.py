"""One dialogue for a whole set, in the shape that each scenario needs.

| Scenario | A set is |
|---|---|
| On-topic, off-topic | Four clips, one dialogue |
| Contradictory | The three clips whose answer is not the lure, one dialogue |
| Multimodal | Two clips by two dialogues, each cell with another answer |
| Text-grounded | One clip, four dialogues |
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from firsthand.construct.drafter import Drafter, Step, together
from firsthand.construct.matched import verbs
from firsthand.construct.matched.set_items import OPENINGS, sibling_id
from firsthand.recipes.dialogue import method, steps
from firsthand.recipes.dialogue.method import Context
from firsthand.schemas import Fault, Item, scenarios, seeded
from firsthand.schemas.text import words

_NOTES_FROM_EACH = 5
_ORDINALS = {"first": {"first", "start", "begin"}, "last": {"last", "end", "finish", "final"}}


def speaker_for(drafter: Drafter, siblings: Sequence[Item]) -> Item:
    """The one question for which the set's dialogue is written. It carries notes from every clip,
    and a lure that is drawn by its place, so that rewording an option does not change it."""
    first = siblings[0]
    notes = [note for own in siblings for note in steps.nearby(drafter, own)[-_NOTES_FROM_EACH:]]
    lure = seeded(drafter.settings.seed, "lure", first.set).choice(first.options).id
    speaker = next(item for item in siblings if item.answer != lure)
    return speaker.model_copy(update={"lure": lure, "extra": {"narration": list[Any](notes)}})


async def contradictory(context: Context, siblings: Sequence[Item]) -> list[Item]:
    written = await method.contradictory(context, speaker_for(context.drafter, siblings))
    return _for_each(siblings, written)


async def distractors(context: Context, siblings: Sequence[Item]) -> list[Item]:
    written = await method.distractors(context, speaker_for(context.drafter, siblings))
    return _for_each(siblings, written)


def _for_each(siblings: Sequence[Item], written: Sequence[Item]) -> list[Item]:
    """The rules of a scenario treat all options but the lure alike, so a dialogue that passes them
    for one sibling passes for all."""
    return [
        steps.variant(
            question,
            str(one.scenario),
            set=steps.variant_name(str(question.set), str(one.scenario)),
            dialogue=one.dialogue,
            lure=one.lure,
            extra=question.extra | {k: v for k, v in one.extra.items() if k != "narration"},
            origin=one.origin.model_copy(update={"parent": question.content(), "edited_by": None}),
        )
        for one in written
        for question in siblings
        if question.answer != one.lure
    ]


def need_of(item: Item) -> str:
    return str(item.extra["constraint"])


def need_step(
    drafter: Drafter, row: Sequence[Item], other: str, attempt: int = 0
) -> Step[Any, Item]:
    """The dialogue for the items that share one need. It must point to that, and not to `other`."""
    need = need_of(row[0]).replace(OPENINGS[0], OPENINGS[attempt])
    planned = row[0].model_copy(update={"extra": {"constraint": need}})
    step = steps.multimodal(f"{planned.set}/{need}", planned, small=drafter.writer.small)
    own, theirs = _cue(need_of(row[0]), other), _cue(other, need_of(row[0]))

    def accept(reply: Any) -> Item | Fault:
        if isinstance(item := step.accept(reply), Fault):
            return item
        said = _lemmas(" ".join(turn.text for turn in item.dialogue))
        if not own <= said:
            return Fault("no-constraint", f"the lines must keep the word {min(own - said)!r}")
        if told := said & set[str]().union(*(_ORDINALS.get(word, {word}) for word in theirs)):
            return Fault("second-need", f"the word {min(told)!r} would point to another thing")
        return item

    return replace(step, accept=accept)


def _lemmas(text: str) -> set[str]:
    return {verbs.base_form(word) or word for word in words(text)}


def _cue(need: str, other: str) -> set[str]:
    """The words that set one need apart from the other. "Up" and "down" would be met everywhere."""
    own = _lemmas(need) - _lemmas(other)
    return own - {"up", "down", "on", "off", "out", "away", "in"} or own


def rows_of(cells: Sequence[Item]) -> list[list[Item]]:
    needs = sorted(set(map(need_of, cells)))
    return [[cell for cell in cells if need_of(cell) == need] for need in needs]


async def multimodal(context: Context, cells: Sequence[Item]) -> list[Item]:
    """`cells` have their bare needs as dialogues. The two items over one clip are twins."""
    first, second = rows_of(cells)
    pairs = (first, need_of(second[0])), (second, need_of(first[0]))
    if not all(written := await together(spoken(context.drafter, *pair) for pair in pairs)):
        return []
    items = sorted((item for row in written for item in row), key=lambda item: item.id)
    twins = {a.id: b.id for a in items for b in items if a.clip == b.clip and a is not b}
    return [item.model_copy(update={"twin": twins[item.id]}) for item in items]


async def spoken(drafter: Drafter, row: Sequence[Item], other: str, attempt: int = 0) -> list[Item]:
    """The row's items, with one dialogue that states their need."""
    if not (written := await drafter.draft(need_step(drafter, row, other, attempt))):
        return []
    lines, origin = written[0].dialogue, row[0].origin.then(written[1])
    texts = [turn.text for turn in lines]
    return [
        cell.model_copy(
            update={
                "id": steps.variant_name(
                    sibling_id(str(cell.set), cell.clip, texts), scenarios.MULTIMODAL
                ),
                "dialogue": lines,
                "twin": None,
                "origin": origin,
            }
        )
        for cell in row
    ]
