"""The assist recipe's options and method (OmniAssistBench, section 2)."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from firsthand.construct.captions import caption_steps
from firsthand.construct.drafter import Drafter, together
from firsthand.construct.recipe import Recipe
from firsthand.construct.recordings import REMEDIES, nothing_to_build
from firsthand.construct.work import STAND_IN, Plan, Planned, Work
from firsthand.recipes.assist.episode_clips import render_clips
from firsthand.recipes.assist.episode_outlines import EpisodeOutline, Route
from firsthand.recipes.assist.episode_plans import (
    PLANS,
    EpisodePlan,
    RouteStep,
    episode,
    episodes_in,
    subtask_named,
    write_plan,
)
from firsthand.recipes.assist.footage_spans import FootageSpan, gesture_named, spans_of
from firsthand.recipes.assist.steps import (
    by_pattern,
    goal_step,
    infer_route,
    route_step,
    thing_step,
    turns_step,
    write_turns,
)
from firsthand.recipes.assist.turn_templates import TEMPLATES
from firsthand.schemas import ASSIST_SUBTASKS, Caption, FirsthandError, Item, Origin, Progress
from firsthand.schemas.tasks import REAL_CASE
from firsthand.workspace import Role

_GESTURE = "gesture_based"
_CAUSES_TOLD = 5
_REMEDIES = REMEDIES | {"too-short": "videos under two seconds are too short"}


@dataclass(frozen=True)
class Assist(Recipe):
    """`gesture` names a short video, already added, that gesture_based episodes show."""

    subtasks: Sequence[str] = ()
    gesture: str | None = None
    name: ClassVar[str] = "assist"
    roles: ClassVar[tuple[Role, ...]] = ("writer", "watcher")

    def start(self, drafter: Drafter, limit: int | None, progress: Progress) -> Work:
        return _AssistRun(drafter, limit, self._chosen(drafter), self.gesture, progress)

    def _chosen(self, drafter: Drafter) -> list[str]:
        able = list(TEMPLATES if by_pattern(drafter) else ASSIST_SUBTASKS)
        chosen = list(dict.fromkeys(map(subtask_named, self.subtasks)))
        if beyond := [name for name in chosen if name not in able]:
            raise FirsthandError(
                f"Small models cannot write {', '.join(beyond)}. Name a larger writer under "
                f"[models], write a plan for --plan, or choose from {', '.join(able)}."
            )
        if _GESTURE in chosen and not self.gesture:
            raise FirsthandError(f"{_GESTURE} needs a clip of the gesture. Name it with --gesture.")
        if self.gesture and chosen and _GESTURE not in chosen:
            raise FirsthandError(f"--gesture is for {_GESTURE}. Add --subtask {_GESTURE}.")
        if self.gesture:  # whoever names a gesture wants it used, however low the limit
            able.sort(key=lambda name: name != _GESTURE)
        return chosen or [name for name in able if name != _GESTURE or self.gesture]


class _AssistRun(Work):
    def __init__(
        self,
        drafter: Drafter,
        limit: int | None,
        subtasks: list[str],
        gesture: str | None,
        progress: Progress,
    ) -> None:
        super().__init__(drafter, limit)
        self._subtasks, self._gesture, self._progress = subtasks, gesture, progress
        self._settings = drafter.settings.assist
        self._gestures = {gesture: gesture_named(self.workspace, gesture)} if gesture else {}
        self._stored = set(self.workspace.items.ids())
        self._told: set[tuple[str, ...]] = set()
        self._tried = set(self._stored)
        self._routes: dict[FootageSpan, tuple[Route, Origin] | None] = {}
        self._have = Counter(i.task for i in episodes_in(self.workspace) if i.task in subtasks)
        self.total = self._have.total()

        spans = spans_of(drafter, {g.id for g in self._gestures.values()}, self.skipped)
        if not any(map(self._possible, spans)):
            causes = [_REMEDIES[reason] for reason in self.skipped]
            if spans:
                causes = [f"a real case needs {self._settings.real_case_seconds:g} s of one video"]
            raise nothing_to_build(causes, "footage")
        self._queue = deque(sorted(spans, key=self._episodes_of))

    async def advance(self) -> bool:
        spans = self._take(min(self.wave, self.room))
        new = [span for span in spans if span not in self._routes]
        routes = await together(infer_route(self.drafter, span) for span in new)
        self._routes |= dict(zip(new, routes, strict=True))
        planned, outlines = self._have.copy(), []
        for span in spans:
            if not (inferred := self._routes[span]):
                continue
            if outline := self._outline(span, inferred[0], planned):
                outlines.append((outline, inferred[1]))
            elif span in new and not self._episodes_of(span):
                self.skipped["suits-no-subtask"] += 1
        drafts = await together(write_turns(self.drafter, *outline) for outline in outlines)
        episodes = [
            (draft[0], episode(draft[0], outline.span.footage.recording, self._gestures, draft[1]))
            for (outline, _), draft in zip(outlines, drafts, strict=True)
            if draft
        ]
        clips = render_clips(self.drafter, [item for _, item in episodes], self._progress)
        for plan, item in episodes if clips else ():
            self._store(plan, item, clips[item.id])
        self.grow()
        return bool(spans)

    async def finish(self) -> None:
        if self.made:
            folder = self.workspace.root / PLANS
            self.notes.append(f"The plans are in {folder}. Edit one, and load it with --plan.")
        if self.limit and self.room > 0 and self.made and not self._queue:
            self.notes.append(f"There is too little footage for {self.limit} episodes.")

    def plan(self) -> Planned:
        steps: Plan = []
        items, planned, watched = 0, self._have.copy(), set()
        while items < self.room and (spans := self._take(1)):
            (span,) = spans
            whole = span.footage
            seen = [
                Caption(start=w.start, end=w.end, kind="human-object", text=STAND_IN)
                for w in span.windows
            ]
            taken = (RouteStep(start=whole.start, end=whole.end, text=STAND_IN),)
            route = Route(STAND_IN, taken, (), tuple(self._subtasks), seen)
            if not (outline := self._outline(span, route, planned)):
                continue
            if span not in watched and not self._episodes_of(span):
                steps += [step for w in span.windows for step in caption_steps(self.drafter, w)]
                if by_pattern(self.drafter):
                    steps += [thing_step(span, seen[0]), goal_step(span, [STAND_IN])]
                else:
                    steps.append(route_step(self.drafter, span, seen))
            steps += [] if by_pattern(self.drafter) else [turns_step(self.drafter, outline)]
            watched.add(span)
            self._stored.add(span.episode_id(outline.subtask))
            items += 1
        return Planned(items, steps)

    def _possible(self, span: FootageSpan) -> list[str]:
        return [name for name in self._subtasks if (name == REAL_CASE) == span.long]

    def _episodes_of(self, span: FootageSpan) -> int:
        return sum(span.episode_id(name) in self._stored for name in self._possible(span))

    def _take(self, count: float) -> list[FootageSpan]:
        """The next spans that have room for an episode, and a sub-task that was not tried."""
        spans: list[FootageSpan] = []
        while self._queue and len(spans) < count:
            span = self._queue.popleft()
            untried = any(span.episode_id(name) not in self._tried for name in self._possible(span))
            if untried and self._episodes_of(span) < self._settings.episodes_per_span:
                spans.append(span)
        return spans

    def _outline(
        self, span: FootageSpan, route: Route, planned: Counter[str]
    ) -> EpisodeOutline | None:
        """The span's next episode, after which it waits for another turn."""
        suited = [name for name in self._possible(span) if name in route.suits]
        if not (left := [name for name in suited if span.episode_id(name) not in self._tried]):
            return None
        subtask = min(left, key=planned.__getitem__)
        planned[subtask] += 1
        self._tried.add(span.episode_id(subtask))
        self._queue.append(span)
        return EpisodeOutline(span, route, subtask, self._settings, self._gesture)

    def _store(self, plan: EpisodePlan, item: Item, clips: list[str] | FirsthandError) -> None:
        if isinstance(clips, FirsthandError):
            self.skipped["cannot-be-rendered"] += 1
            if clips.args not in self._told and len(self._told) < _CAUSES_TOLD:
                self._told.add(clips.args)
                self.notes.append(f"An episode of {item.clip.video} is left out. {clips}")
            return
        if not (path := self.workspace.root / PLANS / f"{plan.id}.toml").exists():
            write_plan(path, plan, clips)
        self.workspace.items.put(item)
        self._stored.add(item.id)
        self._have[plan.subtask] += 1
        self.made.append(item)
        self.total += 1
