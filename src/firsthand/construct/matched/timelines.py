"""What happens when in each recording: by its narration, or else by the watcher's captions."""

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from firsthand.construct.call_log import untraced
from firsthand.construct.captions import from_earlier_release, windows
from firsthand.construct.clip_checks import checks_clips
from firsthand.construct.drafter import Drafter
from firsthand.construct.matched.actions import Action, action_of, action_seen
from firsthand.construct.recordings import in_turn, narrated_videos, usable_windows
from firsthand.construct.spreading import STRETCH_SECONDS, Spread, SpreadVideo
from firsthand.models import Footage
from firsthand.schemas import Caption, Clip, Origin, Recording
from firsthand.workspace import Workspace

_ORIGINS = "caption-origins"
_SHORTEST_RECORDING = 1.0
_LONG_ACTION = 30.0
_SAME_ACTION_GAP = 2.0
_WINDOWS_IN_A_ROW = 4  # siblings come from one recording, so each needs some length captioned

Captioned = tuple[list[Caption], Origin] | None
"""A window's captions, or None if it has none."""


class _Index(NamedTuple):
    """For each action, its start and the latest end so far. The `long` ones are listed apart, as
    one of them would hide all the ends after it."""

    starts: list[float]
    reach: list[float]
    long: list[int]


class Timeline:
    """One recording's actions, read when they are first needed. It may have no footage.

    With `windows` it is raw footage: they are what the watcher has still to caption. It is
    `checked` if the watcher also checks each item on its clip, so that matching can leave doubtful
    cases to that.
    """

    def __init__(
        self,
        workspace: Workspace,
        name: str,
        source: str,
        recording: Recording | None,
        windows: Iterable[Footage] | None = None,
    ) -> None:
        self._store, self.source, self.recording = workspace.footage, source, recording
        self.name, self.raw = name, windows is not None
        self.key = recording.id if recording else name.casefold()
        self.origin, self.has_new_captions, self.checked = Origin(), False, False
        self._spans = self._store.captioned_spans(self.key) if self.raw else []
        self._captions = self._store.captions(self.key) if self.raw else []
        given = list(windows or ())
        self.windows = deque(w for w in given if not self.covers(w.start, w.end))
        self.passed_over = [(0.0, given[0].start), (given[-1].end, self.end)] if given else []

    @property
    def sources(self) -> set[str]:
        return {self.source, self.recording.source if self.recording else self.source}

    def clip(self, start: float, end: float) -> Clip:
        if self.recording:
            return Clip(video=self.recording.name, recording=self.key, start=start, end=end)
        return Clip(video=self.name, start=start, end=end)

    @cached_property
    def actions(self) -> list[Action]:
        """In order. Of an action that is told twice, by two narrators or in two captions, only the
        first telling keeps its wording."""
        if self.raw:
            told = [action_seen(caption, checked=self.checked) for caption in self._captions]
        else:
            told = list(map(action_of, self._store.narration_lines(self.name)))
        actions: list[Action] = []
        for action in sorted(told, key=lambda action: (action.start, action.end)):
            for earlier in actions[-3:]:
                if action.start - earlier.end < _SAME_ACTION_GAP and action.is_like(earlier):
                    action.wording = None
            actions.append(action)
        return actions

    @cached_property
    def _index(self) -> "_Index":
        actions, long, reach, latest = self.actions, [], [], 0.0
        for number, action in enumerate(actions):
            if action.end - action.start > _LONG_ACTION:
                long.append(number)
            else:
                latest = max(latest, action.end)
            reach.append(latest)
        return _Index([action.start for action in actions], reach, long)

    @cached_property
    def end(self) -> float:
        """Without footage, all that is known to exist is what was narrated."""
        if self.recording:
            return self.recording.info.duration
        return max((action.end for action in self.actions), default=0.0)

    def during(self, start: float, end: float) -> list[Action]:
        """The actions that can be seen at some time in this span."""
        actions, (starts, reach, long) = self.actions, self._index
        last = bisect_left(starts, end)
        first = bisect_left(reach, start, 0, last)
        near = actions[first:last]
        if long:
            near = [actions[number] for number in long if number < first] + near
        return [action for action in near if action.end > start]

    def forget_actions(self) -> None:
        """Free their memory. They are read again if they are needed."""
        for cached in ("actions", "_index"):
            vars(self).pop(cached, None)

    def covers(self, start: float, end: float) -> bool:
        """Whether all that happens in this span has been written down."""
        return not self.raw or self._within(self._spans, start, end)

    def is_read(self, start: float, end: float) -> bool:
        """Like `covers`, but what is `passed_over`, as poor or not chosen, needs no captions."""
        return self._within(sorted([*self._spans, *self.passed_over]), start, end)

    def _within(self, spans: Iterable[tuple[float, float]], start: float, end: float) -> bool:
        reached = max(start, 0.0)
        for first, last in spans:
            if first <= reached + 0.01:
                reached = max(reached, last)
        return reached >= min(end, self.end) - 0.01

    def add_captions(self, window: Footage, captions: Sequence[Caption]) -> None:
        self._spans = sorted([*self._spans, (window.start, window.end)])
        self._captions += captions
        self.has_new_captions = True
        self.forget_actions()


