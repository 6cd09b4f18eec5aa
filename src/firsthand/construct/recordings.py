"""The recordings and narration that a recipe may draw on, and the windows of a recording."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from firsthand.construct.captions import windows
from firsthand.construct.drafter import Drafter
from firsthand.construct.spreading import Spread, SpreadVideo
from firsthand.construct.spreading import in_turn as in_turn
from firsthand.construct.window_screening import POOR_FOOTAGE
from firsthand.models import Footage
from firsthand.schemas import Clip, FirsthandError, NarrationLine, Recording
from firsthand.sources.video_lookup import NameIndex
from firsthand.workspace import Workspace

REMEDIES = {
    "local-only": "local_only sources are not sent to a hosted model; choose local models",
    "footage-moved": "footage has moved or changed; add it again from where it is now",
    "no-whole-window": "no whole window lies between --from and --to; widen the span, or lower "
    "construct.window_seconds",
} | POOR_FOOTAGE
SKIPPED = REMEDIES | {"too-short": "videos under a second are too short"}


def usable_recordings(
    drafter: Drafter, skipped: Counter[str], shortest: float = 0, without: Collection[str] = ()
) -> Iterator[tuple[Recording, Path]]:
    """The chosen recordings that the run's models may be shown, each with its file.

    Args:
        drafter: The run's drafter.
        skipped: Counts the recordings that are local-only, too short or moved.
        shortest: The fewest seconds that a recording may have.
        without: The ids of recordings to pass over. So are withdrawn ones and clips of gestures.
    """
    store = drafter.workspace.footage
    passed = {*without, *store.withdrawn(), *_only_insets(drafter.workspace)}
    for recording in (r for r in store.all().values() if r.id not in passed):
        first, last = drafter.choice.part_of(0, recording.info.duration)
        if not (drafter.choice.has_video(recording.name, recording) and first < last):
            continue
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
    """The chosen narrated videos whose lines the run's models may be shown, with the chosen lines.

    Args:
        drafter: The run's drafter.
        skipped: Counts the videos that are local-only.
    """

    def chosen_lines(video: NarratedVideo) -> list[NarrationLine]:
        return [own for own in video.lines() if choice.has_span(own.start, own.end or own.start)]

    choice = drafter.choice
    for video in narrated_videos(drafter.workspace):
        if not choice.has_video(video.name, video.recording):
            continue
        if drafter.barred & {video.source, (video.recording or video).source}:
            skipped["local-only"] += 1
        else:
            yield video._replace(lines=partial(chosen_lines, video))


def windows_of(drafter: Drafter, recording: Recording, path: Path) -> list[Footage]:
    """A recording's windows that lie within `--from` and `--to`, in order of time.

    Their edges are the same in every recipe and every run, so their captions are paid for once.

    Args:
        drafter: The run's drafter.
        recording: One that `usable_recordings` gave.
        path: Its file.
    """
    settings = drafter.settings.construction
    return [
        Footage(recording, path, start, end, settings.frames, settings.frame_size)
        for start, end in windows(recording.info.duration, settings.window_seconds)
        if drafter.choice.has_span(start, end)
    ]


def usable_windows(
    drafter: Drafter, skipped: Counter[str], shortest: float = 0, without: Collection[str] = ()
) -> Iterator[tuple[SpreadVideo, list[Footage]]]:
    """Each of the `usable_recordings` that has a window in the chosen span, with those windows."""
    for recording, path in usable_recordings(drafter, skipped, shortest, without):
        if own := windows_of(drafter, recording, path):
            yield SpreadVideo.of(recording), own
        else:
            skipped["no-whole-window"] += 1


def windows_to_use(drafter: Drafter, skipped: Counter[str]) -> Iterator[Footage]:
    """The windows of all usable recordings, spread over wearers, recordings and time, without the
    poor ones. Each is screened when it is asked for, so give the iterator itself to a `Phase`.

    Args:
        drafter: The run's drafter.
        skipped: Counts the recordings and the windows that are left out, by reason.
    """
    spread = Spread(drafter.workspace).over(usable_windows(drafter, skipped))
    return drafter.window_screen.passing(spread, skipped)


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
    items = workspace.items
    turns = items.column("json_array_length(body, '$.turns')")
    episodes = items.some(id_ for id_, count in turns if count)
    insets = {id_ for item in episodes for turn in item.turns for id_ in turn.clip.recordings[1:]}
    insets -= {clip.recording for item in episodes for clip in item.clips}
    about = items.column("json_extract(body, '$.clip.recording')") if insets else ()
    return insets.difference(recording for _, recording in about)
