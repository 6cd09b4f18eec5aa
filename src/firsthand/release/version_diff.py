"""`diff`: what changed between two releases, and whether their scores can be compared."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from firsthand.schemas import FirsthandError, Item
from firsthand.schemas.manifest import Split
from firsthand.schemas.release_changes import Changes, SplitChange
from firsthand.sources.cells import Fields
from firsthand.sources.kind_columns import columns_of, differing
from firsthand.sources.release_tables import from_row, missing_kinds, read_manifest, release_rows

_LABELS = ("scenario", "task", "source", "twin", "set")
_SPOILING = ("added", "removed", "reworded", "reanswered", "moved")


class VersionRows(NamedTuple):
    """A version's rows by id, each with its `split`."""

    version: str
    rows: dict[str, Fields]
    splits: Mapping[str, Split]
    canary: str | None = None
    seed: int | None = None


def contents_of(folder: Path) -> VersionRows:
    """A release's rows. Those of a kind whose plug-in is missing have only the shared columns,
    which is enough to see that a later version has dropped them."""
    manifest, rows = read_manifest(folder), {}
    missing = missing_kinds(manifest)
    for split, place, row in release_rows(folder):
        try:
            if row["kind"] not in missing:
                from_row(row, withheld=manifest.splits[split].withheld)
        except (ValueError, TypeError):
            raise FirsthandError(
                f"{folder}: {place} is no item. `firsthand check` says what is damaged."
            ) from None
        rows[row["id"]] = row | {"split": split}
    return VersionRows(manifest.version, rows, manifest.splits, manifest.canary, manifest.seed)


def diff(old: Path | str, new: Path | str) -> Changes:
    """Compare two release folders. It needs no workspace.

    Args:
        old: The earlier release.
        new: The later one. Name the private twins to compare withheld answers too.
    """
    for folder in (old, new):
        if missing := list(missing_kinds(read_manifest(Path(folder))).values()):
            raise FirsthandError(f"{folder}: its items cannot be compared. {missing[0]}")
    return compare(contents_of(Path(old)), contents_of(Path(new)))


def _under_ids_of(version: VersionRows, other: VersionRows) -> VersionRows:
    """A private twin, with an item's own id for its alias where the other version has that."""

    def known_as(row: Fields) -> str:
        aliased = version.splits[row["split"]].fingerprint and row["id"] not in other.rows
        own = json.loads(row["origin"]).get("original_id") if aliased else None
        return str(own if own in other.rows and own not in version.rows else row["id"])

    ids = {id_: known_as(row) for id_, row in version.rows.items()}
    if all(id_ == own for id_, own in ids.items()):
        return version
    rows = {
        ids[i]: row | {"twin": ids.get(row["twin"], row["twin"])} for i, row in version.rows.items()
    }
    return version._replace(rows=rows)


def compare(old: VersionRows, new: VersionRows) -> Changes:
    old, new = _under_ids_of(old, new), _under_ids_of(new, old)
    details = {
        id_: found
        for id_ in sorted(old.rows.keys() & new.rows.keys())
        if (found := dict(_differences(old.rows[id_], new.rows[id_])))
    }
    kinds = ("reworded", "reanswered", "moved", "reordered", "relabelled")
    ids = {kind: [id_ for id_, found in details.items() if kind in found] for kind in kinds}
    ids["added"] = sorted(new.rows.keys() - old.rows.keys())
    ids["removed"] = sorted(old.rows.keys() - new.rows.keys())
    splits = {name: _split(name, old, new, ids) for name in sorted({*old.splits, *new.splits})}
    answers = {split.comparable for split in splits.values()}
    return Changes(
        old=old.version,
        new=new.version,
        **ids,
        details=details,
        splits=splits,
        comparable=False if False in answers else None if None in answers else True,
    )


def _differences(old: Fields, new: Fields) -> Iterator[tuple[str, str]]:
    was, now = (from_row(row, withheld=not row["answer"]) for row in (old, new))
    if words := differing(_asked(was), _asked(now)):
        yield "reworded", ", ".join(words)
    if "options" not in words and was.options != now.options:
        yield "reordered", "options"
    if old["split"] != new["split"]:
        yield "moved", f"from {old['split']} to {new['split']}"
    labels = [column for column in _LABELS if old[column] != new[column]]
    if old["answer"] and new["answer"] and was.kind == now.kind:
        if answers := columns_of(now.kind).changed_answer(was, now):
            yield "reanswered", answers
        if "options" not in words and was.lure != now.lure:
            labels.append("lure")
    elif not (old["answer"] and new["answer"]):
        labels = []  # they are withheld with the answer
    if labels:
        yield "relabelled", ", ".join(labels)


def _asked(item: Item) -> Fields:
    """What a model is shown. A recording is the same under any name."""
    nameless: Any = {"video": True, "edit": {"inset": {"video"}}}
    return {
        "kind": item.kind,
        "question": [turn.question for turn in item.turns] or item.question,
        "options": sorted(option.text for option in item.options),
        "dialogue": item.dialogue,
        "clip": [clip.model_dump(exclude=nameless) for clip in item.clips],
        "goal": item.goal,
    }


def _split(
    name: str, old: VersionRows, new: VersionRows, ids: Mapping[str, list[str]]
) -> SplitChange:
    before, after = (
        {id_ for id_, row in version.rows.items() if row["split"] == name} for version in (old, new)
    )
    either = before | after
    touched = {kind: either.intersection(ids[kind]) for kind in _SPOILING}
    reason = ", ".join(f"{len(found)} {kind}" for kind, found in touched.items() if found)
    comparable: bool | None = not reason
    if not reason:
        comparable, reason = _by_answers(old.splits.get(name), new.splits.get(name), old, new)
    return SplitChange(
        old=len(before),
        new=len(after),
        unchanged=len(either.difference(*touched.values())),
        comparable=comparable,
        reason=reason.replace("reanswered", "re-answered"),
    )


def _by_answers(
    was: Split | None, now: Split | None, old: VersionRows, new: VersionRows
) -> tuple[bool | None, str]:
    """For a split in which no row shows a change."""
    same = True, "the same items and answers"
    if not (was and now and (was.withheld or now.withheld)):
        return same
    if old.canary != new.canary or not (was.fingerprint and now.fingerprint):
        return None, "the same items, but the answers are withheld"
    return same if was.fingerprint == now.fingerprint else (False, "a withheld answer changed")