def _in_runs(timeline: Timeline, spread: Spread, video: SpreadVideo) -> list[list[Footage]]:
    """Its uncaptioned windows, in runs that are captioned together. Those of a long recording
    each cover one stretch, so two may share a window."""
    due = list(timeline.windows)
    if not spread.scatters(video):
        return [due[n : n + _WINDOWS_IN_A_ROW] for n in range(0, len(due), _WINDOWS_IN_A_ROW)]
    return [
        [window for window in due if window.start < end - 0.01 and window.end > start + 0.01]
        for start, end in windows(video.seconds, STRETCH_SECONDS)
    ]


class Timelines:
    """Those of the narrated videos, then those of the raw footage. `captioned` counts the windows
    that this run has given to the watcher. Footage that came with its own items is not read."""

    def __init__(self, drafter: Drafter, skipped: Counter[str], asked: Iterable[str]) -> None:
        self._drafter, workspace = drafter, drafter.workspace
        self.all = [
            Timeline(workspace, v.name, v.source, v.recording) for v in narrated_videos(workspace)
        ]
        self.captioned = 0
        narrated = {timeline.key for timeline in self.all}
        origins = workspace.db.notes(_ORIGINS)
        self.skipped, spread, runs = skipped, Spread(workspace), []
        usable = usable_windows(drafter, skipped, _SHORTEST_RECORDING, narrated.union(asked))
        for video, own in usable:
            recording = own[0].recording
            timeline = Timeline(workspace, recording.name, recording.source, recording, own)
            runs.append((video, [(timeline, run) for run in _in_runs(timeline, spread, video)]))
            # What an earlier release captioned is matched as it was, so a rerun buys nothing.
            earlier = any(from_earlier_release(workspace, window) for window in own)
            timeline.checked = checks_clips(drafter) and not earlier
            timeline.origin = Origin(models=(drafter.watcher.public_name,))
            if recording.id in origins:
                timeline.origin = Origin.model_validate_json(origins[recording.id])
            self.all.append(timeline)
        self._uncaptioned = deque(spread.over(runs, wanted=lambda pair: bool(pair[1])))

    @property
    def pending(self) -> bool:
        return bool(self._uncaptioned)

    def is_watchable(self, timeline: Timeline) -> bool:
        """Whether it comes before narration that has no footage, whose items no one can annotate.
        Raw footage does not if the watcher is small, as its captions make poor sets."""
        if not timeline.recording:
            return False
        chosen = self._drafter.choice.has_video(timeline.name, timeline.recording)
        return chosen and (not timeline.raw or self._drafter.watcher.can.time_events)

    def watchable_first(self) -> list[list[Timeline]]:
        """All of them, in groups. Each is to be used up before the next is begun."""
        first = [timeline for timeline in self.all if self.is_watchable(timeline)]
        rest = [timeline for timeline in self.all if not self.is_watchable(timeline)]
        return [first, rest] if first and not all(t.recording for t in rest) else [self.all]

    def nearest(self, home: Timeline) -> list[Timeline]:
        """All of them, the nearest by name first, as those are likeliest to show one room."""
        place = self.all.index(home)
        return in_turn([reversed(self.all[:place]), self.all[place:]])

    def next_windows(self, count: int) -> list[tuple[Timeline, Footage]]:
        """About `count` windows to caption: a stretch at a time, spread over the footage."""
        taken: list[tuple[Timeline, Footage]] = []
        while self._uncaptioned and len(taken) < count:
            timeline, run = self._uncaptioned.popleft()
            for window in (own for own in run if own in timeline.windows):
                timeline.windows.remove(window)
                if self._drafter.window_screen.passes(window, self.skipped):
                    taken.append((timeline, window))
                else:
                    timeline.passed_over.append((window.start, window.end))
        self.captioned += len(taken)
        return taken

    def add_captions(
        self, windows: Sequence[tuple[Timeline, Footage]], results: Sequence[Captioned]
    ) -> None:
        """A window whose call failed is left out, and is captioned in the next run."""
        workspace = self._drafter.workspace
        for (timeline, window), result in zip(windows, results, strict=True):
            if result:
                timeline.origin = untraced(result[1])  # its calls saw one window alone
                workspace.db.note(_ORIGINS, timeline.key, result[1].model_dump_json())
            if (window.start, window.end) in workspace.footage.captioned_spans(timeline.key):
                timeline.add_captions(window, result[0] if result else [])
