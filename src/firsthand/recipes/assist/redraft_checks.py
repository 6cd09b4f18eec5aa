"""The checks of a first episode, for one that the builder has had redrafted."""

from firsthand.construct.clip_checks import whole_footage
from firsthand.construct.drafter import Drafter
from firsthand.construct.meaning_checks import MeaningCheck
from firsthand.media.edited_clips import check_text
from firsthand.recipes.assist import checks
from firsthand.recipes.assist.episode_plans import NO_QUESTION, EpisodePlan, PlannedTurn
from firsthand.schemas import Fault, FirsthandError, Item


def meaning_check(drafter: Drafter, item: Item) -> MeaningCheck:
    plan = _plan(item)
    span = plan.start, plan.turns[-1].time
    captions = drafter.workspace.footage.captions(item.clip.recording or "", *span)
    return checks.meaning_check(plan, whole_footage(drafter, item), captions)


def fault(drafter: Drafter, item: Item) -> Fault | None:
    """Raises `ValidationError` if a turn is longer than a plan allows."""
    for turn in item.turns:
        PlannedTurn(
            time=0.0, question=turn.question, answers=turn.answers, key_points=turn.key_points
        )
    if recording := drafter.workspace.footage.get(item.clip.recording or ""):
        try:
            for edit in filter(None, (clip.edit for clip in item.clips)):
                check_text(edit, recording.info.width, recording.info.height)
        except FirsthandError as error:
            return Fault("cannot-be-drawn", str(error).rstrip("."))
    return next(checks.draft_faults(_plan(item), drafter.judges), None)


def _plan(item: Item) -> EpisodePlan:
    """Its words and times. It is not validated, as an edit may have taken it beyond a plan."""
    turns = tuple(
        PlannedTurn.model_construct(
            time=turn.clip.end or 0.0,
            question="" if turn.question == NO_QUESTION else turn.question,
            answers=turn.answers,
            key_points=turn.key_points,
        )
        for turn in item.turns
    )
    return EpisodePlan.model_construct(
        id=item.id,
        video=item.clip.video,
        subtask=item.task or "",
        goal=item.goal or "",
        start=item.clip.start,
        turns=turns,
    )
