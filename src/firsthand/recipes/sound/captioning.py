"""The first two stages: what is done in a clip, and then what is heard (EgoSound, section 3.3)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from pydantic import BaseModel, Field

from firsthand.construct.captions import caption, equal_parts, subject, windows
from firsthand.construct.drafter import Drafter, Step, together
from firsthand.models import Footage, Model
from firsthand.recipes.sound.claims import claims_listening
from firsthand.recipes.sound.clips import SoundClip
from firsthand.schemas import Caption, Fault, Origin

_SLACK = 1.0  # models round their times


class SoundCaption(BaseModel):
    """A field that the listener cannot fill is empty."""

    start: float = Field(description="Seconds from the start of the clip")
    end: float
    source: str
    character: str
    count: int
    place: str
    cause: str
    visual_context: str
    speech: str


class SoundCaptions(BaseModel):
    sounds: list[SoundCaption]


class Captioned(NamedTuple):
    """Times count from the clip's start. `heard` is whether a model that hears wrote `sounds`."""

    clip: SoundClip
    interactions: list[Caption]
    sounds: list[SoundCaption]
    heard: bool
    origin: Origin


def listens(listener: Model) -> bool:
    """A small model writes no sound captions, so it makes no difference if it could hear."""
    return listener.hears and not listener.small


def windows_of(drafter: Drafter, clip: SoundClip) -> list[Footage]:
    whole = clip.footage
    count = len(windows(whole.seconds, drafter.settings.construction.window_seconds))
    return [replace(whole, start=a, end=b) for a, b in equal_parts(whole.start, whole.end, count)]


async def captioned(drafter: Drafter, clip: SoundClip) -> Captioned | None:
    """None if the listener gave nothing usable for a window. Where nothing is seen to happen
    there may still be something to hear."""
    parts = windows_of(drafter, clip)
    seen = await together(caption(drafter, window, store=False) for window in parts)
    if drafter.caller.stopped:
        return None
    interactions = [found[0] if found else [] for found in seen]
    steps = [sound_step(drafter, clip, *pair) for pair in zip(parts, interactions, strict=True)]
    heard = [] if drafter.listener.small else await together(map(drafter.draft, steps))
    if None in heard:
        return None
    origins = [made[1] for made in (*seen, *heard) if made]
    return Captioned(
        clip,
        [_later(c, -clip.footage.start) for found in interactions for c in found],
        [sound for made in heard if made for sound in made[0]],
        listens(drafter.listener),
        reduce(Origin.then, origins, Origin()),
    )


def sound_step(
    drafter: Drafter, clip: SoundClip, window: Footage, interactions: Sequence[Caption]
) -> Step[SoundCaptions, list[SoundCaption]]:
    hears, offset = listens(drafter.listener), window.start - clip.footage.start

    def accept(reply: SoundCaptions) -> list[SoundCaption] | Fault:
        for sound in reply.sounds:
            if not 0 <= sound.start <= sound.end <= window.seconds + _SLACK:
                return Fault("time-outside-clip", f"times must run from 0 to {window.seconds:g} s")
            if not hears and claims_listening(sound.model_dump_json()):
                return Fault("claims-to-hear", "you were given no sound, so do not say you heard")
        # What a model without ears says of a source or a cause is a guess.
        unknown = {} if hears else {"source": "", "cause": ""}
        return [
            sound.model_copy(
                update={"start": sound.start + offset, "end": sound.end + offset, **unknown}
            )
            for sound in reply.sounds
        ]

    values = clip.facts.between(offset, offset + window.seconds).notes()
    values |= {"hears": hears, "interactions": [_later(c, -window.start) for c in interactions]}
    return Step(
        "sound_captions",
        "listener",
        subject(window),
        SoundCaptions,
        values,
        accept,
        window,
        about=[window.recording],
    )


def _later(seen: Caption, by: float) -> Caption:
    return seen.model_copy(update={"start": seen.start + by, "end": seen.end + by})
