"""Groups moments into sets, so that each answer is true in its own clip and false in the others."""

import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Self

from firsthand.construct.matched.moments import ACTION, NEXT_ACTION, OBJECT, Askable, Moment
from firsthand.construct.matched.scope import Scope
from firsthand.construct.matched.siblings import LOOK_AHEAD, FreeMoment, Match, Use, greedy_matches
from firsthand.construct.matched.timelines import Timeline
from firsthand.construct.recordings import in_turn
from firsthand.construct.split_pools import SplitPools
from firsthand.media.spans import Span
from firsthand.schemas import Item, sets_of, video_of
from firsthand.workspace.question_type_settings import LONG_TYPES

OPTIONS = 4
_SHORTEST_CLIP = 1.0
_FEW_ACTIONS = 16
_LARGE_POOL = 64  # recordings, for a type whose moments are rare
_MOST_HELD = 20_000  # actions, at some kilobytes each with their moments


class QuestionType(NamedTuple):
    """A row of the table of question types, which is keyed by the items' `task`.

    `find` gives a timeline's moments for clips of a given length. With no `seconds`, the usual
    length is tried first, and then others for the lines that did not fit. The siblings of a
    `pooled` type may come from the several recordings of a pool. The moments of a
    `settled` one never change, so they are found once. `askable`, if it has that, lets the matcher
    pass over the lines that it has no use for.
    """

    find: Callable[[Timeline, float], Iterable[Moment | None]]
    options: int = OPTIONS
    seconds: float | None = None
    pooled: bool = False
    settled: bool = False
    askable: Callable[[Timeline], Iterable[Askable]] | None = None

    @classmethod
    def asking(cls, askable: Callable[[Timeline], Iterable[Askable]]) -> Self:
        """A type whose questions do not depend on the length of the clip."""

        def find(timeline: Timeline, length: float) -> Iterator[Moment | None]:
            return (own.moment(length) for own in askable(timeline))

        return cls(find, askable=askable)


def use_of(video: str, task: str | None, span: Span) -> Use:
    """Asking what was done and asking what it was done to come to the same."""
    return sys.intern(video.casefold()), OBJECT if task == ACTION else task or "", span


def use_by(item: Item) -> Use | None:
    return item.answer_span and use_of(video_of(item), item.task, item.answer_span)


def uses_of(moment: Moment) -> list[Use]:
    return [
        use_of(moment.timeline.key, moment.task, own.action.line.span) for own in moment.answers
    ]


_Questions = list[list[tuple[int, Use, Askable]]]
"""The lines that share each question, each with its number among all those of its type."""


