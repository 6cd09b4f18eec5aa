"""A moment: a clip with its answer, at which a question can be asked.

A moment also knows what happens in and around its clip, which says whether another moment's answer
is false there.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter

from firsthand.construct.matched import verbs
from firsthand.construct.matched.action_wording import Wording
from firsthand.construct.matched.actions import Action
from firsthand.construct.matched.nouns import without_families
from firsthand.construct.matched.timelines import Timeline
from firsthand.media.spans import Span
from firsthand.schemas import Origin, digest

NEXT_ACTION, OBJECT, PLACE, BEFORE, AFTER = "next-action", "object", "place", "before", "after"
ACTION, WHICH_THING, WHICH_MOMENT = "action", "which-thing", "which-moment"
_DEEDS = NEXT_ACTION, ACTION, BEFORE, AFTER  # their options name a verb as well as a thing

STEP = 0.25  # clips start on these, so that equal lengths are equal to the last digit
LEAD = 0.5  # a next-action clip ends this long before the action
TOGETHER = 0.3  # lines that start this close have no order
MARGIN = 1.0  # narrators' times are loose
_ROOM = 0.5  # and a caption's may be out by this much
_AHEAD = 5.0  # what begins this soon after a clip's end might also be called next
_HANDLED, _MENTIONS = attrgetter("handled"), attrgetter("mentions")


@dataclass(slots=True)
class RightAnswer:
    """An option, and the action that makes it true. `names` stands for the things in it, and
    `gist` is equal for answers that can stand in for each other."""

    text: str
    gist: str
    names: frozenset[str]
    action: Action


@dataclass(slots=True)
class Moment:
    """Moments can be siblings if they have the same `task`, `question` and `cues`.

    A multimodal moment has two answers, each with the cue by which a dialogue points to it.
    `near` are the actions in and around the clip, and `named` the things that they may involve.
    It has an `origin` if a model wrote its answer. Where the question is about order, `later` has
    the gists of what the clip shows after its answer.
    """

    task: str
    question: str
    cues: tuple[str, ...]
    timeline: Timeline
    start: float
    end: float
    answers: tuple[RightAnswer, ...]
    named: frozenset[str]
    near: Sequence[Action]
    origin: Origin | None = None
    later: frozenset[str] | None = None

    @property
    def place(self) -> str:
        """The video and the time of its line, as `show --dropped` gives them."""
        return f"{self.timeline.name}@{self.answers[0].action.start:g}"

    def rules_out(self, answer: RightAnswer) -> bool:
        """Whether another moment's answer is false here, as far as the narration can tell."""
        done, names = answer.action.verbs, answer.names
        if not self.timeline.checked:
            for action in self.near:
                may_be_it = action.vague or not action.mentions.isdisjoint(names)
                if may_be_it and not action.verbs.isdisjoint(done):
                    return False
            return self.named.isdisjoint(names)
        # Only what is plainly true here is kept out. Meaning is left to the writer and the check.
        names = without_families(names)
        if self.task in _DEEDS and not _is_part_of_any_use(answer.action):
            alike = (action for action in self.near if not action.verbs.isdisjoint(done))
            return not any(action.handled & names for action in alike)
        return self.named.isdisjoint(names)

    def suits(self, other: "Moment") -> bool:
        """Whether each of the two makes the other's answers false."""
        return all(map(self.rules_out, other.answers)) and all(map(other.rules_out, self.answers))

    def goes_on_to(self, others: Iterable["Moment"]) -> bool:
        """Whether a question of order has another option in this clip to put in order."""
        return self.later is None or any(own.answers[0].gist in self.later for own in others)


@dataclass(slots=True)
class Askable:
    """A question about an action, before the length of its clip is chosen. Most never become
    moments, so `clip` and `answer` are worked out only when they are needed, and only once."""

    task: str
    question: str
    timeline: Timeline
    action: Action
    clip: Callable[[Timeline, float, Action], Span | None]
    answer: Callable[[Action], RightAnswer]
    _answers: tuple[RightAnswer, ...] = ()
    _moments: dict[float, Moment | None] = field(default_factory=dict)

    def fitting(self, length: float) -> Span | None:
        """Its clip of this length, if the recording has one."""
        clip = self.clip(self.timeline, length, self.action)
        return clip if clip and clip[0] >= 0 and clip[1] <= self.timeline.end else None

    def moment(self, length: float) -> Moment | None:
        if length in self._moments:
            return self._moments[length]
        found = None
        if clip := self.clip(self.timeline, length, self.action):
            answers = self._answers = self._answers or (self.answer(self.action),)
            ahead = self.task == NEXT_ACTION
            found = moment_at(self.task, self.question, self.timeline, clip, answers, ahead=ahead)
        self._moments[length] = found
        return found


