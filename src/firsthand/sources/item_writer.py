"""`write_items`: items as a plain item file."""

import csv
import io
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from firsthand.schemas import LETTERS, FirsthandError, Item, Origin, question_id
from firsthand.sources import cells
from firsthand.sources.kind_columns import columns_of
from firsthand.sources.plain_rows import OF_SETS, PROVENANCE, Provenance, known_columns
from firsthand.sources.table import column_name
from firsthand.workspace import write_whole

_json = json.JSONEncoder(ensure_ascii=False).encode
_ALWAYS = ("start", "edit")  # an edit that changes nothing is empty, and is still an edit
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def write_items(path: Path | str, items: Iterable[Item], *, original_ids: bool = False) -> None:
    """Write the file whole or not at all, so that `read_items` gives the same items back.

    Args:
        path: The file. It is JSON or CSV if its name ends so, and otherwise JSONL.
        items: The items, of any kinds.
        original_ids: Write an item that was read from a file under the id that it had there.
    """
    rows = (
        _row(item, (item.origin.original_id if original_ids else None) or item.id) for item in items
    )
    suffix = Path(path).suffix.lower()
    if suffix == ".csv":
        text = _csv(list(rows), path)
    elif suffix == ".json":
        text = "[\n" + ",\n".join(map(_json, rows)) + "\n]\n"
    else:
        text = "".join(_json(row) + "\n" for row in rows)
    try:
        write_whole(Path(path), text)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "not a file's name"
        raise FirsthandError(
            f"{path}: cannot be written: {cause}. Name a file in a folder that you can write to."
        ) from None


def _csv(rows: list[dict[str, Any]], path: Path | str) -> str:
    """Lists and objects become JSON in their cells."""
    out = io.StringIO()
    writer = csv.DictWriter(
        out, list({name: None for row in rows for name in row}), lineterminator="\n"
    )
    writer.writeheader()
    for row in rows:
        # The usual guard, an apostrophe, would change the item when it is read again.
        for name, value in row.items():
            if name.startswith(_FORMULA) or (isinstance(value, str) and value.startswith(_FORMULA)):
                raise FirsthandError(
                    f"{path}: not written, as a spreadsheet would take the {name} of item "
                    f"{row['id']} for a formula. Name a .jsonl file."
                )
        writer.writerow(
            {k: _json(v) if isinstance(v, list | tuple | dict) else v for k, v in row.items()}
        )
    return out.getvalue()


def _row(item: Item, id_: str) -> dict[str, Any]:
    usual = question_id(item.clip, item.question)
    kept = Provenance(
        revision=item.revision,
        recording=None if item.turns else item.clip.recording,
        question_id=None if item.question_id == usual else item.question_id,
        origin=None if item.origin == Origin(original_id=id_) else item.origin,
    )
    row = {
        "id": id_,
        **item.model_dump(include={"kind", "scenario", "task", "source", "twin", "set"}),
        "dialogue": [turn.model_dump() for turn in item.dialogue],
        **_asked(item),
        "answer_span": item.answer_span,
        PROVENANCE: kept.model_dump(exclude_defaults=True),
    }
    taken = [name for name in known_columns(item.kind) if name not in OF_SETS or row.get(name)]
    extra = {f"extra_{k}" if column_name(k) in taken else k: v for k, v in item.extra.items()}
    return {name: value for name, value in row.items() if value or name in _ALWAYS} | extra


def _asked(item: Item) -> dict[str, Any]:
    own = columns_of(item.kind).write(item)
    if item.turns:  # each has its own clip and question
        return own
    span = {} if item.clip.end is None else {"start": item.clip.start}
    return {
        **{"video": item.clip.video} | span,
        **item.clip.model_dump(mode="json", exclude={"recording"}, exclude_defaults=True),
        "question": item.question,
        "options": _options(item),
        **own,
    }


def _options(item: Item) -> list[str] | dict[str, str]:
    """A list of "A. Smith" and "B. Jones" would be read as lettered, and lose its initials."""
    texts = [option.text for option in item.options]
    if tuple(cells.options(texts).values()) == item.options:
        return texts
    return dict(zip(LETTERS, texts, strict=False))
