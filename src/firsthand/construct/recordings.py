"""The recordings and narration that a recipe may draw on, and the windows of a recording."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple, TypeVar

from firsthand.construct.captions import windows
from firsthand.construct.drafter import Drafter
from firsthand.models import Footage
from firsthand.schemas import Clip, FirsthandError, NarrationLine, Recording
from firsthand.sources.video_lookup import NameIndex
from firsthand.workspace import Workspace

T = TypeVar("T")

REMEDIES = {
    "local-only": "local_only sources are not sent to a hosted model; choose local models",
    "footage-moved": "footage has moved or changed; add it again from where it is now",
}
SKIPPED = REMEDIES | {"too-short": "videos under a second are too short"}


def usable_recordings(
    drafter: Drafter, skipped: Counter[str], shortest: float = 0, without: Collection[str] = ()
) -> Iterator[tuple[Recording, Path]]:
    """The recordings that the run's models may be shown, each with its file.

    Args:
        drafter: The run's drafter.
        skipped: Counts the recordings that are local-only, too short or moved.
        shortest: The fewest seconds that a recording may have.
        without: The ids of recordings to pass over. So are withdrawn ones and clips of gestures.
    """
    store = drafter.workspace.footage
    passed = {*without, *store.withdrawn(), *_only_insets(drafter.workspace)}
    for recording in (r for r in store.all().values() if r.id not in passed):
        if (stop := drafter.caller.stopped) and stop.reason == "interrupted":
            raise stop  # a file that was copied is hashed again, and many of them take minutes
        if recording.source in drafter.barred:
            skipped["local-only"] += 1
        elif recording.info.duration < shortest:
            skipped["too-short"] += 1
        else:
            try:
                path = store.locate(recording.id)
            except FirsthandError:
                skipped["footage-moved"] += 1
            else:
                yield recording, path


class NarratedVideo(NamedTuple):
    """A video that has narration. `recording` is None until its footage has been added."""

    name: str
    source: str
    recording: Recording | None
    lines: Callable[[], list[NarrationLine]]
    """Reads its lines, in order of time."""

    def clip(self, start: float, end: float) -> Clip:
        """A span of it, linked to its footage if that is there."""
        if self.recording:
            return Clip(
                video=self.recording.name, recording=self.recording.id, start=start, end=end
            )
        return Clip(video=self.name, start=start, end=end)


def narrated_videos(workspace: Workspace) -> Iterator[NarratedVideo]:
    """Every narrated video, except those whose footage is withdrawn or is another's already."""
    store = workspace.footage
    files, recordings, withdrawn = store.files(), store.all(), store.withdrawn()
    names, taken = NameIndex(files), set()
    for video, source in store.narrated().items():
        found = {files[path] for path in names.find(video)}
        recording = recordings[min(found)] if len(found) == 1 else None
        if found.isdisjoint(withdrawn) and not (recording and recording.id in taken):
            taken |= found
            yield NarratedVideo(video, source, recording, partial(store.narration_lines, video))


def usable_narration(drafter: Drafter, skipped: Counter[str]) -> Iterator[NarratedVideo]:
    """The narrated videos whose lines the run's models may be shown.

    Args:
        drafter: The run's drafter.
        skipped: Counts the videos that are local-only.
    """
    for video in narrated_videos(drafter.workspace):
        if drafter.barred & {video.source, (video.recording or video).source}:
            skipped["local-only"] += 1
        else:
            yield video


def windows_of(drafter: Drafter, recording: Recording, path: Path) -> list[Footage]:
    """The same in every recipe that takes whole recordings, so their captions are paid for once."""
    settings = drafter.settings.construction
    return [
        Footage(recording, path, start, end, settings.frames, settings.frame_size)
        for start, end in windows(recording.info.duration, settings.window_seconds)
    ]


def in_turn(each: Iterable[Iterable[T]]) -> list[T]:
    """The first of each, then the second of each, so that a run which stops early is varied."""
    return [part for turn in zip_longest(*each) for part in turn if part is not None]


def nothing_to_build(causes: Iterable[str], wanted: str) -> FirsthandError:
    """The error for a workspace that has nothing for a recipe.

    Args:
        causes: Why what it has was left out: the reasons in `run.skipped`, or sentences.
        wanted: What the user should add if there are no causes, such as "timed narration".
    """
    if why := "; ".join(SKIPPED.get(cause, cause) for cause in causes):
        return FirsthandError(f"Nothing to build from: {why}.")
    return FirsthandError(f"Nothing to build from. Run `firsthand add` on {wanted}.")


def _only_insets(workspace: Workspace) -> set[str]:
    """Recordings that episodes show in a corner, and that no item is about."""
    items = workspace.items.all()
    insets = {id_ for item in items for turn in item.turns for id_ in turn.clip.recordings[1:]}
    return insets - {clip.recording for item in items for clip in item.clips}
