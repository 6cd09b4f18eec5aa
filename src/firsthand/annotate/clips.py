"""The clips that annotators watch."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from firsthand.media import CLIPS, shown_name
from firsthand.media.clip_cache import SPAN_DIGITS
from firsthand.media.clip_jobs import shown_clips
from firsthand.schemas import Clip, FirsthandError, Item, Progress, digest
from firsthand.sources.video_lookup import unlinked
from firsthand.workspace import Workspace

_CUT = re.compile(r"(?:muted-)?([0-9a-f]+\.mp4)")
_CLEARED = "clips-cleared"


def clips_of(workspace: Workspace, item: Item) -> list[Path]:
    names = (shown_name(clip, workspace.footage.treatment) for clip in item.clips)
    return [workspace.media / CLIPS / name for name in names]


def treated_otherwise(names: Iterable[str], due: Iterable[Path]) -> list[str]:
    """Those of the `names` that show the same as a `due` clip, but under another treatment."""
    current = {clip.name[:SPAN_DIGITS]: clip.name for clip in due}
    return [name for name in names if current.get(name[:SPAN_DIGITS], name) != name]


def outdated_clips(workspace: Workspace) -> list[Path]:
    """Items' clips that were cut before their source's `blur`, `mask` or `crop` was last set."""
    if not workspace.settings.treatments:
        return []
    treated = {id_: r.treatment for id_, r in workspace.footage.all().items() if r.treatment}
    clips = (clip for clip in _items_clips(workspace) if treated.keys() & set(clip.recordings))
    folder = workspace.media / CLIPS
    due = (folder / shown_name(clip, treated.get) for clip in clips)
    return [folder / n for n in treated_otherwise((p.name for p in folder.glob("*.mp4")), due)]


def _items_clips(workspace: Workspace) -> set[Clip]:
    revisions = (item for id_ in workspace.items.ids() for item in workspace.items.revisions(id_))
    return {clip for item in revisions for clip in item.clips}


def _delete_other_clips(workspace: Workspace) -> None:
    """Models were shown spans that no item has, and a clip's name does not tell its recording.
    So when a treatment has changed, only the items' present clips stay."""
    if not workspace.settings.treatments:
        return
    treated = {id_: r.treatment for id_, r in workspace.footage.all().items() if r.treatment}
    state = digest({id_: own.model_dump() for id_, own in treated.items()})
    if workspace.db.noted(_CLEARED, "treatments") == state:
        return
    kept = {shown_name(clip, treated.get) for clip in _items_clips(workspace)}
    for path in (workspace.media / CLIPS).glob("*.mp4"):
        if (cut := _CUT.fullmatch(path.name)) and cut[1] not in kept:
            path.unlink(missing_ok=True)
    workspace.db.note(_CLEARED, "treatments", state)


def delete_outdated_clips(workspace: Workspace) -> list[str]:
    """Label Studio serves the whole folder, so they must go. Gives notes for the builder."""
    workspace.require_treated_sources()
    outdated = outdated_clips(workspace)
    for path in outdated:
        path.unlink(missing_ok=True)
    _delete_other_clips(workspace)
    if not outdated:
        return []
    notes = [
        f"Clips deleted, as they were cut before blur, mask or crop was set: {len(outdated):,}. "
        "`firsthand annotate push` gives open tasks the new ones. Votes are kept."
    ]
    if workspace.settings.annotate.url or workspace.settings.annotate.clips_url:
        notes.append("Your own Label Studio or clip server still has the old clips. Delete them.")
    return notes


def prepare_clips(
    workspace: Workspace, items: Iterable[Item], progress: Progress
) -> dict[str, str]:
    """Make the clips that are missing. Gives the items that cannot be shown, with the cause."""
    workspace.require_treated_sources()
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

    footage = workspace.footage
    made = shown_clips(
        workspace.media,
        users,
        footage.locate,
        settings.workers,
        progress,
        treatment_of=footage.treatment,
    )
    for clip, result in made.items():
        if isinstance(result, FirsthandError):
            failed |= dict.fromkeys(users[clip], str(result))
    return failed
