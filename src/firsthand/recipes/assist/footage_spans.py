"""The spans of footage that episodes are drawn from, and footage that the user names."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

from firsthand.construct.captions import subject
from firsthand.construct.drafter import Drafter
from firsthand.construct.recordings import usable_windows
from firsthand.construct.spreading import Spread
from firsthand.models import Footage
from firsthand.schemas import FirsthandError, Recording, digest
from firsthand.sources.video_lookup import NameIndex
from firsthand.workspace import Workspace

_SHORTEST_RECORDING = 2.0
_LONGEST_REAL_CASE = 3600
_LONGEST_GESTURE = 15


@dataclass(frozen=True)
class FootageSpan:
    """Windows of one recording that follow each other. A `long` span makes a real case."""

    windows: tuple[Footage, ...]
    long: bool = False

    @property
    def footage(self) -> Footage:
        """All of it, at as many frames as a watcher takes in one call."""
        frames = min(sum(window.frames for window in self.windows), 4 * self.windows[0].frames)
        return replace(self.windows[0], end=self.windows[-1].end, frames=frames)

    def up_to(self, end: float) -> Footage:
        """From its start to `end`, with a frame for each second if a watcher takes that many."""
        first = self.windows[0]
        frames = min(max(math.ceil(end - first.start), first.frames), 4 * first.frames)
        return replace(first, end=end, frames=frames)

    @property
    def name(self) -> str:
        return subject(self.footage)

    def episode_id(self, subtask: str) -> str:
        return "a" + digest(self.name, subtask, length=10)


def spans_of(drafter: Drafter, passed: Collection[str], skipped: Counter[str]) -> list[FootageSpan]:
    """The spans of all usable recordings but those `passed`, spread and not yet screened."""
    usable = usable_windows(drafter, skipped, _SHORTEST_RECORDING, passed)
    return Spread(drafter.workspace).over((video, _spans(drafter, own)) for video, own in usable)


def _spans(drafter: Drafter, parts: list[Footage]) -> list[FootageSpan]:
    own, duration = drafter.settings.assist, parts[-1].end - parts[0].start

    def grouped(longest: float, *, long: bool) -> list[FootageSpan]:
        count = min(len(parts), math.ceil(duration / longest))
        edges = [len(parts) * n // count for n in range(count + 1)]
        return [FootageSpan(tuple(parts[edges[n] : edges[n + 1]]), long) for n in range(count)]

    spans = grouped(own.episode_seconds, long=False)
    if duration >= own.real_case_seconds:
        spans += grouped(_LONGEST_REAL_CASE, long=True)
    return spans


def recording_named(workspace: Workspace, name: str) -> Recording:
    """The added footage that a file name or a path stands for."""
    files, recordings = workspace.footage.files(), workspace.footage.all()
    found = {files[path] for path in NameIndex(files).find(name)}
    if len(found) > 1:
        raise FirsthandError(f"{name}: several videos have that name. Give its folder too.")
    if not found:
        raise FirsthandError(f"{name}: not in the workspace. Run `firsthand add` on it first.")
    workspace.footage.locate(id_ := found.pop())
    return recordings[id_]


def gesture_named(workspace: Workspace, name: str) -> Recording:
    gesture = recording_named(workspace, name)
    if gesture.info.duration > _LONGEST_GESTURE:
        raise FirsthandError(
            f"{name}: lasts {gesture.info.duration:.0f} s. Trim it to the gesture, "
            f"at most {_LONGEST_GESTURE} s, and add it again."
        )
    return gesture
