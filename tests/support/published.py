"""Small verified workspaces, and ways to look into their releases."""

import json

from support.records import cast, row, write_rows

from firsthand.sources import add
from firsthand.sources.release_tables import read_rows, release_rows

TALK = [{"speaker": "A", "text": "Nice day."}]


def verified(workspace, footage, ids=("a1", "a2", "b1", "b2"), **fields):
    """Each id begins with its video's name. A field may be a function of the id."""
    rows = [
        row(id_, **{"video": str(footage / f"{id_[0]}.mp4"), "dialogue": TALK} | own)
        for id_ in ids
        for own in [{k: v(id_) if callable(v) else v for k, v in fields.items()}]
    ]
    assert not add(workspace, [write_rows(footage / "own.jsonl", rows)]).refused
    for id_ in ids:
        cast(workspace, workspace.items.get(id_))
    return workspace


def rows_of(folder):
    return {r["id"]: r | {"split": split} for split, _, r in release_rows(folder)}


def files_of(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def all_text(folder):
    """Every name and every file, with the tables unpacked."""
    return "\n".join(
        f"{name}\n{read_rows(folder / name) if name.endswith('.parquet') else data!r}"
        for name, data in files_of(folder).items()
    )


def released_ids(made):
    """The id under which each withheld item is released, by its id in the workspace."""
    origins = ((id_, json.loads(own["origin"])) for id_, own in rows_of(made.private).items())
    return {origin.get("original_id", id_): id_ for id_, origin in origins}
