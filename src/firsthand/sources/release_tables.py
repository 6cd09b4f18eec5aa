"""A release's manifest and tables: items as Parquet rows, and those rows as items again.

Each kind of item has a table of its own in each split. The columns' types are explicit, because a
column that is empty throughout one split must still have its type.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import starmap
from pathlib import Path, PurePath
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from firsthand import plugins
from firsthand.schemas import Clip, FirsthandError, Item, Option, Origin, Verdict, explain
from firsthand.schemas.kind_rules import rules_of, why_unusable
from firsthand.schemas.manifest import MANIFEST, RELEASE_FORMAT, Manifest
from firsthand.sources.cells import Fields
from firsthand.sources.kind_columns import (
    CLIP_COLUMNS,
    KindColumns,
    answer_in,
    clip_cells,
    clip_in,
    columns_of,
    withheld_cells,
)
from firsthand.sources.parquet_size import check_parquet
from firsthand.workspace.file_limits import MIB, TooLarge, read_at_most

_TYPES = {str: pa.string(), float: pa.float64(), int: pa.int64(), bool: pa.bool_()}
_ROW_GROUP = 8192
OPTIONAL = {"set": str, "answer_span": [float]}
"""Columns that the tables of some releases lack. They are then read as null."""
SAME = {"id", "kind", "scenario", "task", "source", "dialogue", "question", "twin"}
SAME |= {"revision", "question_id", *OPTIONAL}
"""The columns that hold an item's field as it is."""


def column_names(kind: str) -> list[str]:
    return list(_types(columns_of(kind), rules_of(kind).has_options))


def schema_of(kind: str) -> pa.Schema:
    """Raises `PluginError` if the kind is not installed."""
    return _schema(_types(columns_of(kind), rules_of(kind).has_options))


def shared_schema(table: pa.Schema) -> pa.Schema:
    """What can be read of a table without its kind's plug-in, which includes its items' clips."""
    shared = _schema(_types(None, has_options=False))
    turns = [field for field in table if field.name == "turns"]
    return pa.schema([*(field for field in shared if field.name != "dialogue"), *turns])


def _types(columns: KindColumns | None, has_options: bool) -> dict[str, object]:
    line: dict[str, object] = {"speaker": str, "text": str}
    own: dict[str, object] = {"options": [str], "option_ids": [str]} if has_options else {}
    if columns:
        line |= {"time": float} if columns.timed_dialogue else {}
        own |= {"draft_answer": str} if columns.draft_column else {}
        own |= columns.table_columns
    return {
        **dict.fromkeys(("id", "kind", "scenario", "task", "source"), str),
        **CLIP_COLUMNS,
        **{"dialogue": [line], "question": str, "answer": str},
        **own,
        **dict.fromkeys(("twin", "verdict", "decided_by"), str),
        **{"revision": int, "question_id": str, "origin": str, "extra": str},
        **OPTIONAL,
    }


def _schema(types: Mapping[str, object]) -> pa.Schema:
    return pa.schema({name: _arrow_type(given) for name, given in types.items()})


def _arrow_type(given: Any) -> pa.DataType:
    if isinstance(given, list):
        return pa.list_(_arrow_type(given[0]))
    if isinstance(given, Mapping):
        return pa.struct({name: _arrow_type(part) for name, part in given.items()})
    return _TYPES[given]


def table_name(kind: str, split: str) -> str:
    """The first underscore ends the kind, so one in the kind's own name becomes a hyphen."""
    return f"{kind.replace('_', '-')}_{split}.parquet"


def is_table_of(table: PurePath | str, kind: str) -> bool:
    return PurePath(table).name.partition("_")[0] == kind.replace("_", "-")


def kind_of(table: PurePath | str) -> str:
    """The kind whose table this is, or else the start of its name."""
    kinds = (kind for kind in plugins.names("kinds") if is_table_of(table, kind))
    return next(kinds, PurePath(table).name.partition("_")[0])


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


def missing_kinds(manifest: Manifest, *parts: str) -> dict[str, str]:
    """A release's kinds whose plug-in is missing or broken, each with what to install.

    `parts` are what the caller needs of a kind besides its rules and columns.
    """
    kinds = dict.fromkeys(kind for split in manifest.splits.values() for kind in split.kinds)
    return {
        kind: remedy
        for kind in kinds
        if (remedy := why_unusable(kind, manifest.plugins.get(kind), ("rules", "columns", *parts)))
    }


def withheld_splits(folder: Path) -> list[str]:
    return [name for name, split in read_manifest(folder).splits.items() if split.withheld]


def clips_of(row: Mapping[str, Any]) -> list[tuple[Clip, str | None]]:
    """Each clip that a row shows, with its file in the release if it is bundled."""
    return [(clip_in(part), part["file_name"]) for part in row.get("turns") or [row]]


def files_of(row: Mapping[str, Any]) -> list[str | None]:
    """The files of `clips_of` alone."""
    return [part["file_name"] for part in row.get("turns") or [row]]


