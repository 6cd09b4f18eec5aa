"""The options of a run: how items are asked, and how their footage is sampled."""

import math
from dataclasses import dataclass

from firsthand.schemas import FirsthandError

MAX_FRAMES = 256


@dataclass(frozen=True)
class RunOptions:
    """Options that only some kinds of item take.

    Attributes:
        circular: Ask every rotation of the options.
        teacher_forced: Put the reference answers in the history, in place of the model's own.
        context: The number of tokens that a call with history may hold.
    """

    circular: bool = False
    teacher_forced: bool = False
    context: int | None = None

    @property
    def given(self) -> list[str]:
        """The names of the options that are set."""
        return [n for n, value in vars(self).items() if value is not None and value is not False]


@dataclass(frozen=True)
class Sampling:
    """How much of a clip a model is sent, and how long its reply may be.

    Attributes:
        frames: The number of evenly spaced frames. None here and below takes the settings' value.
        fps: Frames a second, in place of `frames`.
        resolution: The most pixels on a frame's longest side.
        max_tokens: The limit on a reply.
    """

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
        """The number of frames for a clip of this length."""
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
