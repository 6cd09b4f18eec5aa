"""The assist recipe's model calls: infer a route, write turns, invent plots and judge replies."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pydantic import BaseModel, Field

from firsthand.construct.captions import caption
from firsthand.construct.drafter import Drafter, Step, together
from firsthand.construct.dry_run_replies import made_up
from firsthand.construct.meaning_checks import MeaningCheck
from firsthand.models import Footage
from firsthand.recipes.assist.checks import meaning_check
from firsthand.recipes.assist.episode_outlines import (
    SAYS_NOTHING,
    SLACK,
    EpisodeOutline,
    Route,
    without,
)
from firsthand.recipes.assist.episode_plans import EpisodePlan, PlannedTurn, RouteStep, as_reference
from firsthand.recipes.assist.footage_spans import FootageSpan
from firsthand.recipes.assist.turn_templates import TEMPLATES, plan_from_template
from firsthand.schemas import (
    ASSIST_SUBTASKS,
    Caption,
    Fault,
    Item,
    Origin,
    Record,
    digest,
)
from firsthand.schemas.item import SILENCE
from firsthand.schemas.task_taxonomy import REAL_CASE
from firsthand.text.words import stems, word_count
from firsthand.workspace import Role

_LEAD = 0.5  # a clip ends this long before the step that it asks about, since times are loose
_MOST_STEPS = 3  # as many as a turn has key points
_MOST_WORDS = 8
# Such a caption names the place, which is no step and never leaves the view.
_POSTURE = re.compile(r"The person is (standing|sitting|walking|running|lying|in|on|at)\b")


class Stretch(BaseModel):
    start: float = Field(description="Seconds from the start")
    end: float


class TakenStep(Stretch):
    text: str


class Inferred(BaseModel):
    goal: str
    steps: list[TakenStep]
    dull: list[Stretch]
    suits: list[str]


class WrittenTurn(BaseModel):
    time: float = Field(description="Seconds from the start")
    question: str
    answer: str
    key_points: list[str]
    seen_at: float | None
    next_step: int | None


class Written(BaseModel):
    goal: str
    prior: str
    turns: list[WrittenTurn]


class Thing(BaseModel):
    thing: str


class Goal(BaseModel):
    i_want_to: str


def uses_templates(drafter: Drafter) -> bool:
    """Whether neither model can write turns of its own."""
    return not (drafter.writer.can.plan or drafter.watcher.can.plan)


def _author(drafter: Drafter, span: FootageSpan) -> tuple[Role, Footage | None]:
    """Who writes about a span, and what they see. The writer goes by the captions alone where the
    watcher is small, or the span too long to watch in one call."""
    blind = not drafter.watcher.can.plan or (span.long and drafter.writer.can.plan)
    return ("writer", None) if blind else ("watcher", span.footage)


async def infer_route(drafter: Drafter, span: FootageSpan) -> tuple[Route, Origin] | None:
    """Log what happens, then work back to the user's goal and the steps that were taken."""
    good = [window for window in span.windows if not drafter.window_screen.reason(window)]
    logs = await together(caption(drafter, window) for window in good)
    for window, log in zip(good, logs, strict=True):
        # A window that could not be watched would be mistaken for a dull one.
        if not log and drafter.drops.get(window.key) != "nothing-happens":
            return None
    watched = [log for log in logs if log]
    if not watched:
        return None
    captions = [seen for found, _ in watched for seen in found]
    if uses_templates(drafter):
        inferred = await route_from_things(drafter, span, captions)
    else:
        inferred = await drafter.draft(route_step(drafter, span, captions))
    return inferred and (inferred[0], watched[0][1].then(inferred[1]))