def clip_pattern(rows: Iterable[Mapping[str, Any]]) -> str | None:
    """The glob pattern of the clips that these rows' release bundles, if it has any."""
    name = next((name for row in rows for name in files_of(row) if name), None)
    return name and ("videos/*/*.mp4" if name.count("/") > 1 else "videos/*.mp4")


def to_row(item: Item, verdict: Verdict, draft_answer: str, files: Mapping[Clip, str]) -> Fields:
    """An item with its verified answer, as a row. `files` are the clips that are bundled."""
    row = {
        **item.model_dump(mode="json", include=SAME),
        **clip_cells(item.clip, files),
        "options": [option.text for option in item.options],
        "option_ids": [option.id for option in item.options],
        "answer": item.letters(item.answer),
        "draft_answer": item.letters(draft_answer),
        "verdict": verdict.name if verdict.answer else "unverified",
        "decided_by": verdict.by if verdict.answer else None,
        "origin": item.origin.model_dump_json(exclude_defaults=True),
        "extra": json.dumps(item.extra, sort_keys=True, ensure_ascii=False),
        **columns_of(item.kind).to_row(item, verdict, files),
    }
    return {column: row.get(column) for column in column_names(item.kind)}


def from_row(row: Fields, *, withheld: bool = False) -> Item:
    """The item that a row holds. Raises ValueError or TypeError on a row that is no item.

    An item must have an answer, so one that is `withheld` gets its kind's stand-in.
    """
    columns = columns_of(row["kind"])
    if withheld:
        row = row | withheld_cells(row) | columns.stand_in(row)
    pairs = zip(row.get("option_ids", ()), row.get("options", ()), strict=True)
    fields = {
        **{column: row[column] for column in SAME},
        "clip": clip_in(row),
        "options": tuple(starmap(_option, pairs)),
        "answer": answer_in(row, "answer"),
        "origin": Origin.model_validate_json(row["origin"]),
        "extra": json.loads(row["extra"]),
    }
    return Item(**fields | columns.from_row(row))


@lru_cache(maxsize=256)  # siblings have the same options, and their rows lie together
def _option(id_: str, text: str) -> Option:
    return Option(id=id_, text=text)


def write_rows(path: Path, rows: list[Fields]) -> None:
    schema = schema_of(kind_of(path))
    with pq.ParquetWriter(path, schema, compression="zstd") as file:
        for start in range(0, len(rows), _ROW_GROUP):
            file.write_table(pa.Table.from_pylist(rows[start : start + _ROW_GROUP], schema))
    free_spare_memory()


def read_table(path: Path) -> pa.Table:
    """Raises ValueError on a file that is not a release's table. If its kind's plug-in is
    missing, it has only the columns that all kinds share."""
    kind = kind_of(path)
    try:
        check_parquet(path)
        free_spare_memory()
        with pq.ParquetFile(path) as file:
            unusable = why_unusable(kind, None, ("rules", "columns"))
            schema = shared_schema(file.schema_arrow) if unusable else schema_of(kind)
            lacking = OPTIONAL.keys() - set(file.schema_arrow.names)
            held = pa.schema(field for field in schema if field.name not in lacking)
            read = file.iter_batches(1024, use_threads=False)  # each would keep memory of its own
            batches = (b.select(held.names).cast(held) for b in read)
            table = pa.Table.from_batches(batches, held)
        for field in (field for field in schema if field.name in lacking):
            table = table.append_column(field, pa.nulls(len(table), field.type))
        table.validate(full=True)
    except (pa.ArrowException, OSError, KeyError, FirsthandError) as error:
        raise ValueError(str(error)[:200]) from None
    if not all(is_table_of(path, str(found)) for found in table["kind"].unique().to_pylist()):
        raise ValueError(f"it holds a row whose kind is not {kind}")
    free_spare_memory()
    return table


def free_spare_memory() -> None:
    """Arrow keeps what its tables and buffers took, where Python cannot use it."""
    pa.default_memory_pool().release_unused()


def rows_of(table: pa.Table) -> Iterator[Fields]:
    """A few at a time, as rows take ten times the memory of their table."""
    for batch in table.to_batches():
        yield from batch.to_pylist()


def read_rows(path: Path) -> list[Fields]:
    """All the rows of `read_table`."""
    return list(rows_of(read_table(path)))


def release_tables(folder: Path) -> Iterator[tuple[str, str, pa.Table]]:
    """Every table of a release, after its split and its name."""
    for split, entry in read_manifest(folder).splits.items():
        for name in entry.files:
            path = folder / name
            try:
                if Path(name).is_absolute() or ".." in Path(name).parts or not path.is_file():
                    raise ValueError("it is not in the release")
                table = read_table(path)
            except ValueError as error:
                raise FirsthandError(
                    f"{path}: cannot be read: {error}. Fetch the release again."
                ) from None
            yield split, name, table


def release_rows(folder: Path) -> Iterator[tuple[str, str, Fields]]:
    """Every row of a release, after its split and its place."""
    for split, name, table in release_tables(folder):
        for number, row in enumerate(rows_of(table), 1):
            yield split, f"{name}, row {number}", row
