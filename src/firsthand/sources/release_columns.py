"""The columns of a release's tables. Each kind of item has a table of its own in each split.

They are explicit, because a column that is empty throughout one split must still have its type.
"""

from pathlib import PurePath

import pyarrow as pa

_TEXT, _SECONDS = pa.string(), pa.float64()
_TEXTS = pa.list_(_TEXT)
_CLIP = {
    "video": _TEXT,
    "recording": _TEXT,
    "start": _SECONDS,
    "end": _SECONDS,
    "edit": _TEXT,
    "file_name": _TEXT,
}
_LINE = {"speaker": _TEXT, "text": _TEXT}
_TURN = _CLIP | {"question": _TEXT, "answers": _TEXTS, "approved": _TEXTS, "key_points": _TEXTS}
OPTIONAL = {"set": _TEXT, "answer_span": pa.list_(_SECONDS)}
"""Columns that the tables of some releases lack. They are then read as null."""


def _schema(**own: pa.DataType) -> pa.Schema:
    return pa.schema(
        dict.fromkeys(("id", "kind", "scenario", "task", "source"), _TEXT)
        | _CLIP
        | {"dialogue": pa.list_(pa.struct(_LINE)), "question": _TEXT, "answer": _TEXT}
        | own
        | dict.fromkeys(("twin", "verdict", "decided_by"), _TEXT)
        | {"revision": pa.int64(), "question_id": _TEXT, "origin": _TEXT, "extra": _TEXT}
        | OPTIONAL
    )


SCHEMAS = {
    "choice": _schema(options=_TEXTS, option_ids=_TEXTS, draft_answer=_TEXT, lure=_TEXT),
    "open": _schema(alternatives=_TEXTS),
    "decision": _schema(
        dialogue=pa.list_(pa.struct(_LINE | {"time": _SECONDS})),
        need=_TEXT,
        time=_SECONDS,
        issue=_TEXT,
        evidence=_TEXT,
        steps=_TEXTS,
    ),
    "episode": _schema(goal=_TEXT, turns=pa.list_(pa.struct(_TURN))),
}
SAME = {"id", "kind", "scenario", "task", "source", "dialogue", "question", "twin"}
SAME |= {"revision", "question_id", *OPTIONAL}
"""The columns that hold an item's field as it is."""


def table_name(kind: str, split: str) -> str:
    return f"{kind}_{split}.parquet"


def kind_of(table: PurePath | str) -> str:
    return PurePath(table).name.partition("_")[0]