def route_step(
    drafter: Drafter, span: FootageSpan, captions: Sequence[Caption]
) -> Step[Inferred, Route]:
    """Infer the goal, the steps, the dull stretches, and the sub-tasks that the span suits."""
    whole = span.footage

    def placed(stretch: Stretch) -> tuple[float, float]:
        start, end = (min(whole.start + time, whole.end) for time in (stretch.start, stretch.end))
        return round(start, 3), round(end, 3)

    def accept(reply: Inferred) -> Route | Fault:
        if not reply.goal.strip() or not reply.steps:
            return Route("", (), (), ())
        for part in (*reply.steps, *reply.dull):
            if (
                not 0 <= part.start < min(part.end, whole.seconds)
                or part.end > whole.seconds + SLACK
            ):
                limits = f"from 0 to {whole.seconds:g} s, and end after they start"
                return Fault("time-outside-clip", f"steps and dull stretches must run {limits}")
        timed = sorted((placed(step), step.text) for step in reply.steps)
        steps = tuple(RouteStep(start=start, end=end, text=text) for (start, end), text in timed)
        shortest = drafter.settings.assist.dull_seconds
        idle = without([(whole.start, whole.end)], _padded([*steps, *captions]), shortest)
        # A long step may be dull in its middle, but how it begins and ends is kept.
        edges = [(t - SLACK, t + SLACK) for step in steps for t in (step.start, step.end)]
        dull = without([*idle, *map(placed, reply.dull)], edges, shortest)
        suits = [name for name in reply.suits if name in ASSIST_SUBTASKS and name != REAL_CASE]
        suited = (REAL_CASE,) if span.long else tuple(suits)
        return Route(reply.goal.strip(), steps, dull, suited, captions)

    def stand_in(text: str) -> Route:
        step = RouteStep(start=whole.start, end=whole.end, text=text)
        return Route(text, (step,), (), tuple(ASSIST_SUBTASKS), captions)

    role, footage = _author(drafter, span)
    values = {
        "seconds": whole.seconds,
        "captions": _from_start(whole.start, captions),
        "watching": footage is not None,
        "subtasks": {name: s.asks for name, s in ASSIST_SUBTASKS.items() if name != REAL_CASE},
    }
    return Step(
        "assist_route",
        role,
        span.name,
        Inferred,
        values,
        accept,
        footage,
        about=[whole.recording],
        stand_in=stand_in,
    )


def _from_start(start: float, timed: Iterable[Caption | RouteStep]) -> list[TakenStep]:
    """As a model is told them: timed from the start of its footage."""
    return [TakenStep(start=t.start - start, end=t.end - start, text=t.text) for t in timed]


def _padded(timed: Iterable[Caption | RouteStep]) -> list[tuple[float, float]]:
    return [(part.start - SLACK, part.end + SLACK) for part in timed]


async def route_from_things(
    drafter: Drafter, span: FootageSpan, captions: Sequence[Caption]
) -> tuple[Route, Origin] | None:
    """Small models' route: a step for each of the first few things that are seen.

    It ends where a thing comes back into view or goes unnamed.
    """
    distinct = {seen.text: seen for seen in captions if not _POSTURE.match(seen.text)}
    drafts = await together(drafter.draft(thing_step(span, c)) for c in distinct.values())
    named = dict(zip(distinct, drafts, strict=True))
    steps: list[RouteStep] = []
    seen_until = span.footage.start
    for seen in captions:
        if seen.start > seen_until:
            break
        seen_until = seen.end
        if seen.text not in named:
            continue
        if not (draft := named[seen.text]):
            break
        met = [step for step in steps if stems(step.text) & stems(draft[0])]
        if met and met == steps[-1:]:
            steps[-1] = steps[-1].model_copy(update={"end": seen.end})
        elif met or len(steps) == _MOST_STEPS:
            break
        else:
            steps.append(RouteStep(start=seen.start, end=seen.end, text=draft[0]))
    if len(steps) < 2:
        return Route("", (), (), ()), Origin()
    if not (goal := await drafter.draft(goal_step(span, [step.text for step in steps]))):
        return None
    naming = next(filter(None, drafts))[1]
    return Route(goal[0], tuple(steps), (), tuple(TEMPLATES), captions), naming.then(goal[1])


def thing_step(span: FootageSpan, caption: Caption) -> Step[Thing, str]:
    """Have a small writer name the thing that a caption is about."""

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
        stand_in=lambda seed: made_up(seed, words=1),
    )


def goal_step(span: FootageSpan, things: Sequence[str]) -> Step[Goal, str]:
    """Have a small writer guess a goal from the things that were used."""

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
        stand_in=lambda seed: f"I want to {made_up(seed, words=3)}.",
    )


async def write_turns(
    drafter: Drafter, outline: EpisodeOutline
) -> tuple[EpisodePlan, Origin] | None:
    """Write turns along the route, for one sub-task."""
    if not uses_templates(drafter):
        # A sub-task that was tried when the span had fewer episodes is not paid for again.
        earlier = outline.earlier
        so_far = (replace(outline, earlier=earlier[:n]) for n in range(len(earlier)))
        paid = (then for then in so_far if drafter.is_paid_for(turns_step(drafter, then)))
        written = await drafter.draft(turns_step(drafter, next(paid, outline)))
        return written and (written[0], outline.origin.then(written[1]))
    plan = plan_from_template(outline)
    if isinstance(plan, Fault):
        subject = outline.span.episode_id(outline.subtask)
        drafter.drop(digest(subject, *plan), "assist_turns", subject, plan, outline.route.goal)
        return None
    return plan, outline.origin


