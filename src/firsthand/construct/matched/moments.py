"""The types of question, and the moments of a recording at which each can be asked.

A moment is a clip with its answer. It also knows what happens in and around its clip, which says
whether another moment's answer is false there.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from firsthand.construct.matched import verbs
from firsthand.construct.matched.actions import Action
from firsthand.construct.matched.phrases import Wording
from firsthand.construct.matched.timelines import Timeline
from firsthand.schemas import digest
from firsthand.schemas.synonyms import meaning_key

NEXT_ACTION, OBJECT, PLACE, BEFORE, AFTER = "next-action", "object", "place", "before", "after"
ACTION, WHICH_THING, WHICH_MOMENT = "action", "which-thing", "which-moment"

_WHICH = "Which of these am I talking about?"
_FIRST_AND_LAST = "the first thing that I handled", "the last thing that I handled"

_STEP = 0.25  # clips start on these, so that equal lengths are equal to the last digit
_MARGIN = 1.0  # narrators' times are loose
_LEAD = 0.5  # a next-action clip ends this long before the action
_AHEAD = 5.0  # what begins this soon after its end might also be called next
_TOGETHER = 0.3  # lines that start this close have no order
_LONGEST_GAP = 3.0
_NEIGHBOURS = 8

Span = tuple[float, float]


class Answer(NamedTuple):
    """An option, and the action that makes it true. `names` stands for the things in it, and
    `gist` is equal for answers that can stand in for each other."""

    text: str
    gist: str
    names: frozenset[str]
    action: Action


class Moment(NamedTuple):
    """Moments can be siblings if they have the same `task`, `question` and `cues`.

    A multimodal moment has two answers, each with the cue by which a dialogue points to it.
    `near` are the actions in and around the clip, and `named` the things that they may involve.
    """

    task: str
    question: str
    cues: tuple[str, ...]
    timeline: Timeline
    start: float
    end: float
    answers: tuple[Answer, ...]
    named: frozenset[str]
    near: Sequence[Action]

    def rules_out(self, answer: Answer) -> bool:
        """Whether another moment's answer is false here, as far as the narration can tell."""
        if not self.named.isdisjoint(answer.names):
            return False
        alike = (action for action in self.near if not action.verbs.isdisjoint(answer.action.verbs))
        return not any(action.vague or action.mentions & answer.names for action in alike)

    def suits(self, other: "Moment") -> bool:
        """Whether each of the two makes the other's answers false."""
        return all(map(self.rules_out, other.answers)) and all(map(other.rules_out, self.answers))


Finder = Callable[[Timeline, float], Iterator[Moment | None]]
"""Gives a timeline's moments for one type of question, with clips of the given length."""


def next_actions(timeline: Timeline, length: float) -> Iterator[Moment | None]:
    """The clip ends just before the action, which is the first to begin after it, and is new."""
    for action, said in _plain(timeline):
        end = _on_step(action.start - _LEAD)
        seen = timeline.during(end - length, end)
        coming = timeline.during(end, action.start + _TOGETHER)
        first = all(other is action or other.start < end for other in coming)
        if (
            first
            and seen
            and action.end <= timeline.end + _MARGIN
            and not any(map(action.is_like, seen))
        ):
            clip, until = (end - length, end), max(action.end, end + _AHEAD)
            yield _moment(
                NEXT_ACTION, "What do I do next?", timeline, clip, [_did(action, said)], until
            )


def objects(timeline: Timeline, length: float) -> Iterator[Moment | None]:
    for action, said in _plain(timeline):
        if said.usual and (clip := _around(timeline, length, action)):
            question = f"Which of these did I {said.usual}?"
            yield _moment(OBJECT, question, timeline, clip, [_thing(action, said)])


def actions(timeline: Timeline, length: float) -> Iterator[Moment | None]:
    """For a verb that is too rare to have a set of its own."""
    for action, said in _plain(timeline):
        if clip := _around(timeline, length, action):
            yield _moment(ACTION, "Which of these did I do?", timeline, clip, [_did(action, said)])


def places(timeline: Timeline, length: float) -> Iterator[Moment | None]:
    """Each moment is offered twice. The thing is named if it goes to four places, which is rare."""
    for name_it in (True, False):
        for action, said in _plain(timeline):
            if action.places and (clip := _around(timeline, length, action)):
                question = f"Where did I put {said.thing if name_it else 'something'}?"
                place = said.where
                names = action.places if name_it else action.places | action.things
                answer = Answer(place, meaning_key(place), names, action)
                yield _moment(PLACE, question, timeline, clip, [answer])


def befores(timeline: Timeline, length: float) -> Iterator[Moment | None]:
    for first, second in _in_a_row(timeline):
        yield _beside(BEFORE, timeline, length, first, anchor=second)


def afters(timeline: Timeline, length: float) -> Iterator[Moment | None]:
    for first, second in _in_a_row(timeline):
        yield _beside(AFTER, timeline, length, second, anchor=first)


