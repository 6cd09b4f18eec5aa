"""The recordings that a recipe may draw on, and their windows."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import TypeVar

from firsthand.construct.captions import windows
from firsthand.construct.drafter import Drafter
from firsthand.models import Footage
from firsthand.schemas import FirsthandError, Recording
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
    """Each with its file. Those that are local-only, under `shortest` seconds or moved are counted
    in `skipped`. Withdrawn ones, gestures and those in `without` are passed over in silence."""
    store = drafter.workspace.footage
    passed = {*without, *store.withdrawn(), *_only_insets(drafter.workspace)}
    for recording in (r for r in store.all().values() if r.id not in passed):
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
    if why := "; ".join(causes):
        return FirsthandError(f"Nothing to build from: {why}.")
    return FirsthandError(f"Nothing to build from. Run `firsthand add` on {wanted}.")


def _only_insets(workspace: Workspace) -> set[str]:
    """Recordings that episodes show in a corner, and that no item is about."""
    items = workspace.items.all()
    insets = {id_ for item in items for turn in item.turns for id_ in turn.clip.recordings[1:]}
    return insets - {clip.recording for item in items for clip in item.clips}
