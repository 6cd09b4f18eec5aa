"""The sound recipe's model calls: caption a clip, word a question, and check it on the frames."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, Literal

from pydantic import BaseModel

from firsthand.construct.captions import caption, caption_steps, equal_parts, subject, windows
from firsthand.construct.drafter import Drafter, Step, together
from firsthand.construct.dry_run_replies import made_up
from firsthand.models import Footage, Model
from firsthand.recipes.sound.checks import lost_times, meaning_check, pointer_fault, signal_fault
from firsthand.recipes.sound.clips import (
    CaptionedClip,
    SoundCaption,
    SoundClip,
    measured_captions,
    measured_lines,
)
from firsthand.recipes.sound.question_templates import (
    CAUSE,
    CROSS_MODAL,
    RECIPE,
    SOURCE,
    PlannedQuestion,
    TemplateQuestion,
    open_item,
    template_item,
)
from firsthand.schemas import SOUND_TASKS, Caption, Fault, Item, Origin, digest
from firsthand.text.words import overlap
from firsthand.workspace import Role

_ROUNDING = 1.0  # models round their times
_MUST_BE_SEEN = (SOURCE, CAUSE, CROSS_MODAL)
_AROUND_SECONDS = 2.0
_CHECKED_FRAMES = 8
_SAME_SIGHT = 0.5
_STAND_IN_SECONDS = 4  # in a dry run, a sound is captioned this often


class SoundCaptions(BaseModel):
    sounds: list[SoundCaption]


class Pair(BaseModel):
    question: str
    answer: str


class FrameCheck(BaseModel):
    seen: str
    verdict: Literal["supported", "not_visible", "contradicted"]


def listens(listener: Model) -> bool:
    """Whether the sound captions come from the sound itself."""
    return listener.hears and listener.can.caption_sound


def _windows(drafter: Drafter, clip: SoundClip) -> list[Footage]:
    whole = clip.footage
    count = len(windows(whole.seconds, drafter.settings.construction.window_seconds))
    return [replace(whole, start=a, end=b) for a, b in equal_parts(whole.start, whole.end, count)]


async def caption_clip(drafter: Drafter, clip: SoundClip) -> CaptionedClip | None:
    """Caption what is done in a clip, and then what is heard (EgoSound, section 3.3).

    None if the listener gave nothing usable for a window. A window in which nothing is seen to
    happen is still listened to. A listener that cannot hear is not asked, as it could only guess.
    Then, or if it declines, the measurements stand as the captions.
    """
    parts = _windows(drafter, clip)
    seen = await together(caption(drafter, window, store=False) for window in parts)
    if drafter.caller.stopped:
        return None
    interactions = [found[0] if found else [] for found in seen]
    steps = [sound_step(drafter, clip, *pair) for pair in zip(parts, interactions, strict=True)]
    heard = await together(map(drafter.draft, steps)) if listens(drafter.listener) else []
    if any(not (made or drafter.declined(step)) for made, step in zip(heard, steps, strict=False)):
        return None
    origins = [made[1] for made in (*seen, *heard) if made]
    sounds = [sound for made in heard if made for sound in made[0]]
    return CaptionedClip(
        clip,
        [_later(c, -clip.footage.start) for found in interactions for c in found],
        sounds if any(heard) else measured_captions(clip.facts),
        any(heard),
        reduce(Origin.then, origins, Origin()),
    )


def sound_step(
    drafter: Drafter, clip: SoundClip, window: Footage, interactions: Sequence[Caption]
) -> Step[SoundCaptions, list[SoundCaption]]:
    """Have the listener caption a window's sounds, given what is done and what was measured."""
    offset = window.start - clip.footage.start

    def accept(reply: SoundCaptions) -> list[SoundCaption] | Fault:
        for sound in reply.sounds:
            if not 0 <= sound.start <= sound.end <= window.seconds + _ROUNDING:
                return Fault("time-outside-clip", f"times must run from 0 to {window.seconds:g} s")
        return in_clip(reply.sounds)

    def in_clip(sounds: Sequence[SoundCaption]) -> list[SoundCaption]:
        return [
            sound.model_copy(update={"start": sound.start + offset, "end": sound.end + offset})
            for sound in sounds
        ]

    def stand_in(seed: str) -> list[SoundCaption]:
        starts = range(0, math.ceil(window.seconds), _STAND_IN_SECONDS)
        return in_clip([_made_up_sound(seed, start) for start in starts])

    values = clip.facts.between(offset, offset + window.seconds).notes()
    values |= {"hears": True, "interactions": [_later(c, -window.start) for c in interactions]}
    step = Step(
        "sound_captions",
        "listener",
        subject(window),
        SoundCaptions,
        values | {"when_to_decline": False},
        accept,
        window,
        about=[window.recording],
        stand_in=stand_in,
    )
    if drafter.is_paid_for(step):  # captions that an earlier release bought are used
        return step
    return replace(step, values=values | {"when_to_decline": True})


def _made_up_sound(seed: str, start: float) -> SoundCaption:
    fields = "source", "character", "cause", "visual_context", "place"
    texts = {name: made_up(seed, start, name, words=3) for name in fields}
    return SoundCaption(start=start, end=start + 1, count=0, speech="", **texts)


