"""Conditions: what an evaluation shows of each item, and how footage is sampled."""

import math
from dataclasses import dataclass

from firsthand.schemas import FirsthandError, Item, scenarios

WITHOUT_DISTRACTOR = "without-distractor"
MAX_FRAMES = 256

_VIEW_OF = {
    "full": "full",
    WITHOUT_DISTRACTOR: "full",
    "text-only": "dialogue-only",
    "video-only": "pictures-only",
    "audio-only": "sound-only",
    "no-sound": "no-sound",
}
CONDITIONS = tuple(_VIEW_OF)
# EgoArgus's oracle. A multimodal item needs both, so it stays whole.
_UNDISTRACTED = {
    scenarios.CONTRADICTORY: "video-only",
    scenarios.ON_TOPIC: "video-only",
    scenarios.OFF_TOPIC: "video-only",
    scenarios.TEXT_GROUNDED: "dialogue-only",
}


def view_for(item: Item, condition: str) -> str:
    if condition not in _VIEW_OF:
        raise FirsthandError(f"No condition {condition!r}. Choose from: {', '.join(CONDITIONS)}.")
    if condition == WITHOUT_DISTRACTOR:
        return _UNDISTRACTED.get(item.group, "full")
    return _VIEW_OF[condition]


@dataclass(frozen=True)
class RunOptions:
    """How items are asked. `circular` asks every rotation of a choice item's options. In an
    episode, `teacher_forced` puts references in place of earlier replies, and `context` is the
    number of tokens that a call may hold."""

    circular: bool = False
    teacher_forced: bool = False
    context: int | None = None

    def check(self, kind: str) -> None:
        for flag, given, own in (
            ("--circular", self.circular, "choice"),
            ("--teacher-forced", self.teacher_forced, "episode"),
            ("--context", self.context is not None, "episode"),
        ):
            if given and kind != own:
                raise FirsthandError(f"{flag} is for {own} items, not {kind} ones. Leave it out.")
        if self.context is not None and self.context < 1:
            raise FirsthandError(f"--context is {self.context}. Give a number of tokens.")


@dataclass(frozen=True)
class Sampling:
    """What is left as None comes from the settings. `resolution` is a frame's longest side."""

    frames: int | None = None
    fps: float | None = None
    resolution: int | None = None
    max_tokens: int | None = None

    def __post_init__(self) -> None:
        if self.frames is not None and self.fps is not None:
            raise FirsthandError("--frames and --fps both set the number of frames. Give one.")
        for flag, value, low, high in (
            ("--frames", self.frames, 1, MAX_FRAMES),
            ("--fps", self.fps, 0.001, 60),
            ("--resolution", self.resolution, 16, 4096),
            ("--max-tokens", self.max_tokens, 1, 1_000_000),
        ):
            if value is not None and not low <= value <= high:
                raise FirsthandError(f"{flag} is {value}. Give a number from {low} to {high:,}.")

    @property
    def exact(self) -> bool:
        """Whether the pictures are prescribed, and so cannot be left to a server."""
        return bool(self.frames or self.fps or self.resolution)

    def count(self, seconds: float, default: int) -> int:
        if self.fps:
            return min(MAX_FRAMES, max(1, math.floor(seconds * self.fps + 0.5)))
        return self.frames or default

    def words(self) -> list[str]:
        """What sets it apart from the settings, for a run's name."""
        units = {
            "frame" if self.frames == 1 else "frames": self.frames,
            "fps": self.fps,
            "px": self.resolution,
        }
        return [f"{value:g} {unit}" for unit, value in units.items() if value]