def two_verbs(timeline: Timeline, length: float) -> Iterator[Moment | None]:
    """For multimodal sets: two things in one clip, told apart by what was done to each."""
    usable = [(action, said) for action, said in _plain(timeline) if said.usual]
    for number, earlier in enumerate(usable):
        for later in usable[number + 1 : number + _NEIGHBOURS]:
            pair = sorted((earlier, later), key=lambda part: str(part[1].usual))
            (first, _), (second, _) = pair
            apart = first.verbs.isdisjoint(second.verbs) and first.things.isdisjoint(second.things)
            if apart and (clip := _around(timeline, length, first, second)):
                seen = timeline.during(*clip)
                if not (_may_be_done(first, second, seen) or _may_be_done(second, first, seen)):
                    done = (verbs.past(str(said.usual)) for _, said in pair)
                    cues = tuple(f"something that I {verb}" for verb in done)
                    answers = [_thing(*part) for part in pair]
                    yield _moment(WHICH_THING, _WHICH, timeline, clip, answers, cues=cues)


def first_and_last(timeline: Timeline, length: float) -> Iterator[Moment | None]:
    """For multimodal sets: a clip that opens with one thing and closes with another."""
    for first, said in _plain(timeline):
        for lead in range(_NEIGHBOURS // 2):
            start = _on_step(first.start) - lead * _STEP
            seen = timeline.during(start + _TOGETHER, start + length - _TOGETHER)
            if len(seen) < 2 or seen[0] is not first or not (last := seen[-1]).wording:
                continue
            in_order = min(seen[1].start - first.start, last.start - seen[-2].start) > _TOGETHER
            ends_it = max(action.end for action in seen) <= last.end <= start + length
            if in_order and ends_it and first.mentions.isdisjoint(last.mentions):
                answers = [_thing(first, said), _thing(last, last.wording)]
                clip, cues = (start, start + length), _FIRST_AND_LAST
                yield _moment(WHICH_MOMENT, _WHICH, timeline, clip, answers, cues=cues)
                break


QUESTION_TYPES: dict[str, Finder] = {
    NEXT_ACTION: next_actions,
    OBJECT: objects,
    PLACE: places,
    BEFORE: befores,
    AFTER: afters,
    ACTION: actions,
}
MULTIMODAL_TYPES: dict[str, Finder] = {WHICH_THING: two_verbs, WHICH_MOMENT: first_and_last}


def _may_be_done(what: Action, to: Action, seen: Sequence[Action]) -> bool:
    """Whether the clip may show the verb of one action done to the thing of another."""
    return any(a.verbs & what.verbs and (a.vague or a.mentions & to.things) for a in seen)


def _in_a_row(timeline: Timeline) -> Iterator[tuple[Action, Action]]:
    """Plain actions of which the second clearly follows the first, with nothing in between."""
    for first, second in pairwise(timeline.actions):
        follows = max(first.start + _TOGETHER, first.span[1] - _LEAD) <= second.span[0]
        if (
            first.wording
            and second.wording
            and follows
            and second.start - first.end <= _LONGEST_GAP
        ):
            span = first.start - _TOGETHER, second.start + _TOGETHER
            if sum(action.start > span[0] for action in timeline.during(*span)) == 2:
                yield first, second


def _beside(
    task: str, timeline: Timeline, length: float, action: Action, anchor: Action
) -> Moment | None:
    """The question names the anchor, which the clip must show once."""
    clip, said = _around(timeline, length, action, anchor), anchor.wording
    if not (clip and said and action.wording):
        return None
    if sum(anchor.is_like(other) for other in timeline.during(*clip)) > 1:
        return None
    doing = f"{verbs.gerund(said.usual or said.verb)} {said.thing if said.usual else said.rest}"
    question = f"What did I do just {task} {doing}?"
    return _moment(task, question, timeline, clip, [_did(action, action.wording)])


def _plain(timeline: Timeline) -> Iterator[tuple[Action, Wording]]:
    return ((action, action.wording) for action in timeline.actions if action.wording)


def _did(action: Action, said: Wording) -> Answer:
    gist = f"{said.usual or said.verb} {meaning_key(said.rest)}"
    return Answer(f"{said.verb} {said.rest}", gist, action.things, action)


def _thing(action: Action, said: Wording) -> Answer:
    return Answer(said.thing, meaning_key(said.thing), action.things, action)


def _on_step(seconds: float) -> float:
    return math.floor(seconds / _STEP + 1e-9) * _STEP


def _around(timeline: Timeline, length: float, *shown: Action) -> Span | None:
    """A clip that holds these actions whole. Where in it they fall is drawn by lot, or the middle
    frame would always show the answer."""
    first, last = min(a.start for a in shown), min(max(a.end for a in shown), timeline.end)
    earliest = max(0.0, -_on_step(length - last))
    latest = _on_step(min(first, timeline.end - length))
    if earliest > latest or first >= last:
        return None
    lot = int(digest(first, last, length=8), 16)
    start = earliest + lot % (round((latest - earliest) / _STEP) + 1) * _STEP
    return start, start + length


def _moment(
    task: str,
    question: str,
    timeline: Timeline,
    clip: Span,
    answers: Sequence[Answer],
    until: float = 0.0,
    cues: tuple[str, ...] = (),
) -> Moment | None:
    """None if the clip reaches beyond what is known of the recording."""
    start, end = clip
    reach = start - _MARGIN, max(end, until) + _MARGIN
    if start < 0 or end > timeline.end or not timeline.covers(*reach):
        return None
    near = timeline.during(*reach)
    # Narration names only what is used. A caption also names furniture, to say where things are.
    involved = (action.handled if timeline.raw else action.mentions for action in near)
    named = frozenset[str]().union(*involved, *(answer.names for answer in answers))
    return Moment(task, question, cues, timeline, start, end, tuple(answers), named, near)
