"""Four-option questions about a captioned window: its context, and the next action."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field

from firsthand.construct.blind_trials import from_options
from firsthand.construct.captions import caption, subject
from firsthand.construct.drafter import Drafter, Step, together
from firsthand.construct.wording_checks import alike_in_form, wording_fault
from firsthand.models import Footage
from firsthand.schemas import (
    Caption,
    Fault,
    Item,
    digest,
    form_faults,
    options_of,
    question_id,
    seeded,
)
from firsthand.schemas.text import mentions, overlap

CONTEXT, NEXT_ACTION = "context_understanding", "next_action"
_LEAD = 0.5  # the clip ends this long before the action, since captions are timed loosely
_SHORTEST_CLIP = 1.0
_ALIKE = 0.6


class Choices(BaseModel):
    answer: str
    wrong: list[str] = Field(min_length=3, max_length=3)


class Question(BaseModel):
    question: str
    answer: str
    wrong: list[str] = Field(min_length=3, max_length=3)


def item_id(window: Footage, task: str) -> str:
    return "q" + digest(window.recording.id, window.start, window.end, task, length=10)


def question_steps(
    drafter: Drafter, window: Footage, captions: Sequence[Caption]
) -> list[Step[Any, Item]]:
    """A step for the context question, and one for the next action if the window has one."""
    rng = seeded(drafter.settings.seed, subject(window))
    steps = [_step(drafter, window, CONTEXT, captions, rng.choice(captions))]
    # The action must be news: the clip, which ends before it, may not show the same thing.
    fresh = [
        action
        for action in captions
        if action.start - _LEAD >= window.start + _SHORTEST_CLIP
        and (before := [c for c in captions if c.start < action.start])
        and all(overlap(c.text, action.text) < _ALIKE for c in before)
    ]
    if fresh:
        steps.append(_step(drafter, window, NEXT_ACTION, captions, rng.choice(fresh)))
    return steps


async def questions_from(drafter: Drafter, window: Footage) -> list[Item]:
    captioned = await caption(drafter, window)
    if not captioned:
        return []
    captions, origin = captioned
    steps = question_steps(drafter, window, captions)
    if len(steps) == 1:
        fault = Fault("no-next-action", "nothing new happens after the start of the window")
        drafter.drop(item_id(window, NEXT_ACTION), "next_action", subject(window), fault, "")
    drafts = await together(drafter.draft(step, audit=from_options) for step in steps)
    return [
        item.model_copy(update={"origin": origin.then(later)})
        for item, later in filter(None, drafts)
    ]


def _step(
    drafter: Drafter, window: Footage, task: str, captions: Sequence[Caption], target: Caption
) -> Step[Any, Item]:
    # A small watcher can describe a frame but not write a question, so the writer does it blind.
    blind = drafter.watcher.small
    small = drafter.writer.small if blind else False
    end = round(target.start - _LEAD, 3) if task == NEXT_ACTION else window.end
    clip = replace(window, end=end).clip
    shown = [c for c in captions if task == CONTEXT or c.start < target.start]

    def accept(reply: Question | Choices) -> Item | Fault:
        question = reply.question.strip() if isinstance(reply, Question) else "What happens next?"
        texts = alike_in_form([reply.answer, *reply.wrong])
        options = options_of(texts)
        item = Item(
            id=item_id(window, task),
            clip=clip,
            question=question,
            question_id=question_id(clip, question),
            options=tuple(sorted(options, key=lambda option: option.id)),
            answer=options[0].id,
            task=task,
            source=window.recording.source,
        )
        evidence = " ".join(c.text for c in (captions if task == CONTEXT else [target]))
        if blind and not mentions(evidence, texts[0]):
            return Fault("answer-not-seen", "the answer must use the words of what was seen")
        if blind and any(mentions(evidence, wrong, [texts[0], question]) for wrong in texts[1:]):
            return Fault("second-answer", "a wrong option is also true")
        return next(form_faults(item), None) or wording_fault(item) or item

    values = {
        "captions": [_from(window.start, c) for c in shown],
        "target": _from(window.start, target),
        "ends": end - window.start,
        "watching": not blind,
    }
    return Step(
        prompt="context_question" if task == CONTEXT else "next_action",
        role="writer" if blind else "watcher",
        subject=item_id(window, task),
        schema=Choices if small and task == NEXT_ACTION else Question,
        values=values,
        accept=accept,
        footage=None if blind else window,
        about=[window.recording],
    )


def _from(start: float, seen: Caption) -> Caption:
    return seen.model_copy(update={"start": seen.start - start, "end": seen.end - start})