class Matcher:
    """Hands out new sets of the given `types`, from each recording in turn.

    A short recording that cannot fill any set alone is matched with a few others like it.

    Only the first recordings are held in memory between their turns. Each of the rest gives
    `sets_a_turn` sets in a row, and is read again if its turn comes again.
    """

    def __init__(
        self,
        timelines: Sequence[Timeline],
        types: Mapping[str, QuestionType],
        stored: Iterable[Item],
        seconds: float,
        pools: SplitPools,
        scope: Scope,
    ) -> None:
        self.timelines = timelines = scope.in_order(timelines)
        self.types, self._pools, self._scope = types, pools, scope
        self._known = set(timelines)
        self._seconds = round(4 * seconds) / 4
        own = [item for item in stored if item.answer_span]
        self.used: set[Use] = set()
        self.count_as_used(own)
        own = [item for item in own if item.task in types]
        videos = ({video_of(item).casefold() for item in own} for own in sets_of(own).values())
        self.fills_alone = {own.pop() for own in videos if len(own) == 1}
        self._queue: deque[tuple[Timeline, ...]] = deque((t,) for t in timelines if t.recording)
        self._without_footage = [(timeline,) for timeline in timelines if not timeline.recording]
        self._found: dict[tuple[Timeline, ...], deque[Match]] = {}
        self._pooled = False
        self.sets_a_turn: float = 8
        self._given_in_turn = self._held_actions = 0
        self._held: set[tuple[Timeline, ...]] = set()
        self._sizes: dict[Timeline, int] = {}
        self._askable: dict[tuple[Timeline, ...], dict[str, _Questions]] = defaultdict(dict)
        self._settled: dict[tuple[Timeline, ...], dict[str, list[Moment]]] = defaultdict(dict)
        self._spare: dict[tuple[int, str], dict[Use, Moment]] = defaultdict(dict)

    def take(self, count: float) -> list[Match]:
        """Up to `count` sets. Their lines count as used until they are given back."""
        taken: list[Match] = []
        while len(taken) < count and (self._queue or self._refill()):
            group = self._queue.popleft()
            found = self._found.pop(group, None) or deque(self._matches(group))
            if not found:
                self._end_turn(group)
                continue
            uses = [use for moment in found[0] for use in uses_of(moment)]
            match, self._found[group] = found.popleft(), found
            if self.used.isdisjoint(uses):  # another recording of its pool may have been first
                taken.append(match)
                self.used.update(uses)
                if len(group) == 1 and all(moment.timeline in group for moment in match):
                    self.fills_alone.add(group[0].key)
            # Once all that were found are taken, another pass may match what is left.
            self._given_in_turn += 1
            if self._holds(group) or self._given_in_turn >= self.sets_a_turn:
                self._end_turn(group)
                self._queue.append(group)
            else:
                self._queue.appendleft(group)
        return taken

    def _holds(self, group: tuple[Timeline, ...]) -> bool:
        """Whether these recordings stay in memory. They do if there is still room."""
        if group not in self._held and self._held_actions < _MOST_HELD:
            self._held.add(group)
            self._held_actions += sum(len(timeline.actions) for timeline in group)
        return group in self._held

    def _end_turn(self, group: tuple[Timeline, ...]) -> None:
        self._given_in_turn = 0
        if not self._holds(group):
            self._found.pop(group, None)
            self._askable.pop(group, None)
            self._settled.pop(group, None)
            for timeline in (timeline for timeline in group if not timeline.raw):
                self._sizes[timeline] = self._size(timeline)
                timeline.forget_actions()

    def _size(self, timeline: Timeline) -> int:
        return self._sizes[timeline] if timeline in self._sizes else len(timeline.actions)

    @property
    def is_used_up(self) -> bool:
        """Whether `take` has found all that there is, until the timelines change."""
        return self._pooled and not self._queue

    def count_as_used(self, items: Iterable[Item]) -> None:
        self.used.update(filter(None, map(use_by, items)))

    def give_back(self, moments: Iterable[Moment]) -> None:
        """Free these moments for other sets."""
        moments = list(moments)
        self.used.difference_update(use for moment in moments for use in uses_of(moment))
        for timeline in {moment.timeline for moment in moments if moment.timeline.checked}:
            self._found.pop((timeline,), None)  # clips that have passed are used before new ones
        self.look_again(moment.timeline for moment in moments)

    def look_again(self, timelines: Iterable[Timeline]) -> None:
        """Call it when recordings have new captions, or new answers."""
        waiting = set(self._queue)
        fresh = (own for own in dict.fromkeys(timelines) if own in self._known)
        self._queue += [(own,) for own in fresh if (own,) not in waiting]
        self._pooled = False

    def _refill(self) -> bool:
        """Recordings with footage come first, as only their items can be annotated."""
        if self._without_footage:
            self._queue += self._without_footage
            self._without_footage = []
        elif not self._pooled:
            self._pooled = True
            short = (t for t in self.timelines if not t.windows and self._size(t) < _FEW_ACTIONS)
            for pool in self._pools.of(short, _about):
                if len(needy := tuple(t for t in pool if t.key not in self.fills_alone)) > 1:
                    self._queue.append(needy)
        return bool(self._queue)

    def _matches(self, group: tuple[Timeline, ...]) -> list[Match]:
        """Every set that these recordings have left, with the types of question in turn."""
        by_type, taken = [], set[Use]()
        for name, row in self.types.items():
            found: list[Match] = []
            unasked = self._unasked(group, name)
            for length in [row.seconds] if row.seconds else self._lengths(group, name):
                if unasked is None:
                    for moments in self._by_question(group, name, length):
                        free = [(n, own, uses_of(own)) for n, own in enumerate(moments)]
                        found += greedy_matches(free, row.options, taken)
                else:
                    for tried in _worth_trying(unasked, length, taken):
                        found += greedy_matches(self._scope.within(tried), row.options, taken)
            if found or name not in LONG_TYPES:  # which most recordings are too short for
                by_type.append(self._scope.along(group[0], found))
        # Each recording starts with another type, so that a small sample has them all.
        first = len(self.fills_alone) % max(1, len(by_type))
        return in_turn(by_type[first:] + by_type[:first])

    def _unasked(self, group: tuple[Timeline, ...], task: str) -> _Questions | None:
        """None if the type has no such short cut, or the recordings' actions may yet change."""
        askable = self.types[task].askable
        if not askable or any(timeline.raw for timeline in group):
            return None
        if task not in self._askable[group]:
            asking = defaultdict(list)
            for number, own in enumerate(own for timeline in group for own in askable(timeline)):
                asking[own.question].append((number, own))
            self._askable[group][task] = [
                [(n, use_of(own.timeline.key, task, own.action.line.span), own) for n, own in lines]
                for lines in asking.values()
                if len(lines) >= OPTIONS
            ]
        questions = self._askable[group][task]
        return [[line for line in lines if line[1] not in self.used] for lines in questions]

    def _by_question(
        self, group: tuple[Timeline, ...], task: str, length: float
    ) -> Iterator[list[Moment]]:
        """The unused moments that could be siblings, the sure ones first."""
        row, asking = self.types[task], defaultdict(list)
        if (found := self._settled[group].get(task)) is None:
            found = [m for timeline in group for m in row.find(timeline, length) if m]
        if row.settled:
            self._settled[group][task] = found
        for moment in found:
            if self.used.isdisjoint(uses_of(moment)) and self._scope.has(moment):
                asking[moment.question, moment.cues].append(moment)
        for moments in asking.values():
            if row.pooled and len(group) == 1:
                yield self._with_pool(moments)
            else:
                yield sorted(moments, key=_is_doubtful)

    def _with_pool(self, moments: Sequence[Moment]) -> list[Moment]:
        """With the unused moments that the pool's other recordings have for the same question."""
        spare = self._spare[self._pool_of[moments[0].timeline], moments[0].question]
        spare.update((uses_of(moment)[0], moment) for moment in moments)
        return [spare[use] for use in sorted(spare) if use not in self.used]

    @cached_property
    def _pool_of(self) -> dict[Timeline, int]:
        by_name = sorted(self.timelines, key=lambda timeline: timeline.name)
        pools = self._pools.of(by_name, _about, _LARGE_POOL)
        return {timeline: number for number, pool in enumerate(pools) for timeline in pool}

    def _lengths(self, group: Sequence[Timeline], task: str) -> Iterable[float]:
        """Those of clips, in the order in which they are tried."""
        usual = self._seconds
        lengths = [usual, usual / 2, 2 * usual, usual / 4]
        if all(timeline.checked for timeline in group):
            # A short clip rules out more options, and is checked on fewer frames. But it shows too
            # little of a task to foresee a step.
            lengths = [usual, usual / 2] if task == NEXT_ACTION else [usual / 2, usual]
        if len(group) > 1:
            lengths.insert(1, min(usual, *(timeline.end for timeline in group)))
        return dict.fromkeys(int(4 * length) / 4 for length in lengths if length >= _SHORTEST_CLIP)


def _is_doubtful(moment: Moment) -> bool:
    return not all(answer.action.clear for answer in moment.answers)


def _about(timeline: Timeline) -> tuple[str, ...]:
    """A pool is of one source, so that no set carries a private source's words to another."""
    return timeline.key, str(bool(timeline.recording)), *sorted(timeline.sources)


def _worth_trying(questions: _Questions, length: float, taken: set[Use]) -> list[list[FreeMoment]]:
    """The free moments of each question that has enough for a set. Each comes with its place among
    all the question's moments, and the questions come in the order of their first."""
    tries = []
    for lines in questions:
        if len([use for _, use, _ in lines if use not in taken]) < OPTIONS:
            continue
        free: list[FreeMoment] = []
        place, first = 0, None
        places_matter = len(lines) > LOOK_AHEAD
        for number, use, askable in lines:
            if use not in taken:
                if not (moment := askable.moment(length)):
                    continue
                free.append((place, moment, (use,)))
            elif (first is None or places_matter) and not askable.fitting(length):
                continue
            place += 1
            first = number if first is None else first
        if len(free) >= OPTIONS:
            tries.append((first, free))
    return [free for _, free in sorted(tries)]
