"""The checks of a first dialogue, for one that the builder has had redrafted."""

from collections.abc import Sequence

from firsthand.construct.blind_trials import BlindTrial, from_dialogue
from firsthand.construct.clip_notes import notes_of_clips
from firsthand.construct.drafter import Drafter
from firsthand.construct.meaning_checks import MeaningCheck
from firsthand.construct.wording_checks import echo
from firsthand.recipes.dialogue import checks, meanings, steps
from firsthand.recipes.dialogue.set_dialogues import rows_of
from firsthand.recipes.dialogue.variants import need_of
from firsthand.schemas import Fault, Item, scenarios

_BY_SCENARIO = {
    scenarios.CONTRADICTORY: meanings.contradictory,
    scenarios.ON_TOPIC: meanings.on_topic,
    scenarios.OFF_TOPIC: meanings.off_topic,
}


def meaning_checks(drafter: Drafter, items: Sequence[Item]) -> list[MeaningCheck]:
    first = items[0]
    if first.scenario == scenarios.TEXT_GROUNDED:
        return [meanings.text_grounded(items)]
    if check := _BY_SCENARIO.get(first.scenario or ""):
        return [check(first, notes_of_clips(drafter, items))]
    if not all(map(_has_need, items)):
        return []
    rows = rows_of(items)
    others = [need_of(row[0]) for row in reversed(rows)] if len(rows) == 2 else [None] * len(rows)
    return [
        meanings.multimodal(row[0], notes_of_clips(drafter, row), other)
        for row, other in zip(rows, others, strict=True)
    ]


def fault(drafter: Drafter, item: Item) -> Fault | None:
    """What goes by word stems where there is no judge."""
    if drafter.judges or not _has_need(item):
        return None
    lines = [turn.text for turn in item.dialogue]
    others = {need_of(own) for own in drafter.workspace.items.siblings(item) if _has_need(own)}
    cues = (checks.cue_fault(item, need_of(item), own) for own in others - {need_of(item)})
    unstated = checks.unstated_need_fault(need_of(item), lines)
    return unstated or echo(item) or next(filter(None, cues), None)


def trials(drafter: Drafter, item: Item) -> list[BlindTrial]:
    by_lot = steps.has_requests(drafter, item.extra.get("pattern"))
    return from_dialogue(item) if _has_need(item) and not by_lot else []


def _has_need(item: Item) -> bool:
    return item.scenario == scenarios.MULTIMODAL and "constraint" in item.extra
