"""Runs a recipe again as an earlier run did, from the cache, on a scratch copy of the store."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass

from pydantic_core import to_jsonable_python

from firsthand.construct.overruling import RunStart
from firsthand.construct.recipe import Recipe
from firsthand.construct.scheduler import RecipeRun
from firsthand.workspace import Workspace
from firsthand.workspace.footage import WITHDRAWN

_TABLES = "items", "windows", "notes", "recordings", "narration", "utterances"
# What has been withdrawn since must stay so.
_LASTING_NOTES = "withdrawn", WITHDRAWN, "workspace"


def run_start(run: RecipeRun, recipe: Recipe) -> RunStart:
    """Describe a run that is about to begin."""
    declared = fields(recipe) if is_dataclass(recipe) else ()
    options = {
        option.name: value
        for option in declared
        if (value := getattr(recipe, option.name)) != option.default
    }
    db = run.workspace.db
    return RunStart(
        recipe=recipe.name,
        options=to_jsonable_python(options, fallback=str),
        limit=run.limit,
        wave=run.wave,
        rows={table: db.value(f"SELECT max(rowid) FROM {table}") or 0 for table in _TABLES},
    )


@contextmanager
def as_it_was(workspace: Workspace, start: RunStart) -> Iterator[Workspace]:
    """A scratch copy without what has been added since the run began. Edits since then stay."""
    with workspace.scratch() as scratch:
        db = scratch.db
        with db.transaction():
            for table in _TABLES:
                later = f"DELETE FROM {table} WHERE rowid > ?"
                if table == "notes":
                    db.run(
                        f"{later} AND topic NOT IN (?, ?, ?)", start.rows[table], *_LASTING_NOTES
                    )
                else:
                    db.run(later, start.rows[table])
            db.run("DELETE FROM files WHERE recording NOT IN (SELECT id FROM recordings)")
            db.run("DROP TRIGGER revisions_no_delete")
            db.run("DELETE FROM revisions WHERE item NOT IN (SELECT id FROM items)")
        yield scratch
