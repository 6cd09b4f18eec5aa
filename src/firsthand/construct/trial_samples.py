"""The material that a recipe's trials are drafted from.

It is what the user had added by the time of the first trial. So later trials get the same, whatever
has been added to the benchmark or drafted for it since.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from firsthand.construct.recipe import Recipe, TrialInputs
from firsthand.schemas import FirsthandError, Record, digest
from firsthand.workspace import Workspace

_SAMPLES = "trial-samples"
# These notes say where the material is and what may be used, so they are read as they stand now.
_LIVE_TOPICS = "withdrawn-recordings", "paths-from-workspace", "narrated-videos", "kind-packages"
_AMONG = "IN (SELECT value FROM json_each(?))"


class TrialSample(Record):
    """Names rows of the store. `items` has a revision for each id."""

    recordings: list[str]
    narration: list[str]
    utterances: list[str]
    items: dict[str, int]
    notes: dict[str, dict[str, str]]
    events: list[int]

    @property
    def id(self) -> str:
        return digest(self.model_dump_json(), length=12)


def sample_for(workspace: Workspace, recipe: Recipe) -> TrialSample:
    """That of the recipe's earlier trials, or else all that there is now."""
    if (inputs := recipe.trial_inputs) is None:
        raise FirsthandError("This makes no new items to compare. Leave out --trial.")
    if body := workspace.db.noted(_SAMPLES, recipe.name):
        return TrialSample.model_validate_json(body)

    def column(sql: str, *values: object) -> list[str]:
        return [value for (value,) in workspace.db.run(sql, *values)]

    events = f"SELECT rowid FROM events WHERE kind {_AMONG} ORDER BY rowid"
    return TrialSample(
        recordings=column("SELECT id FROM recordings ORDER BY id"),
        narration=column("SELECT video FROM narration ORDER BY video"),
        utterances=column("SELECT id FROM utterances ORDER BY id"),
        items=_given_items(workspace, recipe.name, inputs),
        notes={topic: workspace.db.notes(topic) for topic in inputs.notes},
        events=[number for (number,) in workspace.db.run(events, json.dumps(inputs.events))],
    )


def _given_items(workspace: Workspace, recipe: str, inputs: TrialInputs) -> dict[str, int]:
    """Imported items, and perhaps the source questions that other recipes drafted."""
    sql = (
        "SELECT id, revision, is_source_question, json_extract(body, '$.origin.recipe') "
        "FROM items ORDER BY rowid"
    )
    withdrawn = workspace.items.withdrawn()
    return {
        id_: revision
        for id_, revision, is_question, maker in workspace.db.run(sql).fetchall()
        if id_ not in withdrawn
        and (maker is None or (is_question and inputs.drafted_questions and maker != recipe))
    }


def keep_sample(workspace: Workspace, recipe: str, sample: TrialSample) -> None:
    workspace.db.note(_SAMPLES, recipe, sample.model_dump_json())


def new_trial_sample(workspace: Workspace) -> None:
    """Have each recipe's next trial draw on all that has been added by then. Earlier trials stay,
    but have little to compare with later ones.

    Args:
        workspace: Holds the trials.
    """
    with workspace.exclusive("construct"):
        for recipe in workspace.db.notes(_SAMPLES):
            workspace.db.note(_SAMPLES, recipe, None)


@contextmanager
def holding_only(workspace: Workspace, sample: TrialSample) -> Iterator[Workspace]:
    """A scratch workspace with the sample and nothing else. Its replies are the real one's."""
    with workspace.scratch(empty=True) as scratch:
        scratch.replies = workspace.replies

        def copy(table: str, column: str, among: object, fields: str = "*") -> None:
            sql = f"SELECT {fields} FROM {table} WHERE {column} {_AMONG} ORDER BY rowid"
            for row in workspace.db.run(sql, json.dumps(among)):
                scratch.db.run(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)

        with scratch.db.transaction():
            copy("recordings", "id", sample.recordings)
            copy("files", "recording", sample.recordings)
            copy("narration", "video", sample.narration)
            copy("utterances", "id", sample.utterances, "id, body, NULL")  # none is reserved
            copy("events", "rowid", sample.events)
            copy("notes", "topic", _LIVE_TOPICS)
            for topic, notes in sample.notes.items():
                for key, value in notes.items():
                    scratch.db.note(topic, key, value)
            _copy_items(workspace, scratch, sample)
        yield scratch


def _copy_items(workspace: Workspace, scratch: Workspace, sample: TrialSample) -> None:
    for item in workspace.items.some(sample.items):
        if item.revision != sample.items[item.id]:
            # Its source is today's, as that says which models may be shown it.
            then = workspace.items.revision(item.id, sample.items[item.id])
            scratch.items.put(then.model_copy(update={"source": item.source}))
        else:
            scratch.items.put(item)
