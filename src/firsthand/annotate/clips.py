"""The clips that annotators watch."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from firsthand.media import CLIPS, shown_name
from firsthand.media.clip_jobs import shown_clips
from firsthand.schemas import Clip, FirsthandError, Item, Progress
from firsthand.sources.video_lookup import unlinked
from firsthand.workspace import Workspace


def clips_of(workspace: Workspace, item: Item) -> list[Path]:
    return [workspace.media / CLIPS / shown_name(clip) for clip in item.clips]


def prepare_clips(
    workspace: Workspace, items: Iterable[Item], progress: Progress
) -> dict[str, str]:
    """Make the clips that are missing. Gives the items that cannot be shown, with the cause."""
    settings, recordings = workspace.settings, workspace.footage.all()
    failed: dict[str, str] = {}
    users: defaultdict[Clip, list[str]] = defaultdict(list)
    for item in items:
        shown = [recordings.get(id_) for clip in item.clips for id_ in clip.recordings]
        sources = [item.source, *(recording.source for recording in shown if recording)]
        if (lacking := unlinked(item)) or not all(shown):
            failed[item.id] = f"no footage for {(lacking or [item.clip.video])[0]}"
        elif settings.annotate.url and any(settings.source(s).local_only for s in sources):
            failed[item.id] = "its source is local_only, and the Label Studio is not our own"
        else:
            for clip in item.clips:
                users[clip].append(item.id)

    made = shown_clips(workspace.media, users, workspace.footage.locate, settings.workers, progress)
    for clip, result in made.items():
        if isinstance(result, FirsthandError):
            failed |= dict.fromkeys(users[clip], str(result))
    return failed
