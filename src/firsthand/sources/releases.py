"""Reading a release: its manifest, and its Parquet rows as items."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from firsthand.schemas import LETTERS, Clip, FirsthandError, Item, Option, Origin, explain
from firsthand.schemas.item import QUIET
from firsthand.schemas.manifest import MANIFEST, RELEASE_FORMAT, Manifest
from firsthand.sources.parquet_size import check_parquet
from firsthand.sources.parts import ORACLE
from firsthand.sources.release_columns import OPTIONAL, SAME, SCHEMAS, kind_of
from firsthand.workspace.limits import MIB, TooLarge, read_at_most

WITHHELD = "(withheld)"
"""Stands in for a reference answer that a release does not give."""
Row = dict[str, Any]


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise FirsthandError(
            f"{folder}: not a release, as it has no {MANIFEST}. Name a folder under releases/."
        )
    try:
        fields = json.loads(read_at_most(path, 256 * MIB))
        if fields["format"] > RELEASE_FORMAT:
            raise FirsthandError(f"{path}: written by a newer firsthand. Upgrade to read it.")
        return Manifest.model_validate(fields)
    except TooLarge as error:
        raise FirsthandError(f"{path}: {error}. Fetch the release again.") from None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        cause = explain(error) if isinstance(error, ValidationError) else "not a manifest"
        raise FirsthandError(f"{path}: damaged: {cause}. Fetch the release again.") from None


def option_id(row: Row, column: str) -> str:
    """The id behind a column's letter. One that names no option comes back as it is."""
    return str(dict(zip(LETTERS, row["option_ids"], strict=False)).get(row[column], row[column]))


def withheld_splits(folder: Path) -> list[str]:
    return [name for name, split in read_manifest(folder).splits.items() if split.withheld]


def clips_of(row: Mapping[str, Any]) -> list[tuple[Clip, str | None]]:
    """Each clip that a row shows, with its file in the release if it is bundled."""
    return [(_clip(part), part["file_name"]) for part in row.get("turns") or [row]]


def _clip(part: Mapping[str, Any]) -> Clip:
    span = {column: part[column] for column in ("video", "recording", "start", "end")}
    return Clip(**span, edit=json.loads(part["edit"] or "null"))


def from_row(row: Row, *, withheld: bool = False) -> Item:
    """Raises ValueError or TypeError on a row that is no item.

    An item must have an answer. For one that is `withheld` there stands the first option, staying
    quiet, or `WITHHELD`.
    """
    return Item(
        **{column: row[column] for column in SAME}
        | {"options": ()}
        | _ANSWERS[row["kind"]](row, withheld),
        clip=_clip(row),
        origin=Origin.model_validate_json(row["origin"]),
        extra=json.loads(row["extra"]),
    )


def _choice(row: Row, withheld: bool) -> Row:
    if withheld:
        row = row | {"answer": LETTERS[0], "lure": None}
    pairs = zip(row["option_ids"], row["options"], strict=True)
    return {
        "options": tuple(Option(id=id_, text=text) for id_, text in pairs),
        "answer": option_id(row, "answer"),
        "lure": option_id(row, "lure") if row["lure"] else None,
    }


def _open(row: Row, withheld: bool) -> Row:
    return {"answer": WITHHELD} if withheld else {k: row[k] for k in ("answer", "alternatives")}


def _decision(row: Row, withheld: bool) -> Row:
    if withheld:
        return {"answer": QUIET, "oracle": {"need": "none"}, "scenario": None}
    return {"answer": row["answer"], "oracle": {column: row[column] for column in ORACLE}}


def _episode(row: Row, withheld: bool) -> Row:
    turns = [
        {"clip": _clip(turn), "question": turn["question"]}
        | ({"answers": [WITHHELD]} if withheld else {k: turn[k] for k in ("answers", "key_points")})
        for turn in row["turns"]
    ]
    return {"answer": WITHHELD if withheld else row["answer"], "goal": row["goal"], "turns": turns}


_ANSWERS = {"choice": _choice, "open": _open, "decision": _decision, "episode": _episode}


def read_rows(path: Path) -> list[Row]:
    """Raises ValueError on a file that is not a release's table."""
    kind = kind_of(path)
    try:
        check_parquet(path)
        schema = SCHEMAS[kind]
        with pq.ParquetFile(path) as file:  # in batches, or the table would be held twice
            lacking = dict.fromkeys(OPTIONAL.keys() - set(file.schema_arrow.names))
            schema = pa.schema(field for field in schema if field.name not in lacking)
            batches = (b.select(schema.names).cast(schema) for b in file.iter_batches(1024))
            rows: list[Row] = [row | lacking for batch in batches for row in batch.to_pylist()]
    except (pa.ArrowException, OSError, KeyError, FirsthandError) as error:
        raise ValueError(str(error)[:200]) from None
    if any(row["kind"] != kind for row in rows):
        raise ValueError(f"it holds a row whose kind is not {kind}")
    return rows


def release_rows(folder: Path) -> Iterator[tuple[str, str, Row]]:
    """Every row of a release, after its split and its place."""
    for split, entry in read_manifest(folder).splits.items():
        for name in entry.files:
            path = folder / name
            try:
                if Path(name).is_absolute() or ".." in Path(name).parts or not path.is_file():
                    raise ValueError("it is not in the release")
                rows = read_rows(path)
            except ValueError as error:
                raise FirsthandError(
                    f"{path}: cannot be read: {error}. Fetch the release again."
                ) from None
            for number, row in enumerate(rows, 1):
                yield split, f"{name}, row {number}", row
