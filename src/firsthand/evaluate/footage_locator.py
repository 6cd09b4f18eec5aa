"""Finds a benchmark's footage: in the release, in a folder of the user's, or in the workspace."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from firsthand.evaluate.benchmark import Benchmark
from firsthand.evaluate.prompter import WITHDRAWN, LocatedClip, span_of
from firsthand.schemas import Clip, FirsthandError, Item, Progress, Recording, quiet
from firsthand.schemas.footage import Edit, Inset
from firsthand.schemas.item import SOURCE_JOINER
from firsthand.schemas.manifest import MANIFEST, OWN_CLIPS
from firsthand.schemas.treatment import Treatment, hides_less, strictest
from firsthand.sources.release_tables import read_manifest
from firsthand.sources.video_lookup import NameIndex, spans_of, videos_under
from firsthand.workspace import Workspace

_NONE = "no footage"


class FootageLocator:
    """Finds footage without adding it to the workspace. Each file is read once.

    Footage is treated as strictly as the workspace, the release, or the source of any of the
    benchmark's items that show it. Without `render`, an edited clip that is not made yet only gets
    a likely length.
    """

    def __init__(
        self,
        workspace: Workspace,
        benchmark: Benchmark,
        videos: Path | None,
        progress: Progress = quiet,
        *,
        render: bool = True,
    ) -> None:
        self._workspace, self._exam, self._progress = workspace, benchmark, progress
        if videos and not videos.is_dir():
            raise FirsthandError(f"{videos}: not a folder. --videos names a folder of footage.")
        self._unhashed = list(videos_under(videos)) if videos else []
        self._offered, self._hashed = NameIndex(self._unhashed), dict[str, Path]()
        self._added = workspace.footage.files()
        self._added_names = NameIndex(self._added)
        self._render, self._withdrawn = render, set(workspace.footage.withdrawn())
        self._spans: dict[Clip, LocatedClip | str] = {}
        self._recordings: dict[Path, Recording | None] = {}
        is_release = (benchmark.path / MANIFEST).is_file()
        self._release_treatments = read_manifest(benchmark.path).treatments if is_release else {}
        self._by_items = _treatments_by_items(workspace, benchmark.known)

    def __call__(self, clip: Clip) -> LocatedClip | str:
        """Where the clip is, or why there is none."""
        if clip not in self._spans:
            self._spans[clip] = self._find(clip)
        return self._spans[clip]

    def _find(self, clip: Clip) -> LocatedClip | str:
        reason = _NONE
        if name := self._cut(clip):
            found = self._in_release(clip, name)
            if isinstance(found, LocatedClip):
                return found
            reason = found
        original = self._original(clip)
        if isinstance(original, str):
            return reason if original == _NONE else original
        span = span_of(clip, *original)
        return (
            self._edited(clip, clip.edit, span)
            if clip.edit and isinstance(span, LocatedClip)
            else span
        )

    def _in_release(self, clip: Clip, name: str) -> LocatedClip | str:
        """The release's file, under any treatment that its footage has been given since."""
        path = self._exam.path / name
        recording = self._read(path)
        if not recording or self._exam.hashes.get(name, recording.id) != recording.id:
            return "footage of the release is damaged"
        for shown in spans_of(clip):
            id_ = shown.recording or ""
            done, due = self._release_treatments.get(id_), self._due(shown, id_)
            if not hides_less(done, due):
                continue
            if clip.edit or (done and done.crop):  # a region is no longer where it was
                return "the release's clip lacks its source's blur, mask or crop"
            recording = _treated(recording, due)
        return LocatedClip(recording, path, 0.0, recording.info.duration)

    def _due(self, shown: Clip | Inset, recording_id: str) -> Treatment | None:
        by_items = map(self._by_items.get, (shown.video, recording_id))
        own = self._workspace.footage.treatment(recording_id)
        return strictest(own, self._release_treatments.get(recording_id), *by_items)

    def _cut(self, clip: Clip) -> str | None:
        """The release's file that already shows the clip: bundled, or by `firsthand clips`."""
        from firsthand.media import shown_name

        name = self._exam.clips.get(clip)
        if not name and clip.recording and clip.end:
            name = f"{OWN_CLIPS}/{shown_name(clip, self._release_treatments.get)}"
        if not name or Path(name).is_absolute() or ".." in Path(name).parts:
            return None
        return name if (self._exam.path / name).is_file() else None

    def _original(self, shown: Clip | Inset) -> tuple[Recording, Path] | str:
        """The whole recording with its treatment, and its file."""
        if isinstance(found := self._original_file(shown), str):
            return found
        recording, path = found
        return _treated(recording, self._due(shown, recording.id)), path

    def _original_file(self, shown: Clip | Inset) -> tuple[Recording, Path] | str:
        """The whole recording: from --videos, or beside the item file, or in the workspace."""
        video, wanted, reason = shown.video, shown.recording, _NONE
        beside = [] if self._exam.path.is_dir() else [self._exam.path.parent / video]
        added = [p for p, id_ in self._added.items() if id_ == wanted] if wanted else []
        for place in self._offered.find(video), beside, added or self._added_names.find(video):
            paths = [path for path in place if path.is_file()]
            found = {r.id: (r, path) for path in paths if (r := self._read(path))}
            if wanted in found:
                return found[str(wanted)]
            if found and not wanted:
                several = "footage of that name is in several folders"
                return several if len(found) > 1 else found.popitem()[1]
            if paths:
                reason = "footage differs from the original" if found else "footage is unreadable"
        # A withheld row has the start of its recording's id in place of the file's name.
        if wanted and wanted.startswith(Path(video).stem) and (copy := self._by_content(wanted)):
            return (recording, copy) if (recording := self._read(copy)) else "footage is unreadable"
        return reason

    def _by_content(self, recording_id: str) -> Path | None:
        """Its file under --videos. Each file is hashed once, and only if the search reaches it."""
        while self._unhashed and recording_id not in self._hashed:
            path = self._unhashed.pop()
            self._progress(f"Looking for a recording: {path.name}")
            with suppress(OSError):
                if path.is_file():
                    self._hashed[self._workspace.footage.identify(path)] = path
        return self._hashed.get(recording_id)

    def _edited(self, clip: Clip, edit: Edit, span: LocatedClip) -> LocatedClip | str:
        """The clip as it is rendered, under the strictest source of what it shows."""
        from firsthand.media import CLIPS, probe, shown_clip, shown_name

        parts = [(span.recording, span.path)]
        if edit.inset:
            if isinstance(inset := self._original(edit.inset), str):
                return inset
            parts.append(inset)
            linked = edit.inset.model_copy(update={"recording": inset[0].id})
            edit = edit.model_copy(update={"inset": linked})
        paths = {recording.id: path for recording, path in parts}
        if paths.keys() & self._withdrawn:
            return WITHDRAWN
        clip = clip.model_copy(
            update={"recording": span.recording.id, "end": span.end, "edit": edit}
        )
        treatment_of = {recording.id: recording.treatment for recording, _ in parts}.get
        name, media = shown_name(clip, treatment_of), self._workspace.media
        path, info = media / CLIPS / name, span.recording.info
        if self._render or path.exists():
            self._progress(f"Rendering a clip of {span.recording.name}")
            try:
                info = probe(shown_clip(media, clip, paths.__getitem__, treatment_of=treatment_of))
            except FirsthandError as error:
                return f"footage cannot be rendered ({error})"
        else:
            kept = span.end - span.start - sum(end - start for start, end in edit.cuts)
            guess = {"duration": max(kept, 1), "has_audio": info.has_audio or edit.mode == "speech"}
            info = info.model_copy(update=guess)
        sources = (recording.source for recording, _ in parts)
        source = max(sources, key=lambda own: self._workspace.settings.source(own).local_only)
        made = Recording(
            id=name, name=span.recording.name, path=str(path), source=source, info=info
        )
        return LocatedClip(made, path, 0.0, info.duration)

    def _read(self, path: Path) -> Recording | None:
        from firsthand.media import probe  # scoring predictions must not load PyAV

        if path not in self._recordings:
            self._progress(f"Reading {path.name}")
            footage = self._workspace.footage
            try:
                id_ = footage.identify(path)
                # A recording that the workspace knows keeps its source, which may be local_only.
                self._recordings[path] = footage.get(id_) or Recording(
                    id=id_, name=path.name, path=str(path), source="", info=probe(path)
                )
            except (FirsthandError, OSError):
                self._recordings[path] = None
        return self._recordings[path]


def _treated(recording: Recording, treatment: Treatment | None) -> Recording:
    return recording.model_copy(update={"treatment": strictest(recording.treatment, treatment)})


def _treatments_by_items(
    workspace: Workspace, items: Iterable[Item]
) -> dict[str, Treatment | None]:
    """What the items' own sources ask for, by recording, or by name where a video is not linked."""
    by_source = workspace.settings.treatments
    found: dict[str, Treatment | None] = {}
    for item in items if by_source else ():
        sources = item.source, *item.source.split(SOURCE_JOINER)  # a withheld row names several
        for shown in (span for clip in item.clips for span in spans_of(clip)):
            video = shown.recording or shown.video
            found[video] = strictest(found.get(video), *map(by_source.get, sources))
    return found
