"""Which treatment each recording gets, from the `[sources.NAME]` tables."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from firsthand.schemas import Item, Recording
from firsthand.schemas.treatment import Treatment, strictest
from firsthand.workspace.database import Database


class SourceTreatments:
    """A recording is treated as strictly as any source that has a claim on it: its own, its
    narration's, or that of an item which shows it or once did."""

    def __init__(self, db: Database, by_source: Callable[[], Mapping[str, Treatment]]) -> None:
        self._db, self._by_source = db, by_source
        self._shown_by: defaultdict[str, set[str]] = defaultdict(set)
        self._last_read: dict[frozenset[str], tuple[int, str]] = {}

    def of(self, recording: Recording, narrated_as: Iterable[str]) -> Treatment | None:
        own = Treatment(tone_map=True) if recording.info.hdr else None
        if not (by_source := self._by_source()):
            return own
        self._read_new_items(frozenset(by_source))
        sql = "SELECT source FROM narration WHERE video IN (?, ?, ?)"
        narrators = [source for (source,) in self._db.run(sql, *narrated_as)]
        sources = {recording.source, *narrators, *self._shown_by.get(recording.id, ())}
        return strictest(own, *map(by_source.get, sources))

    def _read_new_items(self, sources: frozenset[str]) -> None:
        """Revisions are only ever added, so each is read once, unless some were rolled back."""
        newest = self._db.run("SELECT rowid, body FROM revisions ORDER BY rowid DESC LIMIT 1")
        last, (after, body) = newest.fetchone(), self._last_read.get(sources, (0, ""))
        if self._db.value("SELECT body FROM revisions WHERE rowid = ?", after) != body:
            after = 0
        sql = (
            "SELECT body FROM revisions WHERE rowid > ? "
            "AND json_extract(body, '$.source') IN (SELECT value FROM json_each(?))"
        )
        for (body,) in self._db.run(sql, after, json.dumps([*sources])):
            item = Item.model_validate_json(body)
            for recording in (id_ for clip in item.clips for id_ in clip.recordings):
                self._shown_by[recording].add(item.source)
        self._last_read[sources] = last or (0, "")
