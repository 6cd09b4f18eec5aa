"""What earlier versions withheld, so that no revision of an item publishes its answer.

An item's split follows its recording, which changes when its video is replaced by another copy. So
once answers are withheld, each item's own place is noted too.
"""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from firsthand.release.version_diff import VersionRows
from firsthand.release.withheld_answers import alias_of
from firsthand.schemas import FirsthandError, Item, digest
from firsthand.schemas.kind_rules import why_unusable
from firsthand.sources.add_result import some
from firsthand.sources.release_tables import from_row
from firsthand.workspace import Workspace

_TOPIC = "placed-items"


class _Place(NamedTuple):
    """`withheld_by` is the last version that withheld the answer, or None once it is published."""

    item: str
    split: str
    withheld_by: str | None


def _words(item: Item) -> str:
    """The same for a copy of the item that has another id and another file."""
    options = sorted(option.text for option in item.options)
    said, span = [turn.text for turn in item.dialogue], (item.clip.start, item.clip.end)
    return f"words:{digest(item.kind, item.question, options, said, span)}"


def _places(item: Item, place: _Place) -> Iterator[tuple[str, _Place]]:
    yield f"id:{item.id}", place
    yield f"question:{item.question_id}", place
    if place.withheld_by:
        yield _words(item), place


class WithheldHistory:
    """`earlier` are the versions still in `releases/`, which an earlier firsthand did not note.
    `items` are those that are about to be released."""

    def __init__(
        self, workspace: Workspace, earlier: Sequence[VersionRows], items: Sequence[Item]
    ) -> None:
        self._db, self._secret = workspace.db, workspace.db.identity()
        self._places: dict[str, _Place] = {}
        for version in earlier:
            for row in version.rows.values():
                split = version.splits[row["split"]]
                place = _Place(row["id"], row["split"], split.fingerprint and version.version)
                if not why_unusable(row["kind"], None, ("rules", "columns")):
                    self._places.update(_places(from_row(row, withheld=split.withheld), place))
        noted = self._db.notes(_TOPIC).items()
        self._places |= {key: _Place(*json.loads(value)) for key, value in noted}
        self._present = {id_ for item in items for id_ in self._ids(item)} if self._places else ()

    def _ids(self, item: Item) -> tuple[str, str]:
        return item.id, alias_of(self._secret, item)

    def _place(self, item: Item) -> _Place | None:
        """The item's own place, or else that of an item which it replaces or is a variant of."""
        if not self._places:
            return None
        for key in (*(f"id:{id_}" for id_ in self._ids(item)), f"question:{item.question_id}"):
            if key in self._places:
                return self._places[key]
        alike = self._places.get(_words(item))
        return alike if alike and alike.item not in self._present else None

    def former_split(self, group: Sequence[Item]) -> str | None:
        """Where these items were. If they were in several splits, a withheld one."""
        places = [place for item in group if (place := self._place(item))]
        return min(places, key=lambda p: (not p.withheld_by, p.split)).split if places else None

    def revealed(self, shown: Sequence[Item], *, allowed: bool) -> list[str]:
        """A warning if any of these items, whose answers are to be published, was withheld.
        Raises `FirsthandError` instead, unless that is `allowed`."""
        found = {i.id: place for i in shown if (place := self._place(i)) and place.withheld_by}
        if not found:
            return []
        versions = " and ".join(sorted({str(place.withheld_by) for place in found.values()}))
        splits = " and ".join(sorted({place.split for place in found.values()}))
        said = f"answers that version {versions} withheld in {splits}: {some(found)}"
        if allowed:
            return [f"This version publishes {said}."]
        raise FirsthandError(
            f"Not released: it would publish {said}. Keep {splits} in release.withhold, and "
            "withdraw any such item that now shares a recording or set with an open split. To "
            "publish them, give --reveal-withheld."
        )

    def note(
        self,
        version: str,
        items: Sequence[Item],
        splits: Mapping[str, str],
        withheld: Collection[str],
    ) -> None:
        """A workspace that has never withheld an answer keeps no such notes."""
        for item in items if withheld or self._places else ():
            split = splits[item.id]
            place = _Place(item.id, split, version if split in withheld else None)
            for key, _ in _places(item, place):
                self._db.note(_TOPIC, key, json.dumps(place))
