"""Stored recordings, the files they were found in, their captions and narration."""

import json
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from pathlib import Path, PureWindowsPath
from typing import Literal

from firsthand.schemas import Caption, FirsthandError, NarrationLine, Recording, file_digest
from firsthand.schemas.treatment import Treatment
from firsthand.workspace.database import Database
from firsthand.workspace.source_treatments import SourceTreatments

WITHDRAWN = "withdrawn-recordings"
_NARRATED = "narrated-videos"
FROM_ROOT = "paths-from-workspace"


def _stamp(path: Path) -> str:
    stat = path.stat()
    return f"{stat.st_size}:{stat.st_mtime_ns}"


def narrated_as(video_name: str) -> tuple[str, str, str]:
    """The names under which a video's narration may be kept: whole, its file's, and its stem."""
    path = PureWindowsPath(video_name.casefold())  # which takes either kind of slash
    return video_name.casefold(), path.name, path.stem


class FootageStore:
    """A file is kept by its full path, and by the way to it from the workspace. So it is found
    after the workspace has moved, whether it went along or stayed."""

    def __init__(
        self, db: Database, root: Path, by_source: Callable[[], Mapping[str, Treatment]] = dict
    ) -> None:
        self._db, self._root = db, root
        self._treatments = SourceTreatments(db, by_source)

    @cached_property
    def _taken_along(self) -> dict[str, str]:
        """The new paths of the files that moved with the workspace, by their old ones."""
        ways = self._db.notes(FROM_ROOT).items()
        moved = ((old, os.path.normpath(self._root / way)) for old, way in ways)
        return {old: new for old, new in moved if new != old and Path(new).is_file()}

    @cached_property
    def _old_paths(self) -> dict[str, str]:
        return {new: old for old, new in self._taken_along.items()}

    def _recording(self, body: str) -> Recording:
        found = Recording.model_validate_json(body)
        if treatment := self._treatments.of(found, narrated_as(found.name)):
            found = found.model_copy(update={"treatment": treatment})
        new = self._taken_along.get(found.path)
        return found.model_copy(update={"path": new}) if new else found

    def all(self) -> dict[str, Recording]:
        rows = self._db.run("SELECT id, body FROM recordings ORDER BY rowid")
        return {id_: self._recording(body) for id_, body in rows}

    def get(self, recording_id: str) -> Recording | None:
        body = self._db.value("SELECT body FROM recordings WHERE id = ?", recording_id)
        return self._recording(body) if body else None

    def treatment(self, recording_id: str) -> Treatment | None:
        """What is done to a recording's pictures before they are shown or sent, if anything."""
        recording = self.get(recording_id)
        return recording.treatment if recording else None

    def put(self, recording: Recording) -> None:
        with self._db.transaction():
            self._db.run(
                "INSERT INTO recordings VALUES (?, ?, ?) "
                "ON CONFLICT DO UPDATE SET source = excluded.source, body = excluded.body",
                *(recording.id, recording.source, recording.model_dump_json()),
            )
            self._put_file(Path(recording.path), recording.id)

    def _put_file(self, path: Path, recording_id: str) -> None:
        with self._db.transaction():
            sql = "INSERT OR REPLACE INTO files VALUES (?, ?, ?)"
            self._db.run(sql, str(path), _stamp(path), recording_id)
            with suppress(ValueError):  # on another drive
                self._db.note(FROM_ROOT, str(path), os.path.relpath(path, self._root))

    def files(self) -> dict[Path, str]:
        """Every file that was added, with its recording. Copies share one."""
        rows = self._db.run("SELECT path, recording FROM files ORDER BY rowid")
        return {Path(self._taken_along.get(path, path)): id_ for path, id_ in rows}

    def identify(self, path: Path) -> str:
        """The recording id of a file, which is hashed only if it is new or has been touched."""
        return self._untouched(path) or file_digest(path)

    def _untouched(self, path: Path) -> str | None:
        sql = "SELECT recording FROM files WHERE path IN (?, ?) AND stamp = ?"
        names = str(path), self._old_paths.get(str(path))
        known: str | None = self._db.value(sql, *names, _stamp(path))
        return known

    def withdrawn(self) -> dict[str, str]:
        """The ids of withdrawn recordings, with the reasons."""
        return self._db.notes(WITHDRAWN)

    def set_withdrawn(self, recording_id: str, reason: str | None) -> None:
        self._db.note(WITHDRAWN, recording_id, reason)

    def locate(self, recording_id: str) -> Path:
        """A file that still holds the recording's bytes. A withdrawn recording is refused."""
        if recording_id in self.withdrawn():
            raise FirsthandError(f"Recording {recording_id[:12]} is withdrawn, and is not read.")
        sql = "SELECT path FROM files WHERE recording = ? ORDER BY rowid DESC"
        names = (n for (old,) in self._db.run(sql, recording_id) for n in self._now_and_then(old))
        for path in filter(Path.is_file, [Path(name) for name in dict.fromkeys(names)]):
            if known := self._untouched(path):
                if known == recording_id:
                    return path
            elif file_digest(path) == recording_id:
                self._put_file(path, recording_id)  # a copy has new times; it is hashed once
                return path
        recording = self.get(recording_id)
        raise FirsthandError(
            f"{recording.path if recording else recording_id}: moved or changed since it was "
            "added. Run `firsthand add` on the original file, wherever it is now."
        )

    def _now_and_then(self, name: str) -> tuple[str, str]:
        return self._taken_along.get(name, name), name

    def put_captions(
        self, recording_id: str, start: float, end: float, captions: Sequence[Caption]
    ) -> None:
        body = json.dumps([caption.model_dump(exclude_defaults=True) for caption in captions])
        sql = "INSERT OR REPLACE INTO windows VALUES (?, ?, ?, ?)"
        self._db.run(sql, recording_id, start, end, body)

    def captions(
        self, recording_id: str, start: float = 0.0, end: float | None = None
    ) -> list[Caption]:
        """Those of the windows that touch this span, which by default is the whole recording."""
        sql = (
            "SELECT captions FROM windows WHERE recording = ? AND end >= ? "
            "AND start <= coalesce(?, start) ORDER BY start"
        )
        rows = self._db.run(sql, recording_id, start, end)
        return [Caption(**fields) for (body,) in rows for fields in json.loads(body)]

    def captions_of(self, recording_id: str, start: float, end: float) -> list[Caption]:
        """Those of one window."""
        sql = "SELECT captions FROM windows WHERE recording = ? AND start = ? AND end = ?"
        rows = self._db.run(sql, recording_id, start, end)
        return [Caption(**fields) for (body,) in rows for fields in json.loads(body)]

    def captioned_spans(self, recording_id: str) -> list[tuple[float, float]]:
        """The windows that the watcher has seen, whether or not anything happened in them."""
        sql = "SELECT start, end FROM windows WHERE recording = ? ORDER BY start"
        return self._db.run(sql, recording_id).fetchall()

    def put_narration(
        self, video: str, source: str, lines: Sequence[tuple[float, str] | NarrationLine]
    ) -> Literal["added", "updated", "unchanged"]:
        """Timed lines, kept by the video's name, since its footage may come later or never."""
        key, new = video.casefold(), (source, json.dumps(lines))
        old = self._db.run("SELECT source, lines FROM narration WHERE video = ?", key).fetchone()
        self._db.note(_NARRATED, key, video)
        if old == new:
            return "unchanged"
        self._db.run("INSERT OR REPLACE INTO narration VALUES (?, ?, ?)", key, *new)
        return "updated" if old else "added"

    def narrated(self) -> dict[str, str]:
        """The source of each narrated video, by the video's name as its file spelled it."""
        rows = self._db.run("SELECT video, source FROM narration ORDER BY video").fetchall()
        spelled = self._db.notes(_NARRATED)
        return {spelled.get(video, video): source for video, source in rows}

    def narrated_until(self) -> dict[str, float]:
        """When each video's last line starts, by the video's name in lower case."""
        sql = "SELECT video, coalesce(json_extract(lines, '$[#-1][0]'), 0) FROM narration"
        return dict(self._db.run(sql))

    def narration_lines(self, video: str) -> list[NarrationLine]:
        """All the lines of a video that `narrated` names, in order of time."""
        body = self._db.value("SELECT lines FROM narration WHERE video = ?", video.casefold())
        lines = (NarrationLine(*fields) for fields in json.loads(body or "[]"))
        return [NarrationLine(*line[:4], tuple(line.nouns)) for line in lines]

    def narrator(self, video: str) -> str | None:
        """The source of a video's narration, if it has any."""
        sql = "SELECT source FROM narration WHERE video = ?"
        source: str | None = self._db.value(sql, video.casefold())
        return source

    def narration(
        self, video_name: str, start: float, end: float | None, without: Collection[str] = ()
    ) -> list[str]:
        """The lines timed from `start` to before `end`, unless their source is in `without`.

        The name may have folders and a suffix. With no `end`, the lines run to the video's.
        """
        sql = "SELECT source, lines FROM narration WHERE video IN (?, ?, ?) ORDER BY video DESC"
        source, body = self._db.run(sql, *narrated_as(video_name)).fetchone() or (None, "[]")
        lines = [] if source in without else json.loads(body)
        said = [text for at, text, *_ in lines if start <= at and (end is None or at < end)]
        return [text for text, _ in groupby(said)]  # two narrators often write the same line
