"""`diff`: what changed between two releases, and whether their scores can be compared."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from firsthand.schemas import FirsthandError, Item
from firsthand.schemas.changes import Changes, SplitChange
from firsthand.schemas.manifest import Split
from firsthand.sources.releases import Row, from_row, read_manifest, release_rows

_LABELS = ("scenario", "task", "source", "twin", "set")
_SPOILING = ("added", "removed", "reworded", "reanswered", "moved")


class Contents(NamedTuple):
    """A version's rows by id, each with its `split`."""

    version: str
    rows: dict[str, Row]
    splits: Mapping[str, Split]
    canary: str | None = None
    seed: int | None = None


def contents_of(folder: Path) -> Contents:
    manifest, rows = read_manifest(folder), {}
    for split, place, row in release_rows(folder):
        try:
            from_row(row, withheld=manifest.splits[split].withheld)
        except (ValueError, TypeError):
            raise FirsthandError(
                f"{folder}: {place} is no item. `firsthand check` says what is damaged."
            ) from None
        rows[row["id"]] = row | {"split": split}
    return Contents(manifest.version, rows, manifest.splits, manifest.canary, manifest.seed)


def diff(old: Path | str, new: Path | str) -> Changes:
    """Compare two release folders. It needs no workspace."""
    return compare(contents_of(Path(old)), contents_of(Path(new)))


def compare(old: Contents, new: Contents) -> Changes:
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


def _differences(old: Row, new: Row) -> Iterator[tuple[str, str]]:
    was, now = (from_row(row, withheld=not row["answer"]) for row in (old, new))
    if words := _differing(_asked(was), _asked(now)):
        yield "reworded", ", ".join(words)
    if "options" not in words and was.options != now.options:
        yield "reordered", "options"
    if old["split"] != new["split"]:
        yield "moved", f"from {old['split']} to {new['split']}"
    labels = [column for column in _LABELS if old[column] != new[column]]
    if old["answer"] and new["answer"] and was.kind == now.kind:
        if answers := _reanswered(was, now):
            yield "reanswered", answers
        if "options" not in words and was.lure != now.lure:
            labels.append("lure")
    elif "decision" in (was.kind, now.kind):  # its labels are withheld with its answer
        labels = [column for column in labels if column == "source"]
    if labels:
        yield "relabelled", ", ".join(labels)


def _differing(old: Row, new: Row) -> list[str]:
    return [part for part in old | new if old.get(part) != new.get(part)]


def _asked(item: Item) -> Row:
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


def _reanswered(old: Item, new: Item) -> str:
    if old.kind == "choice":
        was, now = ({option.id: option.text for option in item.options} for item in (old, new))
        # An option's id follows its text. If each is in one version only, it was reworded.
        if old.answer != new.answer and (old.answer in now or new.answer in was):
            return f"from {was.get(old.answer)!r} to {now.get(new.answer)!r}"
        return ""
    if old.kind != "episode" and old.answer != new.answer:
        return f"from {old.answer!r} to {new.answer!r}"
    return ", ".join(_differing(_references(old), _references(new)))


def _references(item: Item) -> Row:
    found: Row = {"alternatives": set(item.alternatives)} | dict(item.oracle or {})
    for number, turn in enumerate(item.turns, 1):
        found[f"answers of turn {number}"] = set(turn.answers)
        found[f"key points of turn {number}"] = set(turn.key_points)
    return found


def _split(name: str, old: Contents, new: Contents, ids: Mapping[str, list[str]]) -> SplitChange:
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
    was: Split | None, now: Split | None, old: Contents, new: Contents
) -> tuple[bool | None, str]:
    """For a split in which no row shows a change."""
    same = True, "the same items and answers"
    if not (was and now and (was.withheld or now.withheld)):
        return same
    if old.canary != new.canary or not (was.fingerprint and now.fingerprint):
        return None, "the same items, but the answers are withheld"
    return same if was.fingerprint == now.fingerprint else (False, "a withheld answer changed")