def turns_step(drafter: Drafter, outline: EpisodeOutline) -> Step[Written, EpisodePlan]:
    span, route, whole = outline.span, outline.route, outline.span.footage
    most = outline.settings.real_case_turns if span.long else outline.settings.turns
    least = (2 * most + 2) // 3 if span.long else 1

    def accept(reply: Written) -> EpisodePlan | Fault:
        if not least <= len(reply.turns) <= most:
            return Fault("wrong-length", f"there must be {least} to {most} turns")
        if any(not 0 < turn.time <= whole.seconds + SLACK for turn in reply.turns):
            return Fault("time-outside-clip", f"times must run from 0 to {whole.seconds:g} s")
        turns = [_planned(outline, turn) for turn in reply.turns]
        return outline.plan(reply.goal, reply.prior, turns, drafter.judges)

    def meaning(plan: EpisodePlan) -> MeaningCheck:
        return meaning_check(plan, footage and span.up_to(plan.turns[-1].time), route.captions)

    def stand_in(text: str) -> EpisodePlan:
        turn = PlannedTurn(time=whole.end, question=text, answers=(text,), key_points=(text,))
        return outline.unchecked_plan(text, "", [turn])

    role, footage = _author(drafter, span)
    values = {
        "seconds": whole.seconds,
        "captions": _from_start(whole.start, route.captions),
        "unclear": [number for number, seen in enumerate(route.captions) if not seen.clear],
        "goal": route.goal,
        "steps": _from_start(whole.start, route.steps),
        "subtask": outline.subtask,
        "asks": ASSIST_SUBTASKS[outline.subtask].asks,
        "asked": [t for item in outline.earlier for t in item.turns if SILENCE not in t.answers],
        "least": least,
        "most": most,
        "watching": footage is not None,
    }
    subject = span.episode_id(outline.subtask)
    return Step(
        "assist_turns",
        role,
        subject,
        Written,
        values,
        accept,
        footage and span.up_to(whole.end),
        about=[whole.recording],
        stand_in=stand_in,
        meaning=meaning,
    )


def _planned(outline: EpisodeOutline, turn: WrittenTurn) -> PlannedTurn:
    whole, steps, answer = outline.span.footage, outline.route.steps, as_reference(turn.answer)
    time = min(whole.start + turn.time, whole.end)
    if turn.next_step and 0 < turn.next_step <= len(steps):
        begins = steps[turn.next_step - 1].start
        # A near miss is corrected. A question asked well into its step is left to the checks.
        time = begins - _LEAD if begins - _LEAD < time <= begins + SLACK else time
    seen = None if turn.seen_at is None else whole.start + turn.seen_at
    return PlannedTurn(
        time=round(time, 3),
        question=turn.question,
        answers=(answer,),
        key_points=(SAYS_NOTHING,) if answer == SILENCE else tuple(turn.key_points),
        seen_at=seen and round(time if time < seen <= time + _LEAD else seen, 3),
        next_step=turn.next_step,
    )


class Plot(Record):
    """An idea for footage that would test a sub-task, with search terms to find it by."""

    subtask: str
    plot: str
    search_terms: tuple[str, ...]


class Idea(BaseModel):
    plot: str
    search_terms: list[str] = Field(min_length=2, max_length=5)


def plot_step(subtask: str, place: str) -> Step[Idea, Plot]:
    def accept(reply: Idea) -> Plot | Fault:
        terms = tuple(dict.fromkeys(filter(None, map(str.strip, reply.search_terms))))
        if word_count(reply.plot) < 6 or not terms:
            return Fault("empty-plot", "a plot needs a full sentence, and search terms")
        return Plot(subtask=subtask, plot=reply.plot.strip(), search_terms=terms)

    values = {"asks": ASSIST_SUBTASKS[subtask].asks, "place": place}
    return Step("assist_plot", "writer", f"{subtask} in {place}", Idea, values, accept, about=())


class Validity(BaseModel):
    valid: bool


def validity_step(item: Item, number: int, reply: str) -> Step[Validity, bool]:
    """Ask the judge whether a reply to the turn at index `number` is valid."""
    values = {
        "goal": item.goal or "not stated",
        "earlier": item.turns[:number],
        "turn": item.turns[number],
        "reply": reply,
    }
    subject = f"{item.id} turn {number + 1}"
    return Step(
        "assist_reference",
        "judge",
        subject,
        Validity,
        values,
        lambda said: said.valid,
        about=[item],
    )
