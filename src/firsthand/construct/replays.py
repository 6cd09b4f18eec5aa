"""Notes how a run begins, so that `rescue` can run it again from the cache."""

from dataclasses import Field, fields, is_dataclass

from pydantic_core import to_jsonable_python

from firsthand.construct.overruling import RunStart
from firsthand.construct.recipe import Recipe
from firsthand.construct.scheduler import RecipeRun
from firsthand.workspace import Workspace
from firsthand.workspace.footage import FROM_ROOT, WITHDRAWN
from firsthand.workspace.items import WITHDRAWN_ITEMS

_TABLES = "items", "windows", "notes", "recordings", "narration", "utterances"
# What has been withdrawn since must stay so, and moved footage must still be found.
_LASTING_NOTES = WITHDRAWN_ITEMS, WITHDRAWN, FROM_ROOT, "workspace"


def run_start(run: RecipeRun, recipe: Recipe) -> RunStart:
    """Describe a run that is about to begin."""
    declared: tuple[Field[object], ...] = fields(recipe) if is_dataclass(recipe) else ()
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
        choice=run.drafter.choice,
    )


def roll_back(scratch: Workspace, start: RunStart) -> None:
    """Take out of a scratch copy what has been added since the run began. Edits since then stay."""
    assert scratch.is_scratch
    db = scratch.db
    with db.transaction():
        for table in _TABLES:
            later, last = f"DELETE FROM {table} WHERE rowid > ?", start.rows[table]
            if table == "notes":
                db.run(f"{later} AND topic NOT IN (?, ?, ?, ?)", last, *_LASTING_NOTES)
            else:
                db.run(later, last)
        db.run("DELETE FROM files WHERE recording NOT IN (SELECT id FROM recordings)")
        db.run("DROP TRIGGER revisions_no_delete")
        db.run("DELETE FROM revisions WHERE item NOT IN (SELECT id FROM items)")
