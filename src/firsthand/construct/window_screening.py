"""Which windows are not worth a model's time: the dark, blurred, still and repeated ones.

A window is judged when its turn comes. What was measured is kept, so it is read once.
"""

import math
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from firsthand.models import Caller, Footage
from firsthand.schemas import FirsthandError, Record
from firsthand.workspace import Workspace

if TYPE_CHECKING:
    from firsthand.media.picture_quality import Glimpse

_TOPIC = "glimpsed-windows"
_FEWEST_GLIMPSES, _SECONDS_A_GLIMPSE = 4, 8
_MOST = 0.75  # of the glimpses; a turn of the head blurs one, and a cupboard darkens one
_DARK, _BLURRED = 32, 0.3
_STILL, _SAME_VIEW = 0.01, 0.05  # shares of the picture that differ

POOR_FOOTAGE = {
    reason: f"footage is {what}; to use it, take {reason!r} out of construct.skip"
    for reason, what in {
        "dark": "too dark",
        "blurred": "blurred",
        "still": "still",
        "repeat": "a repeat",
    }.items()
}


class GlimpsedWindow(Record):
    """`repeats` is whether it only showed what a window that was judged before it had shown."""

    start: float
    end: float
    light: list[float]
    sharpness: list[float]
    thumbnails: list[str]
    repeats: bool = False


class WindowScreen:
    """Judges the windows of one run, for the reasons in `construct.skip`."""

    def __init__(self, workspace: Workspace, caller: Caller) -> None:
        self._workspace, self._caller = workspace, caller
        self._reasons = set[str](workspace.settings.construction.skip)
        self._counted: set[str] = set()

    def passing(self, windows: Iterable[Footage], skipped: Counter[str]) -> Iterator[Footage]:
        """Those that pass. Each is judged only when the next is asked for."""
        return (window for window in windows if self.passes(window, skipped))

    def passes(
        self, window: Footage, skipped: Counter[str], only: Collection[str] = POOR_FOOTAGE
    ) -> bool:
        """Whether to use the window. If not, its reason is counted in `skipped`, once a run.
        `only` has the reasons that matter to the recipe."""
        if (reason := self.reason(window, only)) and _key(window) not in self._counted:
            self._counted.add(_key(window))
            skipped[reason] += 1
        return not reason

    def reason(self, window: Footage, only: Collection[str] = POOR_FOOTAGE) -> str | None:
        """Why to skip it. One that has captions is paid for, and is never skipped."""
        reasons = self._reasons.intersection(only)
        if not reasons or self._has_captions(window):
            return None
        seen = self._glimpsed(window)
        return next((why for why in _flaws(seen) if why in reasons), None) if seen else None

    def _has_captions(self, window: Footage) -> bool:
        captioned = self._workspace.footage.captioned_spans(window.recording.id)
        return (window.start, window.end) in captioned

    def _glimpsed(self, window: Footage) -> GlimpsedWindow | None:
        from firsthand.media.picture_quality import glimpses  # narration alone needs no PyAV

        db = self._workspace.db
        if kept := db.noted(_TOPIC, _key(window)):
            return GlimpsedWindow.model_validate_json(kept)
        if (stop := self._caller.stopped) and stop.reason == "interrupted":
            raise stop  # hours of dark footage take a while
        count = max(_FEWEST_GLIMPSES, math.ceil(window.seconds / _SECONDS_A_GLIMPSE))
        try:
            seen = _record(window, glimpses(window.path, window.start, window.end, count))
        except FirsthandError:
            return None  # the call that would show it reports the damage
        repeats = any(_repeats(seen, earlier) for earlier in self._good_windows(window))
        seen = seen.model_copy(update={"repeats": repeats})
        db.note(_TOPIC, _key(window), seen.model_dump_json())
        return seen

    def _good_windows(self, beside: Footage) -> Iterator[GlimpsedWindow]:
        """Those of the same recording that were judged before, and had no flaw."""
        sql = "SELECT value FROM notes WHERE topic = ? AND key > ? AND key < ?"
        id_ = beside.recording.id
        rows = self._workspace.db.run(sql, _TOPIC, f"{id_}@", f"{id_}A").fetchall()
        earlier = (GlimpsedWindow.model_validate_json(body) for (body,) in rows)
        return (own for own in earlier if not any(_flaws(own)))


def _key(window: Footage) -> str:
    return f"{window.recording.id}@{window.start:.3f}-{window.end:.3f}"


def _record(window: Footage, found: Sequence["Glimpse"]) -> GlimpsedWindow:
    return GlimpsedWindow(
        start=window.start,
        end=window.end,
        light=[own.light for own in found],
        sharpness=[own.sharpness for own in found],
        thumbnails=[b64encode(own.thumbnail).decode() for own in found],
    )


def _flaws(seen: GlimpsedWindow) -> Iterator[str]:
    """The likeliest cause comes first: a dark picture also has no edges, and hardly changes."""
    most = _MOST * len(seen.light)
    if sum(light < _DARK for light in seen.light) >= most:
        yield "dark"
        return
    if sum(sharpness < _BLURRED for sharpness in seen.sharpness) >= most:
        yield "blurred"
    if all(_change(*pair) < _STILL for pair in pairwise(seen.thumbnails)):
        yield "still"
    if seen.repeats:
        yield "repeat"


def _repeats(seen: GlimpsedWindow, earlier: GlimpsedWindow) -> bool:
    """Recipes cut a recording in different ways, and a span is no repeat of itself."""
    if seen.start < earlier.end and earlier.start < seen.end:
        return False
    return all(
        any(_change(own, other) < _SAME_VIEW for other in earlier.thumbnails)
        for own in seen.thumbnails
    )


def _change(first: str, second: str) -> float:
    import numpy as np

    from firsthand.media.motion import changed_share

    before, after = (np.frombuffer(b64decode(own), np.uint8) for own in (first, second))
    return changed_share(before.astype(np.int16), after.astype(np.int16))
