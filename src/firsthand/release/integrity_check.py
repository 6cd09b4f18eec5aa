"""`check`: is a release folder whole, unchanged and consistent? It needs no workspace."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from firsthand.release.released_votes import RULINGS, VOTES
from firsthand.release.splits import ties
from firsthand.release.vote_recount import ReleasedVote, follows
from firsthand.release.withheld_answers import reveals
from firsthand.schemas import Record, Ruling, explain, file_digest, form_faults
from firsthand.schemas.item_rules import MISSING_PLUGIN
from firsthand.schemas.manifest import HUMAN_ANSWERS, MANIFEST, Manifest, seal_holds
from firsthand.schemas.vote import Caster
from firsthand.sources.release_tables import (
    clips_of,
    from_row,
    missing_kinds,
    read_manifest,
    read_rows,
)

A = TypeVar("A", ReleasedVote, Ruling)


@dataclass(frozen=True)
class ReleaseFault:
    place: str
    code: str
    detail: str


@dataclass(frozen=True)
class Checked:
    name: str
    version: str
    files: int
    items: int
    ok: bool
    faults: list[ReleaseFault]


def check(folder: Path | str) -> Checked:
    """Compare the files with the manifest, then test the items, the splits and the verdicts.

    Args:
        folder: A release, public or private. It needs no workspace.
    """
    folder = Path(folder)
    manifest = read_manifest(folder)
    present = {
        name: path
        for path in folder.rglob("*")
        # Hidden files are what git, the Hub and file browsers leave in a folder.
        if path.is_file() and "/." not in "/" + (name := path.relative_to(folder).as_posix())
    }
    faults = [*_file_faults(manifest, present), *_content_faults(manifest, present)]
    items = sum(split.items for split in manifest.splits.values())
    return Checked(manifest.name, manifest.version, len(manifest.files), items, not faults, faults)


def _file_faults(manifest: Manifest, present: dict[str, Path]) -> Iterator[ReleaseFault]:
    if not seal_holds(present[MANIFEST].read_bytes()):
        yield ReleaseFault(MANIFEST, "changed-file", "the file differs from the one released")
    tables = [name for split in manifest.splits.values() for name in split.files]
    for name in dict.fromkeys([*manifest.files, *tables, VOTES, RULINGS, "README.md"]):
        if name not in present:
            yield ReleaseFault(name, "missing-file", "the file is missing")
        elif name in manifest.files and file_digest(present[name]) != manifest.files[name].sha256:
            yield ReleaseFault(name, "changed-file", "the file differs from the one released")
    for name in sorted(set(present) - {*manifest.files, MANIFEST}):
        # Running a harness leaves compiled Python, and logs where it was started.
        if not (name.startswith("logs/") or Path(name).match("__pycache__/*.pyc")):
            yield ReleaseFault(name, "unlisted-file", "the manifest does not list this file")
    if not tables:
        yield ReleaseFault(MANIFEST, "wrong-count", "the manifest lists no split")


def _content_faults(manifest: Manifest, present: dict[str, Path]) -> Iterator[ReleaseFault]:
    votes, rulings = _read(present.get(VOTES), ReleasedVote), _read(present.get(RULINGS), Ruling)
    for name, acts in ((VOTES, votes), (RULINGS, rulings)):
        if acts is None and name in present:
            yield ReleaseFault(name, "unreadable", "a line is not what this file holds")
    missing = missing_kinds(manifest, "verdict")
    for kind, remedy in missing.items():
        yield ReleaseFault(
            f"the {kind} items", MISSING_PLUGIN, f"not checked. {remedy.rstrip('.')}"
        )
    seen: set[str] = set()
    withheld: set[str] = set()
    homes: dict[str, str] = {}
    for split, entry in manifest.splits.items():
        try:
            rows = [row for name in entry.files for row in read_rows(present[name])]
        except KeyError:
            continue  # reported as missing
        except ValueError as error:
            yield ReleaseFault(", ".join(entry.files), "unreadable", str(error))
            continue
        if len(rows) != entry.items:
            yield ReleaseFault(split, "wrong-count", f"{len(rows)} items, not {entry.items}")
        elif Counter(row["kind"] for row in rows) != entry.kinds:
            yield ReleaseFault(split, "wrong-count", "its kinds of item are not those listed")
        for row in rows:
            place = f"item {row['id']}"
            if entry.withheld:
                withheld.add(row["id"])
            if row["kind"] in missing:
                seen.add(row["id"])
                continue
            try:
                item = from_row(row, withheld=entry.withheld)
            except (ValueError, TypeError) as error:
                cause = explain(error) if isinstance(error, ValidationError) else str(error)
                yield ReleaseFault(place, "malformed-item", cause)
                continue
            yield from (ReleaseFault(place, *fault) for fault in form_faults(item))
            if item.id in seen:
                yield ReleaseFault(place, "duplicate-id", "the id is used twice")
            seen.add(item.id)
            for key in ties(item):
                if homes.setdefault(key, split) != split:
                    shared = key.partition(":")[0]
                    yield ReleaseFault(place, "split-leak", f"its {shared} is also in {homes[key]}")
            for _, file in clips_of(row):
                if file and file not in manifest.files:
                    yield ReleaseFault(place, "missing-file", f"its clip {file} is not listed")
            if votes is not None and rulings is not None:
                revision = item.id, item.revision
                if entry.withheld:
                    if votes[revision] or rulings[revision] or reveals(row):
                        yield ReleaseFault(
                            place, "answer-revealed", "its answer should be withheld"
                        )
                elif not follows(row, item, votes[revision], rulings[revision], manifest):
                    yield ReleaseFault(place, "wrong-verdict", "the votes do not give this answer")
    if HUMAN_ANSWERS in present:
        yield from _human_faults(present[HUMAN_ANSWERS], seen - withheld, withheld)


def _read(path: Path | None, kind: type[A]) -> defaultdict[tuple[str, int], list[A]] | None:
    """A file's votes or rulings by revision, one a person. None if it is missing or damaged."""
    acts: defaultdict[tuple[str, int], list[A]] = defaultdict(list)
    if path is None:
        return None
    try:
        for line in path.read_bytes().splitlines():
            act = kind.model_validate_json(line, extra="ignore")
            cast = acts[act.item, act.revision]
            if all(act.annotator != other.annotator for other in cast):
                cast.append(act)
    except ValidationError:
        return None
    return acts


class _HumanAnswer(Record):
    id: str
    annotator: str
    reply: str
    cast_by: Caster


def _human_faults(path: Path, answered: set[str], withheld: set[str]) -> Iterator[ReleaseFault]:
    try:
        ids = {_HumanAnswer.model_validate_json(line).id for line in path.read_bytes().splitlines()}
    except ValidationError:
        yield ReleaseFault(HUMAN_ANSWERS, "unreadable", "a line is not what this file holds")
        return
    for id_ in sorted(ids - answered):
        if id_ in withheld:
            yield ReleaseFault(f"item {id_}", "answer-revealed", f"{HUMAN_ANSWERS} answers it")
        else:
            yield ReleaseFault(HUMAN_ANSWERS, "unknown-item", f"no table has the item {id_}")
