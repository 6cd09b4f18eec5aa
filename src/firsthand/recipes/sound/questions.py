"""The third stage: an open question from a lead, checked against the signal and the frames."""

from dataclasses import replace
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from firsthand.construct.captions import caption_steps
from firsthand.construct.drafter import Drafter, Step
from firsthand.models import Footage, Model
from firsthand.recipes.sound.captioning import Captioned
from firsthand.recipes.sound.checking import signal_fault
from firsthand.recipes.sound.leads import CAUSE, CROSS_MODAL, SOURCE, Lead
from firsthand.schemas import SOUND_TASKS, Fault, Item, Origin, digest, question_id
from firsthand.schemas.text import overlap
from firsthand.workspace import Role

RECIPE = "sound"
_MUST_BE_SEEN = (SOURCE, CAUSE, CROSS_MODAL)
_AROUND_SECONDS = 2.0
_CHECKED_FRAMES = 8
_SAME_SIGHT = 0.5


class Pair(BaseModel):
    question: str
    answer: str


class FrameCheck(BaseModel):
    seen: str
    verdict: Literal["supported", "not_visible", "contradicted"]


class Job(NamedTuple):
    notes: Captioned
    lead: Lead

    @property
    def id(self) -> str:
        return "s" + digest(self.notes.clip.name, self.lead.task, self.lead.question, length=10)


def asker(drafter: Drafter) -> Role | None:
    """The role that words the questions: a large model, and not the listener if there is another.
    With small models alone there is none, and a lead is asked as it stands."""
    roles: tuple[Role, ...] = "writer", "watcher", "listener"
    models = {role: Model.for_role(drafter.settings, role) for role in roles}
    large = [role for role in roles if not models[role].small]
    return min(large, key=lambda role: models[role].name == drafter.listener.name, default=None)


async def ask(drafter: Drafter, job: Job) -> Item | None:
    item, origin = plain_item(job), job.notes.origin
    if role := asker(drafter):
        if not (worded := await drafter.draft(question_step(job, role))):
            return None
        item, origin = worded[0], origin.then(worded[1])
    if step := frame_step(drafter, job, item):
        if not (looked := await drafter.draft(step)):
            return None
        if fault := _frame_fault(job.lead, item, looked[0]):
            draft = f"{item.question} {item.answer}"
            drafter.drop(digest(job.id, draft, fault), "sound_frames", job.id, fault, draft)
            return None
        origin = origin.then(looked[1])
    speech = (f"local:{drafter.settings.sound.whisper}",) if job.notes.clip.facts.words else ()
    origin = origin.then(Origin(recipe=RECIPE, models=speech, seed=drafter.settings.seed))
    origin = origin.model_copy(update={"models": origin.public_models})
    extra = {"heard": job.notes.heard, "frames_checked": bool(step), "template": not role}
    return item.model_copy(update={"origin": origin, "extra": extra})


def plain_item(job: Job) -> Item:
    return _item(job, job.lead.question, job.lead.answer)


def question_step(job: Job, role: Role) -> Step[Pair, Item]:
    notes, lead = job

    def accept(reply: Pair) -> Item | Fault:
        item = _item(job, reply.question.strip(), reply.answer.strip())
        return signal_fault(item, lead, notes.clip.facts) or item

    values = {
        "seconds": notes.clip.facts.seconds,
        "task": SOUND_TASKS[lead.task],
        "lead": lead,
        "heard": notes.heard,
        "interactions": notes.interactions,
        "sounds": notes.sounds,
    }
    return Step(
        "sound_question",
        role,
        job.id,
        Pair,
        values,
        accept,
        about=[job.notes.clip.footage.recording],
    )


def frame_step(drafter: Drafter, job: Job, item: Item) -> Step[Any, Any] | None:
    """A small watcher cannot judge an answer. It can take a second look at what one says is seen,
    at the very moment of the sound."""
    whole, (start, end) = job.notes.clip.footage, job.lead.span
    if drafter.watcher.small:
        if not _repeats_a_caption(job):
            return None
        middle = (start + end) / 2
        return caption_steps(drafter, _part(whole, middle - 0.1, middle + 0.1, 1))[0]
    part = _part(whole, start - _AROUND_SECONDS, end + _AROUND_SECONDS, _CHECKED_FRAMES)
    values = {"item": item, "start": part.start - whole.start, "end": part.end - whole.start}
    stills = replace(part, stills=True)
    return Step(
        "sound_frames",
        "watcher",
        job.id,
        FrameCheck,
        values,
        lambda check: check,
        stills,
        about=[item],
    )


def _repeats_a_caption(job: Job) -> bool:
    return any(seen.text == job.lead.answer for seen in job.notes.interactions)


def _frame_fault(lead: Lead, item: Item, found: Any) -> Fault | None:
    if not isinstance(found, FrameCheck):
        if overlap(found[0].text, lead.answer) < _SAME_SIGHT:
            return Fault("not-in-frames", f"the frame at that moment shows: {found[0].text}")
    elif found.verdict == "contradicted":
        return Fault("frames-disagree", f"the frames show: {found.seen}")
    elif found.verdict == "not_visible" and item.task in _MUST_BE_SEEN:
        return Fault("not-in-frames", f"the frames show only: {found.seen}")
    return None


def _part(whole: Footage, start: float, end: float, frames: int) -> Footage:
    start = round(min(max(0.0, start), whole.seconds - 0.2) + whole.start, 2)
    end = round(min(end + whole.start, whole.end), 2)
    return replace(whole, start=start, end=end, frames=min(frames, whole.frames))


def _item(job: Job, question: str, answer: str) -> Item:
    clip, recording = job.notes.clip.footage.clip, job.notes.clip.footage.recording
    return Item(
        id=job.id,
        kind="open",
        clip=clip,
        question=question,
        question_id=question_id(clip, question),
        options=(),
        answer=answer,
        task=job.lead.task,
        source=recording.source,
    )
