"""Our types of matched question. Each finds the moments of a recording where it can be asked."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import pairwise

from firsthand.construct.matched import verbs
from firsthand.construct.matched.action_wording import Wording
from firsthand.construct.matched.actions import Action
from firsthand.construct.matched.matcher import QuestionType
from firsthand.construct.matched.moments import (
    ACTION,
    AFTER,
    BEFORE,
    LEAD,
    NEXT_ACTION,
    OBJECT,
    PLACE,
    STEP,
    TOGETHER,
    WHICH_MOMENT,
    WHICH_THING,
    Askable,
    Moment,
    RightAnswer,
    clip_before,
    clip_holding,
    moment_at,
    on_step,
    plain_actions,
)
from firsthand.construct.matched.timelines import Timeline
from firsthand.media.spans import Span
from firsthand.schemas.synonyms import meaning_key

_WHICH = "Which of these am I talking about?"
_FIRST_AND_LAST = "the first thing that I handled", "the last thing that I handled"
_LONGEST_GAP = 3.0
_NEIGHBOURS = 8


def next_actions(timeline: Timeline) -> Iterator[Askable]:
    for action, _ in plain_actions(timeline):
        if action.foreseeable:
            yield Askable(NEXT_ACTION, "What do I do next?", timeline, action, clip_before, deed)


def objects(timeline: Timeline) -> Iterator[Askable]:
    for action, said in plain_actions(timeline):
        if said.usual:
            question = f"Which of these did I {said.usual}?"
            yield Askable(OBJECT, question, timeline, action, clip_holding, thing)


def actions(timeline: Timeline) -> Iterator[Askable]:
    """For a verb that is too rare to have a set of its own."""
    for action, _ in plain_actions(timeline):
        yield Askable(ACTION, "Which of these did I do?", timeline, action, clip_holding, deed)


def places(timeline: Timeline) -> Iterator[Askable]:
    """Each action is offered twice. The thing is named if it goes to four places, which is rare."""
    placings = [(action, said) for action, said in plain_actions(timeline) if action.places]
    for action, said in placings:
        question = f"Where did I put {said.thing}?"
        yield Askable(PLACE, question, timeline, action, clip_holding, place)
    for action, _ in placings:
        question = "Where did I put something?"
        yield Askable(PLACE, question, timeline, action, clip_holding, _place_of_something)


def befores(timeline: Timeline) -> Iterator[Askable]:
    for first, second in _in_a_row(timeline):
        yield _beside(BEFORE, timeline, first, anchor=second)


def afters(timeline: Timeline) -> Iterator[Askable]:
    for first, second in _in_a_row(timeline):
        yield _beside(AFTER, timeline, second, anchor=first)


def two_verbs(timeline: Timeline, length: float) -> Iterator[Moment | None]:
    """For multimodal sets: two things in one clip, told apart by what was done to each."""
    usable = [(action, said) for action, said in plain_actions(timeline) if said.usual]
    for number, earlier in enumerate(usable):
        for later in usable[number + 1 : number + _NEIGHBOURS]:
            pair = sorted((earlier, later), key=lambda part: str(part[1].usual))
            (first, _), (second, _) = pair
            apart = first.verbs.isdisjoint(second.verbs) and first.things.isdisjoint(second.things)
            if apart and (clip := clip_holding(timeline, length, first, second)):
                seen = timeline.during(*clip)
                if not (_may_be_done(first, second, seen) or _may_be_done(second, first, seen)):
                    done = (verbs.past(str(said.usual)) for _, said in pair)
                    cues = tuple(f"something that I {verb}" for verb in done)
                    answers = [thing(first), thing(second)]
                    yield moment_at(WHICH_THING, _WHICH, timeline, clip, answers, cues=cues)


def first_and_last(timeline: Timeline, length: float) -> Iterator[Moment | None]:
    """For multimodal sets: a clip that opens with one thing and closes with another."""
    for first, _ in plain_actions(timeline):
        for lead in range(_NEIGHBOURS // 2):
            start = on_step(first.start) - lead * STEP
            seen = timeline.during(start + TOGETHER, start + length - TOGETHER)
            if len(seen) < 2 or seen[0] is not first or not (last := seen[-1]).wording:
                continue
            in_order = min(seen[1].start - first.start, last.start - seen[-2].start) > TOGETHER
            ends_it = max(action.end for action in seen) <= last.end <= start + length
            if in_order and ends_it and first.mentions.isdisjoint(last.mentions):
                answers = [thing(first), thing(last)]
                clip, cues = (start, start + length), _FIRST_AND_LAST
                yield moment_at(WHICH_MOMENT, _WHICH, timeline, clip, answers, cues=cues)
                break


QUESTION_TYPES = {
    NEXT_ACTION: QuestionType.asking(next_actions),
    OBJECT: QuestionType.asking(objects),
    PLACE: QuestionType.asking(places),
    BEFORE: QuestionType.asking(befores),
    AFTER: QuestionType.asking(afters),
    ACTION: QuestionType.asking(actions),
}
"""A run adds a row for each of the workspace's own types."""
MULTIMODAL_TYPES = {
    WHICH_THING: QuestionType(two_verbs),
    WHICH_MOMENT: QuestionType(first_and_last),
}


