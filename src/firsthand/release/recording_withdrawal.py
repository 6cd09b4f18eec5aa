"""Withdrawing a recording, as when someone in it takes back their consent."""

import re
from dataclasses import dataclass
from pathlib import Path

from firsthand.media import CLIPS
from firsthand.media.clip_cache import HEARD
from firsthand.media.item_clips import shown_name
from firsthand.release.versions import complete, versions
from firsthand.schemas import FirsthandError, Recording
from firsthand.sources.release_tables import clips_of, release_rows
from firsthand.sources.video_lookup import NameIndex
from firsthand.workspace import Workspace

_HASH = re.compile(r"[0-9a-f]{8,64}")
_CUT = re.compile(r"(muted-)?[0-9a-f]{20}")


@dataclass(frozen=True)
class Holding:
    """A version that has items of a recording. `footage` says if it bundles their clips."""

    version: str
    items: int
    footage: bool


@dataclass(frozen=True)
class Withdrawn:
    recording: str
    name: str
    items: list[str]
    clips_deleted: int
    versions: list[Holding]
    warnings: list[str]


def withdraw_recording(
    workspace: Workspace, given: str, *, reason: str = "", undo: bool = False
) -> Withdrawn:
    """Keep a recording from annotators, models, reports and later releases, and delete its clips
    and transcripts.

    Releases are never changed, so the result lists those that hold it.

    Args:
        workspace: The workspace that has the recording.
        given: Its file, its name, or 8 or more characters from the start of its SHA-256.
        reason: Kept in the history of each of its items.
        undo: Bring it back instead, with its items and their votes.
    """
    recording = _find(workspace, given)
    items = workspace.items.showing(recording.id)
    with workspace.exclusive("release"):  # or one that is under way would hold it, unlisted
        if undo and recording.id not in workspace.footage.withdrawn():
            raise FirsthandError(f"{recording.name} is not withdrawn, so there is nothing to undo.")
        with workspace.db.transaction():
            standing = workspace.footage.withdrawn().get(recording.id)
            if undo or standing is None or reason not in ("", standing):
                workspace.footage.set_withdrawn(recording.id, None if undo else reason)
                kind, detail = "restored" if undo else "withdrawn", f"with {recording.name}"
                for item in items:
                    workspace.db.log(kind, item, detail=f"{detail}: {reason}" if reason else detail)
                workspace.db.log(f"recording-{kind}", recording=recording.id, reason=reason)
        deleted = 0 if undo else _delete_clips(workspace)
        for transcript in () if undo else (workspace.media / HEARD).glob(f"{recording.id}-*"):
            transcript.unlink(missing_ok=True)
        held, warnings = _holdings(workspace, recording.id)
    if not undo:
        warnings += _copies(workspace)
    return Withdrawn(recording.id, recording.name, items, deleted, held, warnings)


def _find(workspace: Workspace, given: str) -> Recording:
    footage = workspace.footage
    recordings, files = footage.all(), footage.files()
    ids = {files[path] for path in NameIndex(files).find(given)}
    if _HASH.fullmatch(given.casefold()):
        ids |= {id_ for id_ in recordings if id_.startswith(given.casefold())}
    if Path(given).is_file() and (content := footage.identify(Path(given).resolve())) in recordings:
        ids = {content}
    # A file that was replaced under its name leaves a recording that no path leads to.
    elif Path(given).name == given:
        ids |= {r.id for r in recordings.values() if given in (r.name, Path(r.name).stem)}
    if not ids:
        raise FirsthandError(
            f"No recording {given!r} in this workspace. Give its file, its name, or 8 or more "
            "characters of its SHA-256. `firsthand show ID` names an item's."
        )
    if len(ids) > 1:
        choices = ", ".join(f"{id_[:12]} ({recordings[id_].path})" for id_ in sorted(ids)[:5])
        raise FirsthandError(f"{given!r} names {len(ids)} recordings: {choices}. Give the hash.")
    return recordings[ids.pop()]


def _delete_clips(workspace: Workspace) -> int:
    """A clip's name is a hash, and models were shown spans that no item has. So all cut clips go,
    but for those of other recordings' items, which annotators may be watching."""
    barred = workspace.footage.withdrawn().keys()
    kept = {
        shown_name(clip, workspace.footage.treatment)
        for id_ in workspace.items.ids()
        for item in workspace.items.revisions(id_)
        for clip in item.clips
        if barred.isdisjoint(clip.recordings)
    }
    doomed = [
        path
        for path in (workspace.media / CLIPS).glob("*")
        if _CUT.search(path.name) and path.name.removeprefix("muted-") not in kept
    ]
    for path in doomed:
        path.unlink(missing_ok=True)
    return len(doomed)


def _holdings(workspace: Workspace, recording_id: str) -> tuple[list[Holding], list[str]]:
    held, warnings = [], []
    for version in versions(workspace):
        try:
            rows = release_rows(complete(workspace.releases, version))
            own = [
                files
                for _, _, row in rows
                if (
                    files := [
                        file for clip, file in clips_of(row) if recording_id in clip.recordings
                    ]
                )
            ]
        except (FirsthandError, ValueError) as error:
            warnings.append(f"Version {version} may hold it. {error}")
            continue
        if own:
            held.append(Holding(version, len(own), any(map(any, own))))
    made = dict.fromkeys(event.details["version"] for event in workspace.db.events(kind="released"))
    if gone := [name for name in made if not complete(workspace.releases, name).exists()]:
        warnings.append(f"No longer in releases/, and not searched: {', '.join(gone)}.")
    return held, warnings


def _copies(workspace: Workspace) -> list[str]:
    """Copies of the footage that are out of this command's reach."""
    found = []
    if (workspace.root / "report.html").exists():
        found.append("report.html may hold its clips. Run `firsthand report` again.")
    if workspace.settings.annotate.url or workspace.settings.annotate.clips_url:
        found.append("Delete its clips from your own Label Studio or clip server too.")
    return found
