"""What is kept of a prompt trial. It is in the store's notes, apart from the benchmark's items."""

import json
import re

from pydantic import Field

from firsthand.schemas import FirsthandError, Item, Record
from firsthand.schemas.item import stored_item
from firsthand.workspace import Spending, Workspace

_TRIALS, _ITEMS = "prompt-trials", "prompt-trial-items"
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")


class PromptTrial(Record):
    """One drafting of the sample, and what it was drafted with.

    Args:
        name: The builder's name for it.
        recipe: The recipe's name.
        at: When it was last run.
        finished: False if it was stopped, as by a budget or Ctrl-C.
        sample: Names the material that it was drafted from.
        lead_up: A hash of the calls that came before the last step, such as captions.
        settings: The recipe's options, the limit, the models and what else shapes a draft.
        prompts: The text of each prompt file that it used, and of each that was overridden.
        hashes: The hash of each prompt that it sent, as in an item's origin.
        models: Those that it called.
        items: How many items it made.
        subjects: How many things it tried to draft: single items, or sets.
        passed: How many of those passed the recipe's checks.
        first_try: How many passed with no draft dropped.
        dropped: Its dropped drafts and declined steps, by reason.
        drop_details: The commonest of them, by the step and what was wrong.
        failed_calls: How many calls got no reply.
        spent: What all its calls cost when they were made, whether by it or by an earlier run.
    """

    name: str
    recipe: str
    at: str
    finished: bool
    sample: str
    lead_up: str
    settings: dict[str, str]
    prompts: dict[str, str]
    hashes: dict[str, str]
    models: list[str]
    items: int
    subjects: int
    passed: int
    first_try: int
    dropped: dict[str, int]
    drop_details: dict[str, int] = Field(default_factory=dict)
    failed_calls: int
    spent: Spending


def check_trial_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise FirsthandError(
            f"{name[:50]!r} cannot name a trial. Use up to 40 small letters, digits, - and _, "
            "beginning with a letter or a digit."
        )


def list_trials(workspace: Workspace) -> list[PromptTrial]:
    """The workspace's prompt trials, the one that was last run last.

    Args:
        workspace: Holds them.
    """
    return [PromptTrial.model_validate_json(body) for body in workspace.db.notes(_TRIALS).values()]


def stored_trial(workspace: Workspace, name: str) -> PromptTrial | None:
    body = workspace.db.noted(_TRIALS, name) if _NAME.fullmatch(name) else None
    return PromptTrial.model_validate_json(body) if body else None


def find_trial(workspace: Workspace, name: str) -> PromptTrial:
    """Like `stored_trial`, for a name that a user typed."""
    if trial := stored_trial(workspace, name):
        return trial
    names = ", ".join(workspace.db.notes(_TRIALS))
    remedy = f"There are: {names}." if names else "Draft one with `construct RECIPE --trial NAME`."
    raise FirsthandError(f"No trial {name[:50]!r}. {remedy}")


def trial_items(workspace: Workspace, name: str) -> list[Item]:
    """The items that a trial drafted, without those that show a withdrawn recording.

    Args:
        workspace: Holds the trial.
        name: The trial's name.
    """
    find_trial(workspace, name)
    withdrawn = workspace.footage.withdrawn().keys()
    items = map(stored_item, json.loads(workspace.db.noted(_ITEMS, name) or "[]"))
    return [i for i in items if all(withdrawn.isdisjoint(clip.recordings) for clip in i.clips)]


def store_trial(workspace: Workspace, trial: PromptTrial, items: list[Item]) -> None:
    with workspace.db.transaction():
        workspace.db.note(_TRIALS, trial.name, trial.model_dump_json())
        bodies = [item.model_dump_json() for item in items]
        workspace.db.note(_ITEMS, trial.name, json.dumps(bodies))