def _may_be_done(what: Action, to: Action, seen: Sequence[Action]) -> bool:
    """Whether the clip may show the verb of one action done to the thing of another."""
    return any(a.verbs & what.verbs and (a.vague or a.mentions & to.things) for a in seen)


def _in_a_row(timeline: Timeline) -> Iterator[tuple[Action, Action]]:
    """Plain actions of which the second clearly follows the first, with nothing in between."""
    for first, second in pairwise(timeline.actions):
        if not (first.wording and second.wording and second.start - first.end <= _LONGEST_GAP):
            continue
        if max(first.start + TOGETHER, first.line.span[1] - LEAD) <= second.line.start:
            span = first.start - TOGETHER, second.start + TOGETHER
            if sum(action.start > span[0] for action in timeline.during(*span)) == 2:
                yield first, second


def _beside(task: str, timeline: Timeline, action: Action, anchor: Action) -> Askable:
    question = f"What did I do just {task} {_doing(_wording(anchor))}?"
    return Askable(task, question, timeline, action, partial(_clip_with, anchor), deed)


@lru_cache(maxsize=2**15)
def _doing(said: Wording) -> str:
    return f"{verbs.gerund(said.usual or said.verb)} {said.thing if said.usual else said.rest}"


def _clip_with(anchor: Action, timeline: Timeline, length: float, action: Action) -> Span | None:
    """The question names the anchor, which the clip must show once."""
    clip = clip_holding(timeline, length, action, anchor)
    return clip if clip and sum(map(anchor.is_like, timeline.during(*clip))) <= 1 else None


def _wording(action: Action) -> Wording:
    assert action.wording, "only plain actions are asked about"
    return action.wording


def deed(action: Action) -> RightAnswer:
    """The whole action as an option: "put the plate on the shelf"."""
    return RightAnswer(*text_and_gist(_wording(action)), action.things, action)


@lru_cache(maxsize=2**15)
def text_and_gist(said: Wording) -> tuple[str, str]:
    return f"{said.verb} {said.rest}", f"{said.usual or said.verb} {meaning_key(said.rest)}"


def place(action: Action) -> RightAnswer:
    """Where its thing goes, as an option: "on the shelf"."""
    where = _wording(action).where
    return RightAnswer(where, meaning_key(where), action.places, action)


def _place_of_something(action: Action) -> RightAnswer:
    return replace(place(action), names=action.places | action.things)


def thing(action: Action) -> RightAnswer:
    """What is acted on, as an option: "the plate"."""
    name = _wording(action).thing
    return RightAnswer(name, meaning_key(name), action.things, action)
