"""Chooses which span gets an episode next, and of which sub-task, so that they stay even."""

from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence

from firsthand.construct.recordings import REMEDIES, nothing_to_build
from firsthand.construct.scheduler import RecipeRun
from firsthand.recipes.assist.episode_outlines import EpisodeOutline, Route
from firsthand.recipes.assist.episode_plans import episodes_in
from firsthand.recipes.assist.footage_spans import FootageSpan
from firsthand.schemas import ASSIST_SUBTASKS, Item, Origin
from firsthand.schemas.task_taxonomy import REAL_CASE

_REMEDIES = REMEDIES | {"too-short": "videos under two seconds are too short"}


class SubtaskBalance:
    """A queue of spans, those with the fewest episodes first. One that is given an episode goes to
    the back, until it has `assist.episodes_per_span` or has been tried for every sub-task.

    Raises:
        FirsthandError: No span could give any of the `subtasks`.
    """

    def __init__(
        self,
        run: RecipeRun,
        spans: Sequence[FootageSpan],
        subtasks: Sequence[str],
        gesture: str | None,
    ) -> None:
        self._subtasks, self._gesture, self._skipped = subtasks, gesture, run.skipped
        self._screen = run.drafter.window_screen
        self._settings = run.workspace.settings.assist
        if not spans:
            raise nothing_to_build((_REMEDIES[reason] for reason in run.skipped), "footage")
        if not any(map(self._possible, spans)):
            cause = f"a real case needs {self._settings.real_case_seconds:g} s of one video"
            raise nothing_to_build([cause], "footage")
        self._stored = set(run.workspace.items.ids())
        self._tried = set(self._stored)
        self._outlined: set[FootageSpan] = set()
        self._episodes = {item.id: item for item in episodes_in(run.workspace)}
        self._have = Counter(i.task for i in self._episodes.values() if i.task in subtasks)
        self._queue = deque(sorted(spans, key=self._episodes_of))

    @property
    def total(self) -> int:
        """How many episodes of the sub-tasks the workspace holds."""
        return self._have.total()

    @property
    def used_up(self) -> bool:
        """Whether no span is left in the queue."""
        return not self._queue

    def take(self, count: int) -> list[FootageSpan]:
        """The next spans that have room for an episode, and a sub-task that was not tried."""
        spans: list[FootageSpan] = []
        while self._queue and len(spans) < count:
            span = self._queue.popleft()
            has_room = self._episodes_of(span) < self._settings.episodes_per_span
            if has_room and self._untried(span) and self._is_mostly_good(span):
                spans.append(span)
        return spans

    def outlines(self, routes: Mapping[FootageSpan, tuple[Route, Origin]]) -> list[EpisodeOutline]:
        """The next episode of each span that suits a sub-task."""
        planned, outlines = self._have.copy(), []
        for span, (route, origin) in routes.items():
            if suited := [name for name in self._untried(span) if name in route.suits]:
                subtask = min(suited, key=planned.__getitem__)
                planned[subtask] += 1
                self._tried.add(span.episode_id(subtask))
                self._outlined.add(span)
                self._queue.append(span)
                known = span, route, origin, subtask, self._settings, self._gesture
                outlines.append(EpisodeOutline(*known, self._earlier(span)))
            elif span not in self._outlined and not self._episodes_of(span):
                self._skipped["suits-no-subtask"] += 1
        return outlines

    def count(self, episodes: Iterable[Item]) -> None:
        """Count episodes as stored."""
        for item in episodes:
            self._stored.add(item.id)
            self._episodes[item.id] = item
            self._have[item.task] += 1

    def _earlier(self, span: FootageSpan) -> tuple[Item, ...]:
        ids = set(map(span.episode_id, ASSIST_SUBTASKS))
        return tuple(item for id_, item in self._episodes.items() if id_ in ids)

    def _is_mostly_good(self, span: FootageSpan) -> bool:
        """The poor windows of a span that is used get no captions, and so pass for dull ones."""
        return 2 * len(list(self._screen.passing(span.windows, self._skipped))) >= len(span.windows)

    def _possible(self, span: FootageSpan) -> list[str]:
        return [name for name in self._subtasks if (name == REAL_CASE) == span.long]

    def _untried(self, span: FootageSpan) -> list[str]:
        return [name for name in self._possible(span) if span.episode_id(name) not in self._tried]

    def _episodes_of(self, span: FootageSpan) -> int:
        return sum(span.episode_id(name) in self._stored for name in self._possible(span))
