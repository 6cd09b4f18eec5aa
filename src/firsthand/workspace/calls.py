"""What was sent in each drafting call, and which items and dropped drafts it led to.

The replies are in `ReplyStore`, under the same keys. Nothing here goes into a release.
"""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from firsthand.schemas import Clip, digest
from firsthand.workspace.database import Database

_COLUMNS = "key, step, subject, model, messages, video, recording, start, end"


class SentCall(NamedTuple):
    """One request. `messages` are roles with their texts, and `clip` is the footage shown."""

    key: str
    step: str
    subject: str
    model: str
    messages: Sequence[tuple[str, str]]
    clip: Clip | None


class CallStore:
    """A text is stored once, so instructions and examples cost nothing after the first call."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def put(self, *calls: SentCall) -> None:
        """Store those that are new."""
        text_id = cache(self._text_id)  # most calls begin with the same instructions
        sql = "INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        for key, step, subject, model, messages, clip in calls:
            if not self._db.value("SELECT 1 FROM calls WHERE key = ?", key):
                listed = json.dumps([(role, text_id(text)) for role, text in messages])
                shown = (clip.video, clip.recording, clip.start, clip.end) if clip else (None,) * 4
                self._db.run(sql, key, step, subject, model, listed, *shown)

    def link(self, made: str, keys: Iterable[str]) -> None:
        """Note that these calls led to `made`, which is an item's id or a drop's."""
        self._db.run(
            "INSERT OR IGNORE INTO made_by SELECT ?, number FROM calls "
            "WHERE key IN (SELECT value FROM json_each(?))",
            *(made, json.dumps(list(keys))),
        )

    def behind(self, made: Iterable[str]) -> list[SentCall]:
        """The calls that led to any of these, oldest first."""
        linked = "SELECT call FROM made_by WHERE made IN (SELECT value FROM json_each(?))"
        return self._where(f"number IN ({linked})", json.dumps(list(made)))

    def showing(self, step: str, clip: Clip) -> list[SentCall]:
        """The calls of one step whose footage overlaps the clip."""
        overlap = "recording = ? AND step = ? AND end > ? AND start < ?"
        return self._where(overlap, clip.recording, step, clip.start, clip.end)

    def made_with(self, key: str) -> list[str]:
        """The ids of all that one call led to."""
        sql = "SELECT made FROM made_by JOIN calls ON number = call WHERE key = ?"
        return [made for (made,) in self._db.run(sql, key)]

    def put_run(self, drop_id: str, run: str) -> None:
        """Keep the description of the latest run that met a dropped draft, to rescue it from."""
        self._db.run("INSERT OR REPLACE INTO drop_runs VALUES (?, ?)", drop_id, self._text_id(run))

    def run_of(self, drop_id: str) -> str | None:
        sql = "SELECT text FROM drop_runs JOIN texts ON texts.id = run WHERE drop_id = ?"
        found: str | None = self._db.value(sql, drop_id)
        return found

    def _text_id(self, text: str) -> int:
        hashed = digest(text, length=24)
        known = self._db.value("SELECT id FROM texts WHERE hash = ?", hashed)
        sql = "INSERT INTO texts VALUES (NULL, ?, ?)"
        return int(known or self._db.run(sql, hashed, _storable(text)).lastrowid or 0)

    def _where(self, condition: str, *values: object) -> list[SentCall]:
        sql = f"SELECT {_COLUMNS} FROM calls WHERE {condition} ORDER BY number"
        return [self._call(row) for row in self._db.run(sql, *values).fetchall()]

    def _call(self, row: Sequence[Any]) -> SentCall:
        key, step, subject, model, listed, video, recording, start, end = row
        sql = "SELECT text FROM texts WHERE id = ?"
        messages = [(role, self._db.value(sql, id_)) for role, id_ in json.loads(listed)]
        clip = Clip(video=video, recording=recording, start=start, end=end) if video else None
        return SentCall(key, step, subject, model, messages, clip)


def _storable(text: str) -> str:
    """SQLite refuses half of a surrogate pair, which a model's reply may hold."""
    return text.encode(errors="replace").decode()