def _is_part_of_any_use(action: Action) -> bool:
    """To rinse a bowl is also to pick it up, but to carry one is not to rinse it."""
    moves = verbs.alike("take") | verbs.alike("put")
    return not (action.verbs.isdisjoint(moves) or (action.wording and action.wording.place))


def plain_actions(timeline: Timeline) -> Iterator[tuple[Action, Wording]]:
    """Those that can be asked about, each with its wording."""
    return ((action, action.wording) for action in timeline.actions if action.wording)


def on_step(seconds: float) -> float:
    """The last time, up to this one, at which a clip may start or end."""
    return math.floor(seconds / STEP + 1e-9) * STEP


def clip_holding(timeline: Timeline, length: float, *shown: Action) -> Span | None:
    """A clip that holds these actions whole. Where in it they fall is drawn by lot, or the middle
    frame would always show the answer."""
    first, last, end = shown[0].start, shown[0].end, timeline.end
    for action in shown[1:]:
        first, last = min(first, action.start), max(last, action.end)
    last = min(last, end)
    if timeline.checked and len(shown) == 1:
        first, last = _with_room(first, last, length)
    earliest = max(0.0, -on_step(length - min(last, end)))
    latest = on_step(min(max(0.0, first), end - length))
    if earliest > latest or first >= last:
        return None
    start = start_by_lot(earliest, latest, first, last)
    return start, start + length


def start_by_lot(earliest: float, latest: float, *action: float) -> float:
    """A step from `earliest` to `latest`, which the times of the action decide."""
    return earliest + _lot(*action) % (round((latest - earliest) / STEP) + 1) * STEP


@lru_cache(maxsize=2**13, typed=True)  # each action is tried for several types and lengths
def _lot(*times: float) -> int:
    return int(digest(*times, length=8), 16)


def _with_room(first: float, last: float, length: float) -> Span:
    """Captions are timed from a few frames, so a short action gets room on both sides. Of one that
    is longer than the clip, the middle is shown."""
    room = min(_ROOM, (length - 2 * STEP - (last - first)) / 2)
    return first - room, last + room


def clip_before(timeline: Timeline, length: float, action: Action) -> Span | None:
    """A clip that ends just before the action, which is the first to begin after it, and is new."""
    end = on_step(action.start - LEAD - (_ROOM if timeline.checked else 0))
    seen = False
    for other in timeline.during(end - length, action.start + TOGETHER):
        if other.start < end:
            seen = True
            if action.is_like(other):
                return None
        elif other is not action and other.end > end:
            return None
    return (end - length, end) if seen and action.end <= timeline.end + MARGIN else None


def clip_ending_with(timeline: Timeline, length: float, action: Action) -> Span | None:
    """A clip that ends when the action does, and in which no other action begins after it. It ends
    up to half a second sooner if the next action has begun by then."""
    end = -on_step(-action.end)
    others = (other.start for other in timeline.during(action.start, end) if other is not action)
    later = [start for start in others if start >= action.start - TOGETHER]
    end = on_step(min(end, timeline.end, *later))
    shown = end >= max(action.start + TOGETHER, min(action.end, timeline.end) - LEAD)
    return (end - length, end) if shown else None


def moment_at(
    task: str,
    question: str,
    timeline: Timeline,
    clip: Span,
    answers: Sequence[RightAnswer],
    *,
    ahead: bool = False,
    cues: tuple[str, ...] = (),
) -> Moment | None:
    """None if the clip reaches beyond what is known of the recording. With `ahead`, the answer
    lies after the clip, so whatever else follows it soon counts as near too."""
    start, end = clip
    until = max(answers[0].action.end, end + _AHEAD) if ahead else end
    margin = 0 if timeline.checked else MARGIN
    since, until = start - margin, until + margin
    if start < 0 or end > timeline.end or (timeline.raw and not timeline.covers(since, until)):
        return None
    near = timeline.during(since, until)
    # Narration names only what is used. A caption also names furniture, to say where things are.
    involved = map(_HANDLED if timeline.raw else _MENTIONS, near)
    named = answers[0].names.union(answers[-1].names, *involved)
    return Moment(task, question, cues, timeline, start, end, tuple(answers), named, near)
