"""A request to a model, the footage that goes with it, and the ways in which it can fail."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from firsthand.models.model import Model
from firsthand.prompts import Prompt
from firsthand.schemas import Clip, Item, Recording, digest
from firsthand.workspace import Reply

Material = Item | Recording | str
"""Something that a prompt's text is drawn from. A string is the name of a source."""

_LONGEST_CAUSE = 2000


@dataclass(frozen=True)
class Footage:
    """A span of a recording to show a model: as video if it takes that, or else as pictures.

    Args:
        recording: The recording, which gives the footage its source.
        path: The recording's file.
        start: The start of the span, in seconds.
        end: Its end.
        frames: How many pictures to take from it. With 0 and `voiced`, only sound is sent.
        size: A picture's longer side, in pixels.
        muted: Send no sound.
        stills: Send pictures even to a model that takes video, and no sound unless `voiced`.
        shuffle: A seed for putting the pictures in a wrong order.
        voiced: Send the sound beside `stills`.
    """

    recording: Recording
    path: Path
    start: float
    end: float
    frames: int
    size: int
    muted: bool = False
    stills: bool = False
    shuffle: int | None = None
    voiced: bool = False

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def clip(self) -> Clip:
        recording = self.recording
        return Clip(video=recording.name, recording=recording.id, start=self.start, end=self.end)

    @property
    def key(self) -> str:
        span = self.recording.shown_id, self.start, self.end, self.frames, self.size
        changes = self.muted, self.stills, self.shuffle
        if self.voiced:
            return digest(*span, *changes, "voiced")
        return digest(*span) if changes == (False, False, None) else digest(*span, *changes)


@dataclass(frozen=True)
class Reel(Footage):
    """Several spans in one conversation, each with the number of the message that carries it.

    Its `frames` and `seconds` are their totals, which is what a call costs. All else is the last's.
    """

    pieces: tuple[tuple[int, Footage], ...] = ()

    @classmethod
    def of(cls, pieces: Mapping[int, Footage]) -> "Reel":
        totals: dict[str, Any] = {"frames": sum(piece.frames for piece in pieces.values())}
        return cls(**vars(pieces[max(pieces)]) | totals, pieces=tuple(sorted(pieces.items())))

    @property
    def seconds(self) -> float:
        return sum(piece.seconds for _, piece in self.pieces)

    @property
    def key(self) -> str:
        return digest([(message, piece.key) for message, piece in self.pieces])


@dataclass(frozen=True)
class Request:
    """One call to a model.

    Args:
        model: The model to ask.
        prompt: The chat messages, in `prompt.messages`. Each has a `role` and a `text`.
        schema: The record that the reply must be, as JSON. With None the reply is free text.
        footage: What the model is shown, if anything.
        seed: Tells apart several tries at the same prompt.
        limit: The most tokens that the reply may have.
        about: The items, recordings or sources that the prompt's text is drawn from, or `()` for
            none. A hosted model is not sent a request about a `local_only` source. If the
            workspace has such a source, it is not sent a request that leaves `about` out either.
        will_do: Says whether a reply that was cut off holds all that is needed of it. If not, it
            is asked again with more room.
        doublings: How often the caller has raised `limit` because the reply was cut off.
    """

    model: Model
    prompt: Prompt
    schema: type[BaseModel] | None
    footage: Footage | None
    seed: int
    limit: int
    about: Sequence[Material] | None = field(default=None, compare=False)
    will_do: Callable[[Reply], object] | None = field(default=None, compare=False)
    doublings: int = field(default=0, compare=False)

    @property
    def text(self) -> str:
        """All the messages as one text, for a model that takes no chat."""
        return "\n\n".join(message.text for message in self.prompt.messages)

    @property
    def patience(self) -> int:
        """How many times `calls.timeout` the call may take."""
        return 1 << self.doublings

    @property
    def json_schema(self) -> dict[str, Any] | None:
        """`schema` as a JSON schema with no references, in which every field is required."""
        return json_schema(self.schema) if self.schema else None

    @property
    def shown(self) -> dict[int, Footage]:
        """Each span, by the number of the message that carries it."""
        if isinstance(self.footage, Reel):
            return dict(self.footage.pieces)
        return {self.prompt.task_turn: self.footage} if self.footage else {}

    @property
    def sees(self) -> str:
        """How this call's footage is sent."""
        return "frames" if self.footage and self.footage.stills else self.model.sees

    @property
    def hears(self) -> bool:
        """Whether sound goes with it, if the recording has any."""
        shown = self.footage
        silent = not shown or shown.muted or (shown.stills and not shown.voiced)
        return self.model.hears and not silent

    @cached_property
    def key(self) -> str:
        """The cache key: all that shapes the reply, but not where files or servers are."""
        shown: Any = self.footage and (self.footage.key, self.model.sees, self.model.settings.audio)
        if shown and (resolution := self.model.settings.media_resolution):
            shown = (*shown, resolution)
        thinking = self.model.settings.thinking
        return digest(
            self.model.name,
            self.model.settings.temperature,
            self.prompt.messages,
            self.json_schema,
            shown,
            self.seed,
            *([] if thinking is None else [thinking]),
            length=32,
        )


