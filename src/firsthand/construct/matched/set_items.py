"""Turns a match into items, whose ids and order say nothing about their answers."""

from collections.abc import Sequence
from functools import cache

from firsthand.construct.dialogue_lines import SPEAKERS
from firsthand.construct.matched.moments import Moment
from firsthand.construct.matched.siblings import Match
from firsthand.construct.wording_checks import alike_in_form
from firsthand.schemas import Clip, Item, Origin, Turn, digest, options_of, question_id, scenarios

RECIPE = "questions"
OPENINGS = "I need to check", "I want to look at"
"""How a need begins. The second is for a dialogue that is written again, so that it differs."""


def sibling_id(set_name: str, clip: Clip, *more: object) -> str:
    return "q" + digest(set_name, clip.video.casefold(), clip.start, clip.end, *more, length=12)


def clip_of(moment: Moment) -> Clip:
    return moment.timeline.clip(moment.start, moment.end)


def option_texts(match: Match) -> list[str]:
    return alike_in_form(answer.text for moment in match for answer in moment.answers)


def items_of(
    match: Match, seed: int, question: str | None = None, texts: Sequence[str] = ()
) -> list[Item]:
    """One item for each answer, in the order of the match. `question` and `texts` replace the plain
    wording. A multimodal item has its need as its dialogue, until one is written for it."""
    options, question = options_of(texts or option_texts(match)), question or match[0].question
    clips = sorted((own.timeline.key, own.start, own.end) for own in match)
    name = "s" + digest(match[0].task, clips, sorted(option.id for option in options), length=12)
    shown = tuple(sorted(options, key=lambda option: digest(seed, name, option.id)))
    origin, items, right = _origin_of(match, seed), [], iter(options)
    for moment in match:
        clip = clip_of(moment)
        for answer, cue in zip(moment.answers, moment.cues or [None], strict=True):
            item = Item(
                id=sibling_id(name, clip),
                clip=clip,
                question=question,
                question_id=question_id(clip, question),
                options=shown,
                answer=next(right).id,
                answer_span=answer.action.span,
                set=name,
                task=moment.task,
                source=moment.timeline.source,
                origin=origin,
            )
            items.append(_with_need(item, cue) if cue else item)
    return items


def _origin_of(match: Match, seed: int) -> Origin:
    origin = _plain_origin(seed)
    if not any(moment.origin or moment.timeline.raw for moment in match):
        return origin
    for moment in match:
        origin = origin.then(moment.timeline.origin).then(moment.origin or Origin())
    return origin.model_copy(update={"recipe": RECIPE, "seed": seed})


@cache
def _plain_origin(seed: int) -> Origin:
    return Origin(recipe=RECIPE, seed=seed)


def _with_need(item: Item, cue: str) -> Item:
    need = f"{OPENINGS[0]} {cue}."
    return item.model_copy(
        update={
            "id": sibling_id(str(item.set), item.clip, cue),
            "scenario": scenarios.MULTIMODAL,
            "dialogue": (Turn(speaker=SPEAKERS[0], text=need),),
            "extra": {"pattern": item.task, "constraint": need},
        }
    )
