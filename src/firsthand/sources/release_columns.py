"""The columns of a release's tables. Each kind of item has a table of its own in each split.

They are explicit, because a column that is empty throughout one split must still have its type.
"""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import pyarrow as pa

from firsthand import plugins
from firsthand.schemas.kinds import rules_of
from firsthand.sources.kind_columns import CLIP_COLUMNS, KindColumns, columns_of

_TYPES = {str: pa.string(), float: pa.float64(), int: pa.int64(), bool: pa.bool_()}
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
