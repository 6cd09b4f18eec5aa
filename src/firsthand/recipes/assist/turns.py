"""The turns of an episode: each a time, a question, a reference and its key points."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from pydantic import BaseModel, Field

from firsthand.construct.drafter import Drafter, Step
from firsthand.recipes.assist.checks import draft_faults, plan_faults
from firsthand.recipes.assist.plans import EpisodePlan, PlannedTurn, as_reference
from firsthand.recipes.assist.route import SLACK, Route, author, from_start, without
from firsthand.recipes.assist.spans import Span
from firsthand.schemas import ASSIST_SUBTASKS, Fault
from firsthand.schemas.item import SILENCE
from firsthand.workspace.assist_settings import AssistSettings

SAYS_NOTHING = "Says nothing"
_LEAD = 0.5  # a clip ends this long before the step that it asks about, since times are loose
_RUN_UP = 2.0  # the footage just before a question is never dull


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


@dataclass(frozen=True)
class Brief:
    """One episode to write. `gesture` names the clip that a gesture_based one shows."""

    span: Span
    route: Route
    subtask: str
    settings: AssistSettings
    gesture: str | None = None

    def plan(self, goal: str, prior: str, turns: Sequence[PlannedTurn]) -> EpisodePlan | Fault:
        """The plan with these turns, once it has passed every check."""
        whole, settings = self.span.footage, self.settings
        if self.subtask == "gesture_based" and turns:
            if len({turn.question for turn in turns} - {""}) > 1:
                return Fault("two-meanings", "the gesture stands for one question, in every turn")
            prior = f"{prior} When I make a hand signal, I am asking: {turns[0].question}".strip()
            shown = [{"gesture": self.gesture if turn.question else None} for turn in turns]
            turns = [turn.model_copy(update=u) for turn, u in zip(turns, shown, strict=True)]
        needed = [(turn.time - _RUN_UP, turn.time) for turn in turns]
        needed += [(t.seen_at - SLACK, t.seen_at + SLACK) for t in turns if t.seen_at is not None]
        plan = EpisodePlan(
            id=self.span.episode_id(self.subtask),
            video=whole.recording.name,
            recording=whole.recording.id,
            subtask=self.subtask,
            goal=goal,
            prior=prior,
            start=whole.start,
            dull=without(self.route.dull, needed, settings.dull_seconds),
            mode="picture" if self.subtask == "ocr_based" else settings.mode,
            voice=settings.voice,
            font=settings.font,
            steps=self.route.steps,
            turns=tuple(turns),
        )
        return next(chain(plan_faults(plan, whole.recording.info), draft_faults(plan)), plan)


def turns_step(drafter: Drafter, brief: Brief) -> Step[Written, EpisodePlan]:
    span, route, whole = brief.span, brief.route, brief.span.footage
    most = brief.settings.real_case_turns if span.long else brief.settings.turns
    least = (2 * most + 2) // 3 if span.long else 1

    def accept(reply: Written) -> EpisodePlan | Fault:
        if not least <= len(reply.turns) <= most:
            return Fault("wrong-length", f"there must be {least} to {most} turns")
        if any(not 0 < turn.time <= whole.seconds + SLACK for turn in reply.turns):
            return Fault("time-outside-clip", f"times must run from 0 to {whole.seconds:g} s")
        return brief.plan(reply.goal, reply.prior, [_planned(brief, t) for t in reply.turns])

    role, footage = author(drafter, span)
    values = {
        "seconds": whole.seconds,
        "captions": from_start(whole.start, route.captions),
        "goal": route.goal,
        "steps": from_start(whole.start, route.steps),
        "subtask": brief.subtask,
        "asks": ASSIST_SUBTASKS[brief.subtask].asks,
        "least": least,
        "most": most,
        "watching": footage is not None,
    }
    subject = span.episode_id(brief.subtask)
    return Step(
        "assist_turns",
        role,
        subject,
        Written,
        values,
        accept,
        footage,
        about=[brief.span.footage.recording],
    )


def _planned(brief: Brief, turn: WrittenTurn) -> PlannedTurn:
    whole, steps, answer = brief.span.footage, brief.route.steps, as_reference(turn.answer)
    time = min(whole.start + turn.time, whole.end)
    if turn.next_step and 0 < turn.next_step <= len(steps):
        begins = steps[turn.next_step - 1].start
        # A near miss is mended. A question asked well into its step is left to the checks.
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
