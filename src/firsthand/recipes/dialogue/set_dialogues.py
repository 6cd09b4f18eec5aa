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

from firsthand.construct.clip_checks import seen_in
from firsthand.construct.clip_notes import notes_nearby
from firsthand.construct.drafter import Drafter, together
from firsthand.construct.matched.set_items import OPENINGS, sibling_id
from firsthand.recipes.dialogue import planned_sets, scenario_items, set_steps, steps
from firsthand.recipes.dialogue.scenario_items import DialogueContext
from firsthand.recipes.dialogue.variants import need_of, variant, variant_name
from firsthand.schemas import Item, scenarios, seeded, video_of
from firsthand.text.words import stems

_NOTES_FROM_EACH = 5
_EDGE, _JUST_BEFORE = 1.0, 30.0  # seconds


def speaker_for(drafter: Drafter, siblings: Sequence[Item], lure: str | None = None) -> Item:
    """The one question for which the set's dialogue is written. It carries notes from every clip,
    and a `lure`."""
    notes = [note for own in siblings for note in notes_nearby(drafter, own)[-_NOTES_FROM_EACH:]]
    lure = lure or _drawn_lure(drafter, siblings[0])
    speaker = next(item for item in siblings if item.answer != lure)
    return speaker.model_copy(update={"lure": lure, "extra": {"narration": list[Any](notes)}})


def _drawn_lure(drafter: Drafter, first: Item) -> str:
    """It is drawn by its place, so that rewording an option does not change it."""
    return seeded(drafter.settings.seed, "lure", first.set).choice(first.options).id


def _false_lure(drafter: Drafter, siblings: Sequence[Item]) -> str:
    """The option that is most plainly false over the other three clips. A set that is written
    again keeps its lure."""
    drawn, store = _drawn_lure(drafter, siblings[0]), drafter.workspace.items
    ids = [variant_name(own.id, scenarios.CONTRADICTORY) for own in siblings]
    left_out = [own for own, id_ in zip(siblings, ids, strict=True) if not store.get(id_)]
    if len(left_out) == 1:
        return left_out[0].answer
    if not drafter.judges:
        return drawn
    ahead = drafter.settings.looks_ahead(siblings[0].task)

    def doubt(item: Item) -> tuple[bool, float]:
        at_edge, recent = (False, 0.0) if ahead else _nearly_true(item, siblings)
        # What is in the clip may be a second answer. What came before it only excuses the claim.
        return at_edge, recent / _JUST_BEFORE + 2 * _also_seen(drafter, item, siblings)

    in_order = sorted(left_out or siblings, key=lambda own: own.answer != drawn)
    return min(in_order, key=doubt).answer


def _also_seen(drafter: Drafter, item: Item, siblings: Sequence[Item]) -> float:
    """The largest share of the answer's words that the watcher used of a sibling's clip. Over a
    clip with a brush in hand, "I took the small brush" is false by one word only."""
    claim = stems(item.text_of(item.answer))
    seen = (seen_in(drafter.workspace, own.clip) or "" for own in siblings if own is not item)
    return max(len(claim & stems(text)) for text in seen) / max(1, len(claim))


def _nearly_true(item: Item, siblings: Sequence[Item]) -> tuple[bool, float]:
    """Whether the item's answer comes true at the edge of a sibling's clip, and how shortly before
    one it does. The lower the better, for a lure."""
    if not item.answer_span:
        return False, 0.0
    start, end = item.answer_span
    clips = [own.clip for own in siblings if own is not item and video_of(own) == video_of(item)]
    at_edge = any(clip.start - _EDGE < end and start < (clip.end or end) + _EDGE for clip in clips)
    gaps = (clip.start - end for clip in clips if start <= clip.start)
    return at_edge, _JUST_BEFORE - min([_JUST_BEFORE, *gaps])


async def contradictory(context: DialogueContext, siblings: Sequence[Item]) -> list[Item]:
    speaker = speaker_for(context.drafter, siblings, _false_lure(context.drafter, siblings))
    return _for_each(siblings, await scenario_items.contradictory(context, speaker, siblings))


async def distractors(context: DialogueContext, siblings: Sequence[Item]) -> list[Item]:
    drafter, speaker = context.drafter, speaker_for(context.drafter, siblings)
    if set_steps.in_one_call(context, "on_topic", "utterance", "history"):
        step = set_steps.distracting_talks(drafter, speaker, siblings)
        written = scenario_items.each_made(speaker, await drafter.draft(step))
    else:
        written = await scenario_items.distractors(context, speaker, siblings)
    return _for_each(siblings, written)


def _for_each(siblings: Sequence[Item], written: Sequence[Item]) -> list[Item]:
    """The rules of a scenario treat all options but the lure alike, so a dialogue that passes them
    for one sibling passes for all."""
    return [
        variant(
            question,
            str(one.scenario),
            set=variant_name(str(question.set), str(one.scenario)),
            dialogue=one.dialogue,
            lure=one.lure,
            extra=question.extra | {k: v for k, v in one.extra.items() if k != "narration"},
            origin=one.origin.model_copy(update={"parent": question.content(), "edited_by": None}),
        )
        for one in written
        for question in siblings
        if question.answer != one.lure
    ]


def rows_of(cells: Sequence[Item]) -> list[list[Item]]:
    """The cells of a multimodal set, grouped by their need."""
    needs = sorted(set(map(need_of, cells)))
    return [[cell for cell in cells if need_of(cell) == need] for need in needs]


async def multimodal(context: DialogueContext, cells: Sequence[Item]) -> list[Item]:
    """`cells` have their bare needs as dialogues. The two items over one clip are twins."""
    first, second = rows_of(cells)
    pairs = (first, need_of(second[0])), (second, need_of(first[0]))
    if not all(written := await together(spoken(context.drafter, *pair) for pair in pairs)):
        return []
    items = sorted((item for row in written for item in row), key=lambda item: item.id)
    if planned_sets.is_planned(items[0]) and not await planned_sets.confirmed(
        context.drafter, items
    ):
        return []
    twins = {a.id: b.id for a in items for b in items if a.clip == b.clip and a is not b}
    return [item.model_copy(update={"twin": twins[item.id]}) for item in items]


async def spoken(drafter: Drafter, row: Sequence[Item], other: str, attempt: int = 0) -> list[Item]:
    """The row's items, with one dialogue that states their need and not the `other`."""
    need = need_of(row[0]).replace(OPENINGS[0], OPENINGS[attempt])
    planned = row[0].model_copy(update={"extra": {"constraint": need}})
    earlier = [turn.text for turn in row[0].dialogue] if attempt else []
    step = steps.multimodal(drafter, f"{planned.set}/{need}", planned, row, other, earlier)
    if planned_sets.is_planned(planned) and not attempt:
        # The watcher must find another answer in each clip, which proves what a judge would ask.
        step = replace(step, meaning=None)
    if not (written := await drafter.draft(step)):
        return []
    lines, origin = written[0].dialogue, row[0].origin.then(written[1])
    texts = [turn.text for turn in lines]
    return [
        cell.model_copy(
            update={
                "id": variant_name(
                    sibling_id(str(cell.set), cell.clip, texts), scenarios.MULTIMODAL
                ),
                "dialogue": lines,
                "twin": None,
                "origin": origin,
            }
        )
        for cell in row
    ]