def _later(seen: Caption, by: float) -> Caption:
    return seen.model_copy(update={"start": seen.start + by, "end": seen.end + by})


def question_writer(drafter: Drafter) -> Role | None:
    """The role that words the questions: a large model, and not the listener if there is another.
    With small models alone there is none, and a template is asked as it stands."""
    roles: tuple[Role, ...] = "writer", "watcher", "listener"
    models = {role: Model.for_role(drafter.settings, role) for role in roles}
    large = [role for role in roles if models[role].can.write_questions]
    return min(large, key=lambda role: models[role].name == drafter.listener.name, default=None)


async def write_question(drafter: Drafter, job: PlannedQuestion) -> Item | None:
    """Word a template's question and check it on the frames. None if it is dropped."""
    item, origin = template_item(job), job.captioned.origin
    if role := question_writer(drafter):
        if not (worded := await drafter.draft(question_step(job, role))):
            return None
        item, origin = worded[0], origin.then(worded[1])
    if step := frame_step(drafter, job, item):
        if not (looked := await drafter.draft(step)):
            return None
        if fault := _frame_fault(job.template, item, looked[0]):
            draft = f"{item.question} {item.answer}"
            if drafter.refuses(digest(job.id, draft, fault), "sound_frames", job.id, fault, draft):
                return None
        origin = origin.then(looked[1])
    speech = (f"local:{drafter.settings.sound.whisper}",) if job.captioned.clip.facts.words else ()
    origin = origin.then(Origin(recipe=RECIPE, models=speech, seed=drafter.settings.seed))
    origin = origin.model_copy(update={"models": origin.public_models})
    extra = {"heard": job.captioned.heard, "frames_checked": bool(step), "template": not role}
    return item.model_copy(update={"origin": origin, "extra": extra})


def question_step(job: PlannedQuestion, role: Role) -> Step[Pair, Item]:
    """Have `role` put a template in natural words, which must keep to the measurements."""
    captioned, template = job

    def accept(reply: Pair) -> Item | Fault:
        item = open_item(job, reply.question.strip(), reply.answer.strip())
        fault = signal_fault(item, template, captioned.clip.facts)
        return fault or (None if captioned.heard else pointer_fault(item, template)) or item

    values = {
        "seconds": captioned.clip.facts.seconds,
        "task": SOUND_TASKS[template.task],
        "lead": template,  # the name that the prompt file, and users' overrides of it, know it by
        "heard": captioned.heard,
        "interactions": captioned.interactions,
        "sounds": captioned.sounds,
        "measured": measured_lines(captioned.clip.facts),
    }
    return Step(
        "sound_question",
        role,
        job.id,
        Pair,
        values,
        accept,
        about=[captioned.clip.footage.recording],
        stand_in=lambda _: template_item(job),
        meaning=lambda item: meaning_check(item, captioned),
    )


def frame_step(drafter: Drafter, job: PlannedQuestion, item: Item) -> Step[Any, Any] | None:
    """The step that checks an answer on the frames around its sound, if there is one.

    A watcher that cannot judge only captions the moment of the sound again, and only for an answer
    that says what is seen then.
    """
    whole, (start, end) = job.captioned.clip.footage, job.template.span
    if not drafter.watcher.can.judge:
        repeated = [seen for seen in job.captioned.interactions if seen.text == job.template.answer]
        if not repeated:
            return None
        middle = (start + end) / 2
        look = caption_steps(drafter, _part(whole, middle - 0.1, middle + 0.1, 1))[0]
        return replace(look, stand_in=lambda _: repeated)
    part = _part(whole, start - _AROUND_SECONDS, end + _AROUND_SECONDS, _CHECKED_FRAMES)
    values = {"item": item, "start": part.start - whole.start, "end": part.end - whole.start}
    values |= {"pointed_at": _pointed_at(job.template, item)}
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


def _pointed_at(template: TemplateQuestion, item: Item) -> list[float]:
    """The times of the sounds that the question points at by what is seen."""
    return sorted(lost_times(item, template) & dict(template.cues).keys())


def _frame_fault(template: TemplateQuestion, item: Item, found: Any) -> Fault | None:
    if not isinstance(found, FrameCheck):
        if overlap(found[0].text, template.answer) < _SAME_SIGHT:
            return Fault("not-in-frames", f"the frame at that moment shows: {found[0].text}")
    elif found.verdict == "contradicted":
        return Fault("frames-disagree", f"the frames show: {found.seen}")
    elif found.verdict == "not_visible" and (
        item.task in _MUST_BE_SEEN or _pointed_at(template, item)
    ):
        return Fault("not-in-frames", f"the frames show only: {found.seen}")
    return None


def _part(whole: Footage, start: float, end: float, frames: int) -> Footage:
    """Part of a clip, given in seconds from the clip's start."""
    start = round(min(max(0.0, start), whole.seconds - 0.2) + whole.start, 2)
    end = round(min(end + whole.start, whole.end), 2)
    return replace(whole, start=start, end=end, frames=min(frames, whole.frames))
