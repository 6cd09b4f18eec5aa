"""Footage, and what is said about it."""

import math
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, StringConstraints

from firsthand.schemas.base import Record, absent, zero
from firsthand.schemas.treatment import Treatment, treatment_mark

DEFAULT_VOICE = "en_US-ljspeech-medium"

Mode = Literal["speech", "subtitle", "picture"]
# Names and never paths, as they may come from someone else's release.
Voice = Annotated[str, StringConstraints(pattern=r"^[a-z]+_[A-Z]+-\w+-\w+$", max_length=100)]
Font = Annotated[str, StringConstraints(pattern=r"^\w[\w .-]*\.(ttf|otf|ttc)$", max_length=100)]


class VideoInfo(Record):
    """A file as a viewer sees it: upright, and as long as its picture."""

    duration: float
    width: int
    height: int
    fps: float
    has_audio: bool
    hdr: bool = Field(default=False, exclude_if=zero)


class Recording(Record):
    """One original video. Its id is the SHA-256 of its bytes, whatever it is called.

    Its `treatment` is never stored. A workspace fills it in from the settings of the moment.
    """

    id: str
    name: str
    path: str
    source: str
    info: VideoInfo
    treatment: Treatment | None = Field(default=None, exclude=True)

    @property
    def shown_id(self) -> str:
        """Stands for its pictures in cache keys: the id, marked with any treatment."""
        return self.id + treatment_mark([self.treatment])


class Inset(Record):
    """A span of another recording that is shown in a corner, such as a gesture."""

    video: str
    recording: str | None = None
    start: float = Field(default=0.0, ge=0)
    end: float | None = None


class Edit(Record):
    """How a span is changed before anyone sees it. It is all that is needed to render it again.

    `cuts` are the stretches left out, in seconds of the recording. `card` is text shown first.
    At the end comes the `prompt`: spoken in `voice`, as a subtitle, or as a picture in the
    picture, which is the `inset` if there is one and otherwise the prompt's text. `font` names
    an installed font file, for text that the shipped one cannot draw.
    """

    cuts: tuple[tuple[float, float], ...] = Field(default=(), max_length=1000)
    card: str | None = Field(default=None, max_length=1000)
    prompt: str | None = Field(default=None, max_length=1000)
    mode: Mode = "subtitle"
    voice: Voice | None = None
    font: Font | None = Field(default=None, exclude_if=absent)
    inset: Inset | None = None


class Clip(Record):
    """A span of a recording, in seconds. `recording` is None until its footage is added."""

    video: str
    recording: str | None = None
    start: float = Field(default=0.0, ge=0)
    end: float | None = None
    edit: Edit | None = Field(default=None, exclude_if=absent)

    @property
    def recordings(self) -> tuple[str, ...]:
        """The ids of all the linked footage that it shows."""
        inset = self.edit.inset if self.edit else None
        return tuple(filter(None, (self.recording, inset.recording if inset else None)))


def overlap(first: Clip, second: Clip) -> bool:
    """Whether their spans share some time, whatever their recordings."""
    return max(first.start, second.start) < min(first.end or math.inf, second.end or math.inf)


class Caption(Record):
    """One interaction, timed in seconds from the start of the recording.

    A large watcher also says whether it is `clear` to any viewer, whether it is `foreseeable` from
    what came before, and what the `scene` is: the place, the task and the things in view.
    """

    start: float
    end: float
    kind: Literal["human-object", "human-human"]
    text: str
    clear: bool = True
    foreseeable: bool = True
    scene: str = ""


class NarrationLine(NamedTuple):
    """What someone says is happening. A line that marks only a moment has no `end`.

    `verb` and `nouns` are the classes that its file gives it, if any. The first noun is acted on.
    """

    start: float
    text: str
    end: float | None = None
    verb: str | None = None
    nouns: tuple[str, ...] = ()

    @property
    def span(self) -> tuple[float, float]:
        return self.start, self.start if self.end is None else self.end


class Utterance(Record):
    """A line of speech with a known intent, from which a dialogue is grown."""

    id: str
    text: str
    intent: str
    source: str


def clip_in_words(clip: Clip) -> str:
    """Its video, its span and its edits, as in "a.mp4, 0 to 5 s, 2 cuts"."""
    span = f"{clip.start:g} to {clip.end:g} s" if clip.recording else "footage not added"
    parts, edit = [clip.video, span], clip.edit or Edit()
    if edit.cuts:
        parts.append("1 cut" if len(edit.cuts) == 1 else f"{len(edit.cuts):,} cuts")
    if edit.card:
        parts.append("an opening card")
    if edit.prompt or edit.inset:
        asked = {"speech": "spoken", "subtitle": "as a subtitle", "picture": "in a corner"}
        parts.append(f"the question {asked[edit.mode]}")
    return ", ".join(parts)
