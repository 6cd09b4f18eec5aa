"""Single four-option questions about a window of footage: its context, and the next action."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from firsthand.construct.blind_trials import from_options
from firsthand.construct.captions import caption, from_earlier_release, subject
from firsthand.construct.clip_checks import check_fault, check_step, note_seen
from firsthand.construct.drafter import Drafter, Step, together
from firsthand.construct.dry_run_replies import made_up
from firsthand.construct.recordings import nothing_to_build, usable_windows
from firsthand.construct.scheduler import Phase, RecipeRun
from firsthand.construct.spreading import Spread
from firsthand.construct.wording_checks import alike_in_form, wording_fault
from firsthand.models import Footage
from firsthand.schemas import (
    Caption,
    Fault,
    Item,
    Origin,
    Recording,
    digest,
    form_faults,
    options_of,
    question_id,
    seeded,
)
from firsthand.text.languages import english_only
from firsthand.text.words import mentions, overlap

CONTEXT, NEXT_ACTION = "context_understanding", "next_action"
_LEAD = 0.5  # the clip ends this long before the action, since captions are timed loosely
_SHORTEST_CLIP = 1.0
QUESTIONS_A_WINDOW = 2
_ALIKE = 0.6
_TAKEN_UP = "taken-up-windows"


class WrittenOptions(BaseModel):
    answer: str
    wrong: list[str] = Field(min_length=3, max_length=3)


class Question(BaseModel):
    question: str
    answer: str
    wrong: list[str] = Field(min_length=3, max_length=3)


def item_id(window: Footage, task: str) -> str:
    return "q" + digest(window.recording.id, window.start, window.end, task, length=10)


def unasked_windows(
    drafter: Drafter, skipped: Counter[str], stored: Sequence[Item]
) -> list[Footage]:
    """The windows that lack a question among the `stored` items, spread and not yet screened.

    A recording that came with imported items is passed over.
    """
    known = {item.id for item in stored}
    imported = (clip for item in stored if item.origin.recipe is None for clip in item.clips)
    asked = {clip.recording for clip in imported if clip.recording}
    dropped = {drop.subject for drop in drafter.workspace.items.drops()}
    taken_up = drafter.workspace.db.notes(_TAKEN_UP)

    def lacks_one(window: Footage) -> bool:
        ids = {item_id(window, task) for task in (CONTEXT, NEXT_ACTION)}
        # What an earlier release made of a window stands: today's prompts would pay for it again.
        tried = (ids & known or ids & dropped) and subject(window) not in taken_up
        return not (ids <= known or (tried and from_earlier_release(drafter.workspace, window)))

    usable = usable_windows(drafter, skipped, _SHORTEST_CLIP, asked)
    return Spread(drafter.workspace).over(usable, lacks_one)


def is_barred(drafter: Drafter, question: Item, recordings: Mapping[str, Recording]) -> bool:
    """Whether the question or its footage is from a source that the models may not be shown."""
    recording = recordings.get(question.clip.recording or "")
    return question.source in drafter.barred or bool(
        recording and recording.source in drafter.barred
    )


async def single_questions(run: RecipeRun) -> None:
    """The method of a run that drafts these questions and nothing else."""
    drafter, workspace = run.drafter, run.workspace
    stored, withdrawn = workspace.items.all(), workspace.items.withdrawn()
    recordings = workspace.footage.all()
    for question in stored:
        if question.is_source_question and question.id not in withdrawn:
            if is_barred(drafter, question, recordings):
                run.skipped["local-only"] += 1
            elif question.origin.recipe:
                run.total += 1
    if not (windows := unasked_windows(drafter, run.skipped, stored)):
        if not run.total:
            raise nothing_to_build(run.skipped, "footage")
        run.advise("Unmatched questions are drafted from footage, and none is left.")
    good = drafter.window_screen.passing(windows, run.skipped)
    await run.in_waves(Phase(good, partial(questions_from, drafter), items_each=QUESTIONS_A_WINDOW))


def _steps(drafter: Drafter, window: Footage, captions: Sequence[Caption]) -> list[Step[Any, Item]]:
    """A step for the context question, and one for the next action if the window has one."""
    rng = seeded(drafter.settings.seed, subject(window))
    clear = [seen for seen in captions if seen.clear]
    steps = [_step(drafter, window, CONTEXT, captions, rng.choice(clear))]
    # The action must be news: the clip, which ends before it, may not show the same thing.
    fresh = [
        action
        for action in clear
        if action.foreseeable
        and action.start - _LEAD >= window.start + _SHORTEST_CLIP
        and (before := [c for c in captions if c.start < action.start])
        and all(overlap(c.text, action.text) < _ALIKE for c in before)
    ]
    if fresh:
        steps.append(_step(drafter, window, NEXT_ACTION, captions, rng.choice(fresh)))
    return steps


async def questions_from(drafter: Drafter, window: Footage) -> list[Item]:
    """Caption the window, and draft its questions from the captions."""
    if from_earlier_release(drafter.workspace, window):
        # What this run makes of it, or leaves half done, must not pass for that release's work.
        drafter.workspace.db.note(_TAKEN_UP, subject(window), "")
    captioned = await caption(drafter, window)
    if not captioned:
        return []
    captions, origin = captioned
    if not any(seen.clear for seen in captions):
        fault = Fault("hard-to-see", "the watcher could make out no action for sure")
        drafter.drop(item_id(window, CONTEXT), "context_question", subject(window), fault, "")
        return []
    steps = _steps(drafter, window, captions)
    if len(steps) == 1:
        fault = Fault("no-next-action", "nothing new happens after the start of the window")
        drafter.drop(item_id(window, NEXT_ACTION), "next_action", subject(window), fault, "")
    items = await together(_drafted_and_checked(drafter, step, origin) for step in steps)
    return [item for item in items if item]


async def _drafted_and_checked(
    drafter: Drafter, step: Step[Any, Item], origin: Origin
) -> Item | None:
    """A question that fails the clip check is not written again: the fault is in the footage or
    its captions, and each try would pay for the frames."""
    if not (drafted := await drafter.draft(step, audit=from_options)):
        return None
    item, origin = drafted[0], origin.then(drafted[1])
    if check := check_step(drafter, item, ahead=item.task == NEXT_ACTION):
        if not (checked := await drafter.draft(check)):
            return None
        if fault := check_fault(item, checked[0], check.role):
            shown = f"{item.question} {item.text_of(item.answer)}"
            if drafter.refuses(digest(item.content(), fault), check.prompt, item.id, fault, shown):
                return None
        note_seen(drafter.workspace, item.clip, checked[0])
        origin = origin.then(checked[1])
    return item.model_copy(update={"origin": origin})


def _step(
    drafter: Drafter, window: Footage, task: str, captions: Sequence[Caption], target: Caption
) -> Step[Any, Item]:
    # A small watcher can describe a frame but not write a question, so the writer does it blind.
    blind = not drafter.watcher.can.write_questions
    # So does a large writer whose question will be checked on the clip, which saves the frames.
    checked = drafter.settings.construction.screen and drafter.writer.can.write_questions
    watching = not (blind or checked)
    end = round(target.start - _LEAD, 3) if task == NEXT_ACTION else window.end
    clip = replace(window, end=end).clip
    shown = [c for c in captions if task == CONTEXT or c.start < target.start]

    def item_of(question: str, texts: Sequence[str]) -> Item:
        options = options_of(texts)
        return Item(
            id=item_id(window, task),
            clip=clip,
            question=question,
            question_id=question_id(clip, question),
            options=tuple(sorted(options, key=lambda option: option.id)),
            answer=options[0].id,
            task=task,
            source=window.recording.source,
        )

    def stand_in(text: str) -> Item:
        return item_of(text, [made_up(text, n, words=3) for n in range(4)])

    def accept(reply: Question | WrittenOptions) -> Item | Fault:
        question = reply.question.strip() if isinstance(reply, Question) else "What happens next?"
        texts = alike_in_form([reply.answer, *reply.wrong])
        item = item_of(question, texts)
        evidence = " ".join(c.text for c in (captions if task == CONTEXT else [target]))
        by_words = blind and english_only("answer-not-seen")  # the captions are in English
        if by_words and not mentions(evidence, texts[0]):
            return Fault("answer-not-seen", "the answer must use the words of what was seen")
        if by_words and any(mentions(evidence, own, [texts[0], question]) for own in texts[1:]):
            return Fault("second-answer", "a wrong option is also true")
        return next(form_faults(item), None) or wording_fault(item) or item

    values = {
        "captions": [_from(window.start, c) for c in shown],
        "target": _from(window.start, target),
        "ends": end - window.start,
        "watching": watching,
        "scene": target.scene,
    }
    return Step(
        prompt="context_question" if task == CONTEXT else "next_action",
        role="watcher" if watching else "writer",
        subject=item_id(window, task),
        schema=Question,
        values=values,
        accept=accept,
        footage=window if watching else None,
        about=[window.recording],
        stand_in=stand_in,
        small_schema=WrittenOptions if task == NEXT_ACTION else None,
    )


def _from(start: float, seen: Caption) -> Caption:
    return seen.model_copy(update={"start": seen.start - start, "end": seen.end - start})
