"""The user's goal and the steps taken, which fix the route, and the stretches that are dull."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from firsthand.construct.drafter import Drafter, Step
from firsthand.media.spans import merged
from firsthand.media.timeline import remainder
from firsthand.models import Footage
from firsthand.recipes.assist.plans import RouteStep
from firsthand.recipes.assist.spans import Span
from firsthand.schemas import ASSIST_SUBTASKS, Caption, Fault
from firsthand.schemas.tasks import REAL_CASE
from firsthand.workspace import Role

Stretches = tuple[tuple[float, float], ...]

SLACK = 1.0
"""Models round their times, so this much is kept on each side of what matters."""


@dataclass(frozen=True)
class Route:
    """Times are seconds of the recording. `suits` are the sub-tasks that the span could test."""

    goal: str
    steps: tuple[RouteStep, ...]
    dull: Stretches
    suits: tuple[str, ...]
    captions: Sequence[Caption] = ()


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


def author(drafter: Drafter, span: Span) -> tuple[Role, Footage | None]:
    """Who writes about a span, and what they see. The writer goes by the captions alone where the
    watcher is small, or the span too long to watch in one call."""
    blind = drafter.watcher.small or (span.long and not drafter.writer.small)
    return ("writer", None) if blind else ("watcher", span.footage)


def route_step(drafter: Drafter, span: Span, captions: Sequence[Caption]) -> Step[Inferred, Route]:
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

    role, footage = author(drafter, span)
    values = {
        "seconds": whole.seconds,
        "captions": from_start(whole.start, captions),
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
        about=[span.footage.recording],
    )


def from_start(start: float, timed: Iterable[Caption | RouteStep]) -> list[TakenStep]:
    """As a model is told them: timed from the start of its footage."""
    return [TakenStep(start=t.start - start, end=t.end - start, text=t.text) for t in timed]


def without(
    stretches: Iterable[tuple[float, float]], holes: Iterable[tuple[float, float]], shortest: float
) -> Stretches:
    """The stretches, joined where they meet, less the holes and what is left too short."""
    holes = list(holes)
    left = (part for span in merged(sorted(stretches), 0.001) for part in remainder(*span, holes))
    return tuple((round(a, 3), round(b, 3)) for a, b in left if b - a >= shortest)


def _padded(timed: Iterable[Caption | RouteStep]) -> list[tuple[float, float]]:
    return [(part.start - SLACK, part.end + SLACK) for part in timed]
