"""`check`: is a release folder whole, unchanged and consistent? It needs no workspace."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from firsthand.release.released_votes import RULINGS, VOTES
from firsthand.release.released_wearers import divided
from firsthand.release.splits import ties
from firsthand.release.vote_recount import ReleasedVote, follows
from firsthand.release.withheld_answers import reveals
from firsthand.schemas import Record, Ruling, explain, file_digest, form_faults
from firsthand.schemas.compact import compact
from firsthand.schemas.item_rules import MISSING_PLUGIN
from firsthand.schemas.manifest import (
    HUMAN_ANSWERS,
    MANIFEST,
    OWN_CLIPS,
    FileEntry,
    Manifest,
    seal_holds,
)
from firsthand.schemas.vote import Caster
from firsthand.sources.release_tables import (
    files_of,
    from_row,
    missing_kinds,
    read_manifest,
    read_table,
    rows_of,
)
from firsthand.workspace.file_limits import MIB
from firsthand.workspace.wearers import wearer_in

A = TypeVar("A", ReleasedVote, Ruling)


@dataclass(frozen=True)
class ReleaseFault:
    place: str
    code: str
    detail: str


@dataclass(frozen=True)
class Checked:
    """`warnings` are of what is as the maintainer released it, and may still mislead."""

    name: str
    version: str
    files: int
    items: int
    ok: bool
    faults: list[ReleaseFault]
    warnings: list[ReleaseFault] = field(default_factory=list)


def check(folder: Path | str) -> Checked:
    """Compare the files with the manifest, then test the items, the splits and the verdicts.

    Args:
        folder: A release, public or private. It needs no workspace.
    """
    folder = Path(folder)
    manifest = read_manifest(folder)
    present, strays = _contents(folder, manifest)
    faults = [*_file_faults(manifest, present), *strays]
    # A file that has grown is not opened, as it may be of any size.
    sizes = Counter({name: entry.bytes for name, entry in manifest.files.items()})
    readable = {name: p for name, p in present.items() if p.stat().st_size <= sizes[name] + MIB}
    homes: set[tuple[str, str]] = set()
    faults += _content_faults(manifest, readable, homes)
    warnings = [
        ReleaseFault(wearer, "wearer-in-two-splits", f"this wearer is in {splits}")
        for wearer, splits in divided(sorted(homes)).items()
    ]
    items, files = sum(split.items for split in manifest.splits.values()), len(manifest.files)
    return Checked(manifest.name, manifest.version, files, items, not faults, faults, warnings)


def _contents(folder: Path, manifest: Manifest) -> tuple[dict[str, Path], list[ReleaseFault]]:
    """The files by their names, and a fault for whatever else would be published with them.

    A listed file may be a link, as it is in the Hub's cache. Links to folders are not followed.
    """
    present, strays = {}, []
    for parent, folders, files in os.walk(folder):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        for path in sorted(Path(parent, name) for name in (*files, *links)):
            name = path.relative_to(folder).as_posix()
            if path.is_file():
                present[name] = path
            if not (name == MANIFEST or name in manifest.files or _is_left_by_a_tool(name, path)):
                detail = "the manifest does not list this file"
                strays.append(ReleaseFault(name, "unlisted-file", detail))
    return present, sorted(strays, key=lambda fault: fault.place)


def _is_left_by_a_tool(name: str, path: Path) -> bool:
    """Git, the Hub and file browsers leave hidden files. A harness leaves compiled Python, and logs
    where it was started. None leaves a release's own files, or a link to another folder."""
    if path.suffix == ".parquet" or path.name in (MANIFEST, VOTES, RULINGS, HUMAN_ANSWERS):
        # git-annex keeps the bytes of a release's files under their suffixes.
        return name.startswith(".git/")
    if path.is_symlink() and path.is_dir() and name != OWN_CLIPS:
        return False
    return "/." in f"/{name}" or name.startswith("logs/") or path.match("__pycache__/*.pyc")


def _file_faults(manifest: Manifest, present: dict[str, Path]) -> Iterator[ReleaseFault]:
    if not seal_holds(present[MANIFEST].read_bytes()):
        yield ReleaseFault(MANIFEST, "changed-file", "the file differs from the one released")
    tables = [name for split in manifest.splits.values() for name in split.files]
    for name in dict.fromkeys([*manifest.files, *tables, VOTES, RULINGS, "README.md"]):
        if name not in present:
            yield ReleaseFault(name, "missing-file", "the file is missing")
        elif name in manifest.files and not _is_as_listed(present[name], manifest.files[name]):
            yield ReleaseFault(name, "changed-file", "the file differs from the one released")
    if not tables:
        yield ReleaseFault(MANIFEST, "wrong-count", "the manifest lists no split")


def _is_as_listed(path: Path, entry: FileEntry) -> bool:
    return path.stat().st_size == entry.bytes and file_digest(path) == entry.sha256


def _content_faults(
    manifest: Manifest, present: dict[str, Path], wearers: set[tuple[str, str]]
) -> Iterator[ReleaseFault]:
    """Each wearer that is met goes into `wearers`, with the split."""
    votes, rulings = _read(present.get(VOTES), ReleasedVote), _read(present.get(RULINGS), Ruling)
    for name, acts in ((VOTES, votes), (RULINGS, rulings)):
        if acts is None and name in present:
            yield ReleaseFault(name, "unreadable", "a line is not what this file holds")
    missing = missing_kinds(manifest, "verdict")
    for kind, remedy in missing.items():
        yield ReleaseFault(
            f"the {kind} items", MISSING_PLUGIN, f"not checked. {remedy.rstrip('.')}"
        )
    # A withheld row's revision is always 1, whichever one was voted on.
    judged = {id_ for acts in (votes, rulings) for id_, _ in acts or ()}
    seen: set[str] = set()
    withheld: set[str] = set()
    homes: dict[str, str] = {}
    for split, entry in manifest.splits.items():
        try:
            tables = [read_table(present[name]) for name in entry.files]
        except KeyError:
            continue  # reported as missing or changed
        except ValueError as error:
            yield ReleaseFault(", ".join(entry.files), "unreadable", str(error))
            continue
        kinds = Counter(kind for table in tables for kind in table["kind"].to_pylist())
        if kinds.total() != entry.items:
            yield ReleaseFault(split, "wrong-count", f"{kinds.total()} items, not {entry.items}")
        elif kinds != entry.kinds:
            yield ReleaseFault(split, "wrong-count", "its kinds of item are not those listed")
        for row in (row for table in tables for row in rows_of(table)):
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
            if wearer := wearer_in(item):
                wearers.add((wearer, split))
            for key in ties(item):
                if homes.setdefault(key, split) != split:
                    shared = key.partition(":")[0]
                    yield ReleaseFault(place, "split-leak", f"its {shared} is also in {homes[key]}")
            for file in files_of(row):
                if file and file not in manifest.files:
                    yield ReleaseFault(place, "missing-file", f"its clip {file} is not listed")
            if votes is not None and rulings is not None:
                revision = item.id, item.revision
                if entry.withheld:
                    if item.id in judged or reveals(row):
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
        with path.open("rb") as lines:
            for line in lines:
                act = compact(kind.model_validate_json(line, extra="ignore"))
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
