"""Episodes from small models. They can name a thing and guess a goal, but cannot keep time or
hold a conversation together, so their words go into turns of a fixed pattern."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from firsthand.construct.drafter import Drafter, Step, together
from firsthand.recipes.assist.plans import EpisodePlan, PlannedTurn, RouteStep
from firsthand.recipes.assist.route import Route
from firsthand.recipes.assist.spans import Span
from firsthand.recipes.assist.turns import SAYS_NOTHING, Brief
from firsthand.schemas import Caption, Fault, Origin
from firsthand.schemas.item import SILENCE
from firsthand.schemas.text import stems

_MOST_STEPS = 3  # as many as a turn has key points
_MOST_WORDS = 8
# Such a caption names the place, which is no step and never leaves the view.
_POSTURE = re.compile(r"The person is (standing|sitting|walking|running|lying|in|on|at)\b")


class Thing(BaseModel):
    thing: str


class Goal(BaseModel):
    i_want_to: str


class _Sighting(NamedTuple):
    """`sure` is when the thing was last seen. The next may come into view at any time after."""

    thing: str
    sure: float


def thing_step(span: Span, caption: Caption) -> Step[Thing, str]:
    def accept(reply: Thing) -> str | Fault:
        words = reply.thing.strip(" .").casefold().split()
        thing = " ".join(words[words[0] in ("a", "an", "the") :]) if words else ""
        if not stems(thing) or len(words) > 4 or thing not in caption.text.casefold():
            return Fault("answer-not-seen", "the thing must be in the words of what was seen")
        return thing

    return Step(
        "assist_thing",
        "writer",
        span.name,
        Thing,
        {"scene": caption.text},
        accept,
        about=[span.footage.recording],
    )


def goal_step(span: Span, things: Sequence[str]) -> Step[Goal, str]:
    def accept(reply: Goal) -> str | Fault:
        goal = reply.i_want_to.strip(" .")
        if not 2 <= len(goal.split()) <= _MOST_WORDS or not goal.replace(" ", "").isalpha():
            return Fault("empty-goal", "the goal must be a short phrase")
        if stems(goal) & stems(" ".join(things)):
            return Fault("answer-given-away", "the goal names a thing that a turn asks about")
        return f"I want to {goal[0].lower()}{goal[1:]}."

    return Step(
        "assist_goal",
        "writer",
        span.name,
        Goal,
        {"things": things},
        accept,
        about=[span.footage.recording],
    )


async def small_route(
    drafter: Drafter, span: Span, captions: Sequence[Caption]
) -> tuple[Route, Origin] | None:
    """A step for each of the first few things, as long as no thing comes back or goes unnamed."""
    distinct = {caption.text: caption for caption in captions if not _POSTURE.match(caption.text)}
    drafts = await together(drafter.draft(thing_step(span, c)) for c in distinct.values())
    named = dict(zip(distinct, drafts, strict=True))
    steps: list[RouteStep] = []
    seen_until = span.footage.start
    for caption in captions:
        if caption.start > seen_until:
            break
        seen_until = caption.end
        if caption.text not in named:
            continue
        if not (draft := named[caption.text]):
            break
        met = [step for step in steps if stems(step.text) & stems(draft[0])]
        if met and met == steps[-1:]:
            steps[-1] = steps[-1].model_copy(update={"end": caption.end})
        elif met or len(steps) == _MOST_STEPS:
            break
        else:
            steps.append(RouteStep(start=caption.start, end=caption.end, text=draft[0]))
    if len(steps) < 2:
        return Route("", (), (), ()), Origin()
    if not (goal := await drafter.draft(goal_step(span, [step.text for step in steps]))):
        return None
    naming = next(filter(None, drafts))[1]
    return Route(goal[0], tuple(steps), (), tuple(PATTERNS), captions), naming.then(goal[1])


def patterned(brief: Brief) -> EpisodePlan | Fault:
    window = brief.span.windows[0]
    half_a_frame = window.seconds / window.frames / 2
    seen = [_Sighting(s.text, round(s.end - half_a_frame, 3)) for s in brief.route.steps]
    return brief.plan(brief.route.goal, *PATTERNS[brief.subtask](seen))


_Pattern = Callable[[Sequence[_Sighting]], tuple[str, list[PlannedTurn]]]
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


PATTERNS: dict[str, _Pattern] = {
    "single_event_triggered": _alert,
    "checklist": _checklist,
    "ocr_based": _naming,
    "event_retrieval": _retrieval,
    "appearance_order": _order,
    "gesture_based": _naming,
}
