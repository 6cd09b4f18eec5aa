"""A release's clips: those that it bundles, and the rest, cut from the user's own copy."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from firsthand.media import CLIP_FPS, probe
from firsthand.media.clip_jobs import Cut, cut_each, shown_clips
from firsthand.media.container import open_container
from firsthand.media.edited_clip_layout import ClipLayout, kept, reading_frames
from firsthand.media.item_clips import shown_name, write_clip
from firsthand.release.integrity_check import ReleaseFault, check
from firsthand.release.versions import complete, versions
from firsthand.schemas import Clip, Edit, FirsthandError, Item, Progress, digest, file_digest, quiet
from firsthand.schemas.item_rules import MISSING_PLUGIN
from firsthand.schemas.manifest import MOST_CLIPS_IN_A_FOLDER, OWN_CLIPS
from firsthand.schemas.treatment import TreatmentOf, hides_less, untreated
from firsthand.sources.release_tables import clips_of, read_manifest, release_rows
from firsthand.sources.video_lookup import spans_of, videos_under
from firsthand.workspace import Workspace
from firsthand.workspace.worker_settings import WorkerSettings

_HASHES = "hashes.jsonl"


class _Shown(NamedTuple):
    clip: Clip
    bundled: str | None
    item: str


@dataclass(frozen=True)
class Clips:
    """Of `clips`, some are `bundled`, some were `cut` now, and some `kept` from an earlier run."""

    path: Path
    clips: int
    bundled: int
    cut: int
    kept: int
    ok: bool
    faults: list[ReleaseFault]


def clip_path(clip: Clip, bundled: str | None, treatment_of: TreatmentOf = untreated) -> str:
    """Where a clip lies in its release, once it has been cut."""
    return bundled or f"{OWN_CLIPS}/{shown_name(clip, treatment_of)}"


def bundled_names(clips: Iterable[Path]) -> dict[Path, str]:
    """Where each of these files goes in a release. Many are spread over 256 folders."""
    files = set(clips)
    if len(files) <= MOST_CLIPS_IN_A_FOLDER:
        return {file: f"videos/{file.name}" for file in files}
    return {file: f"videos/{digest(file.name, length=2)}/{file.name}" for file in files}


def bundled_clips(
    workspace: Workspace, items: Sequence[Item], progress: Progress = quiet
) -> dict[Clip, Path]:
    """Cut each clip whose sources, that of an inset too, may be redistributed, and return the
    files.

    If one cannot be cut, the others are still cut and kept before the error is raised.
    """
    workspace.require_treated_sources()
    settings, store = workspace.settings, workspace.footage
    free = {id_ for id_, r in store.all().items() if settings.source(r.source).redistribute}
    free -= workspace.local_recordings()
    clips = (clip for item in items for clip in item.clips if free.issuperset(clip.recordings))
    made = shown_clips(
        workspace.media,
        clips,
        store.locate,
        settings.workers,
        progress,
        treatment_of=store.treatment,
    )
    files = {}
    for clip, result in made.items():
        if isinstance(result, FirsthandError):
            raise result
        files[clip] = result
    return files


def untreated_release_warnings(workspace: Workspace) -> list[str]:
    """Names each version whose clips show what the settings now hide.

    Args:
        workspace: Its releases are read only if a source is blurred, masked or cropped.
    """
    if not workspace.settings.treatments:
        return []
    wanted = {id_: recording.treatment for id_, recording in workspace.footage.all().items()}
    warnings = []
    for version in versions(workspace):
        folder = complete(workspace.releases, version)
        try:
            done = read_manifest(folder).treatments
            bare = {id_ for id_, own in wanted.items() if hides_less(done.get(id_), own)}
            shown = (pair for _, _, row in release_rows(folder) for pair in clips_of(row))
            files = {file for clip, file in shown if not bare.isdisjoint(clip.recordings)}
        except (FirsthandError, ValueError) as error:
            warnings.append(f"Version {version} may hold clips that are not treated. {error}")
            continue
        lacking = "without the blur, mask or crop that is now set"
        if bundled := files - {None}:
            warnings.append(
                f"Version {version} holds clips {lacking} ({len(bundled):,}). "
                "Releases never change, so take it down wherever it was published."
            )
        elif files:
            warnings.append(f"`firsthand clips` cuts those of version {version} {lacking}.")
    return warnings


def cut_clips(
    folder: Path | str,
    videos: Path | str,
    progress: Progress = quiet,
    workers: WorkerSettings | None = None,
) -> Clips:
    """Cut and check each clip that a release does not bundle.

    A rerun cuts only what is missing or damaged, so the footage may lie in several places.

    Args:
        folder: The release. The clips go into its `.clips/`.
        videos: A folder with the recordings, which are found by their SHA-256 under any name.
        progress: Told how far the search and the cutting have come.
        workers: How many processes cut clips, and where they run.
    """
    folder, videos = Path(folder), Path(videos)
    if not videos.is_dir():
        raise FirsthandError(f"{videos}: not a folder. Name the one that holds the recordings.")
    progress(f"Checking {folder}")
    if fault := next((f for f in check(folder).faults if f.code != MISSING_PLUGIN), None):
        raise FirsthandError(f"{folder}: {fault.place}: {fault.detail}. Fetch the release again.")
    treatments = read_manifest(folder).treatments
    shown = {
        clip_path(clip, bundled, treatments.get): _Shown(clip, bundled, row["id"])
        for _, _, row in release_rows(folder)
        for clip, bundled in clips_of(row)
    }
    own = {folder / name: entry for name, entry in shown.items() if not entry.bundled}
    hashes = _hashes(folder / OWN_CLIPS / _HASHES)
    due = {
        path: entry
        for path, entry in own.items()
        if not path.is_file() or file_digest(path) != hashes.get(path.name)
    }
    names = {str(s.recording): s.video for entry in due.values() for s in spans_of(entry.clip)}
    files = list(videos_under(videos))
    originals = dict(_originals(files, names, progress))

    cuts = [
        Cut(
            clip,
            {id_: originals[id_].absolute() for id_ in clip.recordings},
            path.absolute(),
            {id_: treatments.get(id_) for id_ in clip.recordings},
        )
        for path, (clip, _, _) in due.items()
        if originals.keys() >= set(clip.recordings)
    ]
    if cuts:
        (folder / OWN_CLIPS).mkdir(exist_ok=True)
        # This footage may not be passed on, and a release is often kept in git.
        (folder / OWN_CLIPS / ".gitignore").write_text("*\n")
    faults = []
    for (_, _, out, _), result in cut_each(_cut, cuts, workers or WorkerSettings(), progress):
        if isinstance(result, FirsthandError):
            out.unlink(missing_ok=True)  # or a harness would find it
            item = due[folder / OWN_CLIPS / out.name].item
            faults.append(ReleaseFault(f"item {item}", "bad-clip", str(result)))
        else:
            with (folder / OWN_CLIPS / _HASHES).open("a") as passed:
                passed.write("\n" + json.dumps([out.name, result]))
    cut = len(cuts) - len(faults)
    faults += [
        _absent(name, id_, files, videos) for id_, name in names.items() if id_ not in originals
    ]
    bundled, before = len(shown) - len(own), len(own) - len(due)
    return Clips(folder / OWN_CLIPS, len(shown), bundled, cut, before, not faults, faults)


def _originals(
    files: Sequence[Path], names: Mapping[str, str], progress: Progress
) -> Iterator[tuple[str, Path]]:
    """Files with a wanted name are hashed first, which usually spares all the others."""
    wanted, likely = set(names), {name.casefold() for name in names.values()}
    for path in sorted(files, key=lambda path: path.name.casefold() not in likely):
        if not wanted:
            return
        progress(f"Looking for recordings, {len(wanted):,} to go: {path.name}")
        try:
            recording = file_digest(path) if path.is_file() else ""
        except OSError:
            continue  # if it was wanted, it is reported as missing
        if recording in wanted:
            wanted.remove(recording)
            yield recording, path


def _absent(name: str, recording: str, files: Sequence[Path], videos: Path) -> ReleaseFault:
    if any(path.name.casefold() == name.casefold() for path in files):
        detail = f"your copy's SHA-256 is not {recording}; get the original, not a re-encoded one"
        return ReleaseFault(name, "different-recording", detail)
    return ReleaseFault(
        name, "missing-recording", f"no video in {videos} has the SHA-256 {recording}"
    )


def _cut(cut: Cut, progress: Progress) -> str:
    """Gives the SHA-256 of a clip that has passed its test."""
    clip, originals, out, treatments = cut
    duration = probe(originals[str(clip.recording)]).duration
    clip = clip.model_copy(update={"end": min(clip.end or duration, duration)})
    write_clip(clip, originals.__getitem__, out, progress, treatments.__getitem__)
    _test(out, clip)
    return file_digest(out)


def _test(path: Path, clip: Clip) -> None:
    """Decodes every frame. The bytes cannot be compared, as they depend on the encoder's build."""
    with open_container(path) as container:
        frames = sum(1 for _ in container.decode(video=0))
    edit = clip.edit or Edit()
    planned = ClipLayout(reading_frames(edit.card), kept(clip.start, clip.end or 0, edit.cuts), 0)
    # A prompt that outlasts the footage makes the clip longer.
    if frames < planned.frames - 1 or (
        frames > planned.frames + 1 and not (edit.prompt or edit.inset)
    ):
        raise FirsthandError(
            f"its clip lasts {frames / CLIP_FPS:.2f} s, not {planned.duration:.2f} s. "
            "Run the command again."
        )


def _hashes(path: Path) -> dict[str, str]:
    """The clips that passed their test. A line that a kill cut short costs one more cut."""
    hashes = {}
    for line in path.read_bytes().splitlines() if path.is_file() else []:
        try:
            name, sha256 = json.loads(line)
            hashes[name] = sha256
        except (ValueError, TypeError):
            continue
    return hashes
