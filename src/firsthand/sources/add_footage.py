"""Adding footage: each video is stored as a recording, and items are linked to theirs."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from firsthand.schemas import Clip, Item, Recording
from firsthand.schemas.footage import Inset
from firsthand.sources.add_result import Intake, some
from firsthand.sources.video_lookup import NameIndex, linked, unlinked, videos_under
from firsthand.workspace.wearers import put_wearer


class FootageAdder:
    """`videos` is the folder in which to look for the footage that items name."""

    def __init__(self, intake: Intake, videos: Path | None) -> None:
        self._intake, self._workspace = intake, intake.workspace
        self._recordings: dict[Path, Recording | None] = {}
        self._offered = NameIndex(self.under(videos) if videos else ())
        self._files = self._workspace.footage.files()
        self._known = NameIndex(self._files)
        self._by_id = cache(self._workspace.footage.get)

    def under(self, folder: Path) -> Iterator[Path]:
        return videos_under(folder.resolve(), [self._workspace.media, self._workspace.releases])

    def add(self, given: Path) -> Recording | None:
        """None for a file that is refused."""
        from firsthand.media.video_info import has_hdr, probe  # reading items must not load PyAV

        path, footage, intake = given.absolute(), self._workspace.footage, self._intake
        if path not in self._recordings:
            self._recordings[path] = None
            intake.progress(f"Reading {path.name}")
            with intake.refusing(given):
                known = footage.get(content := footage.identify(path))
                recording = Recording(
                    id=content,
                    name=known.name if known else path.name,
                    path=str(path),
                    source=intake.source or (known.source if known else "footage"),
                    info=known.info.model_copy(update={"hdr": has_hdr(path)})
                    if known
                    else probe(path),
                )
                intake.protect(recording.source)
                footage.put(recording)
                self._by_id.cache_clear()
                if intake.wearer:
                    put_wearer(self._workspace.db, intake.wearer, path.name, content)
                if content in footage.withdrawn():
                    intake.result.warnings.append(f"{path.name} is withdrawn, and stays so.")
                self._known.add(path)
                self._files[path] = recording.id
                same = known and (known.source, known.info) == (recording.source, recording.info)
                intake.count("unchanged" if same else "updated" if known else "added", "videos")
                self._recordings[path] = footage.get(content)
        return self._recordings[path]

    def link(self, item: Item, folder: Path | None) -> Item:
        """The item, tied to as much of its footage as there is. `folder` is that of its file."""
        find = partial(self._find, folder=folder)
        return linked(item, *map(find, item.clips), find_inset=find)

    def link_waiting_items(self) -> None:
        missing: Counter[str] = Counter()
        intake, items = self._intake, self._workspace.items
        unusable = items.missing_kinds()
        with self._workspace.db.transaction():
            for item in items.some(items.without_footage()):
                if unlinked(item) and item.kind not in unusable:
                    with intake.refusing(Path(item.clip.video), f"item {item.id}"):
                        if (tied := self.link(item, None)) != item:
                            intake.count(items.put(tied), "items")
                        missing.update(unlinked(tied)[:1])
        if missing:
            intake.result.warnings.append(
                f"No footage for {missing.total():,} of the items: {some(missing)}. They can be "
                "audited, but not annotated until it is added, or found with --videos DIR."
            )

    def warn_of_narration_without_footage(self) -> None:
        """Narration may come before its footage. Beside other footage, the names may be wrong."""
        narrated = self._workspace.footage.narrated()
        found = {video: self._known.find(video) for video in narrated}
        missing = [video for video in narrated if not found[video]]
        if not (missing and self._files):
            return
        warning = (
            f"No footage for {len(missing):,} of {len(narrated):,} narrated videos: "
            f"{some(missing)}. Their items can be audited, but not annotated until it is added."
        )
        matched = {self._files[path] for paths in found.values() for path in paths}
        if others := [path.name for path, id_ in self._files.items() if id_ not in matched]:
            warning += (
                f" No narration for {some(sorted(others))}. Narration names a video by its "
                "file's name, with or without the suffix."
            )
        self._intake.result.warnings.append(warning)

    def _find(self, clip: Clip | Inset, folder: Path | None) -> Recording | None:
        video = clip.video
        if clip.recording and (recording := self._by_id(clip.recording)):
            return recording
        beside = [folder / video.replace("\\", "/")] if folder else []
        if found := [path for path in beside if path.is_file()] or self._offered.find(video):
            if len(found) == 1:
                return self.add(found[0].resolve())
        else:
            found = self._known.find(video)
            if len(ids := {self._files[path] for path in found}) <= 1:
                return self._by_id(ids.pop()) if ids else None
        raise ValueError(f"video {video!r} may be {some(found)}; give its folder too")
