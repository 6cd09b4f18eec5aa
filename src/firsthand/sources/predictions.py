"""Prediction files: a model's replies, by item."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from firsthand.schemas import FirsthandError, scenario_name
from firsthand.sources import cells
from firsthand.sources.table import Row, Table, read_table
from firsthand.workspace import write_whole

_IDS = ("id", "sample_id", "item")
# Not `answer`: in a table that was made from the items, that column is the key.
_REPLIES = ("reply", "prediction", "response", "output", "pred")
_CUT_SHORT = {"truncated": "truncated", "length": "truncated", "refused": "refused"}


@dataclass(frozen=True, slots=True)
class Prediction:
    """One with an `error` is a call that failed. `scenario` tells apart ids that recur.

    An episode's `turn` counts from 1. Of the turns before it, `lost_clips` were shown without
    their clip and `lost_turns` not at all. A blind human answer says who it was `cast_by`.
    """

    id: str
    reply: str
    rotation: int = 0
    finish: str = "complete"
    error: str | None = None
    model: str | None = None
    scenario: str | None = None
    place: str = ""
    turn: int | None = None
    lost_clips: int = 0
    lost_turns: int = 0
    cast_by: str | None = None


@dataclass
class PredictionFile:
    """`malformed` says of each unreadable row where it is and what is wrong."""

    predictions: list[Prediction] = field(default_factory=list)
    malformed: list[str] = field(default_factory=list)


def read_predictions(path: Path | str) -> PredictionFile:
    """Read a model's replies from a file.

    Args:
        path: A table with the columns `id` and `reply`, or one JSON object from ids to replies.
    """
    path, found = Path(path), PredictionFile()
    try:
        table = _as_rows(path, read_table(path, _fits))
    except FirsthandError as error:
        raise FirsthandError(f"{path}: {error}") from None
    except OSError as error:
        raise FirsthandError(f"{path}: {error.strerror}. Check the path.") from None
    if not _fits(set(table.columns)):
        has = ", ".join(name[:40] for name in list(table.columns.values())[:12]) or "none"
        raise FirsthandError(
            f"{path}: a prediction file needs the columns id and reply, and this has: {has}. "
            "Rename them, or save it as CSV, JSON, JSONL or Parquet."
        )
    id_, reply = (next(n for n in names if n in table.columns) for names in (_IDS, _REPLIES))
    for row in table.rows:
        try:
            found.predictions.append(_prediction(row, id_, reply))
        except ValueError as error:
            found.malformed.append(f"{row.place}: {error}")
    if any(p.turn == 0 for p in found.predictions):  # this file counts from 0
        found.predictions = [replace(p, turn=(p.turn or 0) + 1) for p in found.predictions]
    return found


def write_predictions(path: Path, predictions: Iterable[Prediction]) -> None:
    def line(p: Prediction) -> str:
        finish = None if p.finish == "complete" else p.finish
        more = {"turn": p.turn, "finish": finish, "error": p.error, "model": p.model}
        more |= {"lost_clips": p.lost_clips, "lost_turns": p.lost_turns}
        fields = {"id": p.id, "rotation": p.rotation, "reply": p.reply}
        return json.dumps(fields | {name: value for name, value in more.items() if value}) + "\n"

    write_whole(path, "".join(map(line, predictions)))


def _fits(names: set[str]) -> bool:
    return bool(names.intersection(_IDS) and names.intersection(_REPLIES))


def _as_rows(path: Path, table: Table) -> Table:
    """An object from ids to replies arrives as one row, whose columns are the ids."""
    named = table.columns.keys() & {*_IDS, *_REPLIES}
    if path.suffix.lower() != ".json" or named or len(table.rows) != 1 or table.rows[0].fault:
        return table
    replies = table.rows[0].fields
    rows = [
        Row(f"key {id_!r}", {"id": id_, "reply": replies.get(name, "")})
        for name, id_ in table.columns.items()
    ]
    return Table({"id": "id", "reply": "reply"}, rows)


def _prediction(row: Row, id_column: str, reply_column: str) -> Prediction:
    def text(column: str, value: Any = None) -> str:
        given = cells.text(row.fields.get(column, "") if value is None else value, column)
        return given.encode(errors="replace").decode()  # a reply may be cut inside a character

    def number(column: str) -> int | None:
        digits = text(column).removesuffix(".0")
        if digits and not (digits.isascii() and digits.isdigit() and len(digits) < 4):
            raise ValueError(f"{column} is {digits[:20]!r}; give a whole number, from 0")
        return int(digits) if digits else None

    if row.fault:
        raise ValueError(row.fault)
    if not text(id_column):
        raise ValueError(f"no {id_column}; fill it in")
    given = row.fields.get(reply_column)
    # Harnesses keep a reply in a list, since they can sample several.
    given = given[0] if isinstance(given, list) and len(given) == 1 else given
    reply = text(reply_column, json.dumps(given, default=str) if isinstance(given, dict) else given)
    error = row.fields.get("error")
    return Prediction(
        id=text(id_column),
        reply=reply,
        rotation=number("rotation") or 0,
        finish=_CUT_SHORT.get(text("finish"), "complete"),
        error=text("error", str(error)) if error and not reply else None,
        model=text("model") or None,
        scenario=scenario_name(text("scenario")) or None,
        place=row.place,
        cast_by=text("cast_by") or None,
        turn=number("turn"),
        lost_clips=number("lost_clips") or 0,
        lost_turns=number("lost_turns") or 0,
    )
