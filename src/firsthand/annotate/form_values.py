"""The values in a submitted form."""

from collections.abc import Collection, Sequence
from typing import Any

from firsthand.media import CLIP_FPS


def flat(text: str) -> str:
    return " ".join(text.split())


def as_lines(texts: Sequence[str]) -> str:
    """What a box holds at first, to be read back by `Controls.lines`."""
    return "\n".join(map(flat, texts))


class Controls:
    """Label Studio stores any value at all, so reading raises ValueError."""

    def __init__(self, result: Any) -> None:
        try:
            self._parts = [(part["from_name"], dict(part["value"])) for part in result]
            self._values = dict(self._parts)
        except (KeyError, TypeError, ValueError):
            raise ValueError("it is not a filled-in form") from None

    def choices(self, control: str, among: Collection[str]) -> list[str]:
        """Any number of ticks, in the order of `among`."""
        given = self._values.get(control, {}).get("choices", [])
        if not isinstance(given, list):
            raise ValueError(f"it lacks a list of choices for {control}")
        for value in given:
            if not (isinstance(value, str) and value in among):
                raise ValueError(f"{str(value)[:40]!r} is not a choice for {control}")
        return [value for value in among if value in given]

    def choice(self, control: str, among: Collection[str]) -> str:
        match self._values.get(control, {}).get("choices"):
            case [_]:
                return self.choices(control, among)[0]
        raise ValueError(f"it lacks one choice for {control}")

    def yes(self, control: str) -> bool:
        return self.choice(control, ["yes", "no"]) == "yes"

    def text(self, control: str) -> str:
        lines = self._values.get(control, {}).get("text", [])
        text = "\n".join(map(str, lines)) if isinstance(lines, list) else str(lines)
        return text.strip().encode(errors="replace").decode()

    def lines(self, control: str, before: Sequence[str]) -> tuple[str, ...]:
        """The lines of a box that held `before`. One left as it was, or empty, keeps those."""
        lines = [flat(line) for line in self.text(control).splitlines() if line.strip()]
        return tuple(before if lines in ([], as_lines(before).splitlines()) else lines)

    def mark(self, control: str, length: float) -> float:
        """The seconds of the mark made last on a timeline, whose frames count from 1."""
        try:
            own = (value for name, value in self._parts if name == control)
            frames = [span["start"] for value in own for span in value["ranges"]]
        except (KeyError, TypeError):
            raise ValueError("its mark is not on the timeline") from None
        if not frames:
            raise ValueError("it says to speak up, but marks no time")
        # The player counts one frame more where the sound outlasts the picture.
        last = length * CLIP_FPS + 2
        if not all(type(frame) is int and 1 <= frame <= last for frame in frames):
            raise ValueError("its mark is not a frame of the clip")
        return round(min(float(frames[-1] - 1) / CLIP_FPS, length), 3)