@cache
def json_schema(schema: type[BaseModel]) -> dict[str, Any]:
    """The schema in the form that every provider takes: no references, defaults or titles,
    every field required, and string lengths left to our own validation."""
    whole = schema.model_json_schema()
    keep = ("type", "enum", "description", "minItems", "maxItems", "minimum", "maximum")

    def portable(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            node = whole["$defs"][node["$ref"].rpartition("/")[2]] | node
        out = {key: node[key] for key in keep if key in node}
        if "properties" in node:
            out["properties"] = {name: portable(p) for name, p in node["properties"].items()}
            out |= {"required": list(node["properties"]), "additionalProperties": False}
        if "items" in node:
            out["items"] = portable(node["items"])
        if "anyOf" in node:
            out["anyOf"] = [portable(choice) for choice in node["anyOf"]]
        return out

    return portable(whole)


def storable(text: str) -> str:
    """A server's text with each NUL and each half of a surrogate pair written as JSON's escape.

    No file or database takes them all. Nothing is lost, and a record that holds one is refused.
    """
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\u0000")


class CallFailed(Exception):
    """A call brought no reply.

    Args:
        message: The cause, for the user. It must not hold a key.
        then: What the caller does next: `retry` the call, `skip` this one request, or stop the run
            because the `quota` is spent or the `set-up` is wrong.
        delay: The seconds that the server asks to wait before a retry.
        maybe_billed: The call was sent and never answered, so the budget is charged for it.
        status: The HTTP status, if there was one. A 429 lowers the number of calls in flight.
        remedy: What the user should do, as a sentence, if this stops the run.
        used: The tokens that the service billed for it, if it said. They go into the account.
    """

    def __init__(
        self,
        message: str,
        then: Literal["retry", "skip", "quota", "set-up"],
        delay: float | None = None,
        *,
        maybe_billed: bool = False,
        status: int | None = None,
        remedy: str | None = None,
        used: Reply | None = None,
    ) -> None:
        super().__init__(storable(str(message)[:_LONGEST_CAUSE]))
        self.then, self.delay, self.maybe_billed, self.status = then, delay, maybe_billed, status
        self.remedy, self.used = remedy, used

    @property
    def advice(self) -> str:
        """The cause, and the remedy if there is one."""
        return f"{str(self).rstrip('.')}. {self.remedy}" if self.remedy else str(self)


class TooManyPictures(CallFailed):
    """A server named its limit on the pictures in one request, which is `most`."""

    def __init__(self, message: str, most: int, then: Literal["skip", "set-up"] = "set-up") -> None:
        remedy = f"Set max_images = {most} for this model, so that frames are thinned to fit."
        super().__init__(message, then, status=400, remedy=remedy)
        self.most = most


StopReason = Literal["budget", "quota", "set-up", "failing", "interrupted", "batch"]


class Stopped(Exception):
    """No further call will be made. Those under way are finished and stored first."""

    def __init__(self, reason: StopReason, message: str) -> None:
        super().__init__(message)
        self.reason = reason
