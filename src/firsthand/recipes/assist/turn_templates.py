"""Fixed patterns of turns, for small models.

A small model can name a thing and guess a goal, but cannot keep time or hold a conversation
together, so its words are filled into these templates.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from firsthand.recipes.assist.episode_outlines import SAYS_NOTHING, EpisodeOutline
from firsthand.recipes.assist.episode_plans import EpisodePlan, PlannedTurn
from firsthand.schemas import Fault
from firsthand.schemas.item import SILENCE


class _Sighting(NamedTuple):
    """`sure` is when the thing was last seen. The next may come into view at any time after."""

    thing: str
    sure: float


def plan_from_template(outline: EpisodeOutline) -> EpisodePlan | Fault:
    """The plan that the sub-task's template gives for the things on the route."""
    window = outline.span.windows[0]
    half_a_frame = window.seconds / window.frames / 2
    seen = [_Sighting(s.text, round(s.end - half_a_frame, 3)) for s in outline.route.steps]
    return outline.plan(outline.route.goal, *TEMPLATES[outline.subtask](seen))


_Template = Callable[[Sequence[_Sighting]], tuple[str, list[PlannedTurn]]]
"""Gives the prior and the turns."""


def _turn(
    at: _Sighting, question: str, answer: str, *points: str, next_step: int | None = None
) -> PlannedTurn:
    return PlannedTurn(
        time=at.sure,
        question=question,
        answers=(answer,),
        key_points=points or (SAYS_NOTHING,),
        next_step=next_step,
    )


def _listed(things: Sequence[str], word: str) -> str:
    return f" {word} ".join(f"the {thing}" for thing in things)


def _alert(seen: Sequence[_Sighting]) -> tuple[str, list[PlannedTurn]]:
    first, *between, last = seen
    return "", [
        _turn(first, f"Tell me when you see the {last.thing}.", SILENCE),
        *(_turn(sighting, "", SILENCE) for sighting in between),
        _turn(last, "", f"I can see the {last.thing} now.", f"{last.thing} is in view"),
    ]


def _retrieval(seen: Sequence[_Sighting]) -> tuple[str, list[PlannedTurn]]:
    before, last = seen[-2:]
    question = f"What did you see just before the {last.thing}?"
    return "", [
        _turn(seen[0], "Just watch, and say nothing for now.", SILENCE),
        _turn(last, question, f"I saw the {before.thing}.", before.thing),
    ]


def _checklist(seen: Sequence[_Sighting]) -> tuple[str, list[PlannedTurn]]:
    things, question = [sighting.thing for sighting in seen], "What is still left on my list?"
    turns = []
    for done, at in enumerate(seen[:-1], 1):
        left = things[done:]
        answer = f"You still need {_listed(left, 'and')}."
        turns.append(_turn(at, question, answer, *left, next_step=done + 1))
    turns.append(_turn(seen[-1], question, "Nothing: you have it all.", "nothing is missing"))
    return f"My list: {', '.join(sorted(things))}.", turns


def _order(seen: Sequence[_Sighting]) -> tuple[str, list[PlannedTurn]]:
    things = [sighting.thing for sighting in seen]
    places = zip(things, ("first", "second", "third"), strict=False)
    points = [f"{thing} comes {place}" for thing, place in places]
    question = "Which things have you seen, and in what order?"
    return "", [_turn(seen[-1], question, f"First {_listed(things, 'and then')}.", *points)]


def _naming(seen: Sequence[_Sighting]) -> tuple[str, list[PlannedTurn]]:
    question = "Which thing am I using now?"
    return "", [_turn(at, question, f"You are using the {at.thing}.", at.thing) for at in seen]


TEMPLATES: dict[str, _Template] = {
    "single_event_triggered": _alert,
    "checklist": _checklist,
    "ocr_based": _naming,
    "event_retrieval": _retrieval,
    "appearance_order": _order,
    "gesture_based": _naming,
}
