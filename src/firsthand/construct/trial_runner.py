"""`construct --trial`: draft the sample on a scratch store, and keep the result under a name.

Calls are made through the real workspace, so replies reach its cache and its account at once.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from typing import Any

from firsthand.construct.footage_choice import FootageChoice
from firsthand.construct.recipe import Recipe
from firsthand.construct.trial_records import (
    PromptTrial,
    check_trial_name,
    store_trial,
    stored_trial,
)
from firsthand.construct.trial_samples import TrialSample, holding_only, keep_sample, sample_for
from firsthand.construct.trial_scheduler import TrialDrafter, TrialRun
from firsthand.models import Caller, Request, Waiting
from firsthand.prompts import Prompts
from firsthand.schemas import FirsthandError, Progress, digest
from firsthand.sources.add_result import some
from firsthand.workspace import Reply, Workspace

# Where a model is served and what it costs do not shape a draft, and an address may be private.
_NOT_OF_THE_DRAFT = ("base_url", "api_key_env", "_price")
_DETAILS_KEPT = 20


class TrialCaller(Caller):
    """Notes every request, whether or not its reply is in the cache."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.keys: list[str] = []
        self.hashes: dict[str, str] = {}
        self.models: set[str] = set()

    async def _one_reply(self, request: Request) -> Reply:
        self.keys.append(request.key)
        self.hashes[request.prompt.name] = request.prompt.hash
        self.models.add(request.model.public_name)
        return await super()._one_reply(request)


@contextmanager
def trial_run(
    workspace: Workspace,
    name: str,
    recipe: Recipe,
    caller: TrialCaller,
    limit: int,
    progress: Progress,
    choice: FootageChoice,
) -> Iterator[TrialRun]:
    """A run to execute within the block. The trial is stored as it ends, unless nothing came of it,
    so a name is not used up by a mistake in the set-up."""
    sample = checked_sample(workspace, name, recipe, limit, choice)
    with holding_only(workspace, sample) as scratch:
        drafter = TrialDrafter(scratch, caller, recipe.name, recipe.roles)
        drafter.choice = choice
        overrides = drafter.prompts.sources(drafter.prompts.overridden())
        run = TrialRun(recipe, drafter, limit, progress)
        finished = mistaken = False
        try:
            yield run
            finished = not caller.stopped
        except FirsthandError as error:
            # Such as a mistake in a prompt, which the user must now change.
            mistaken = not (caller.stopped or isinstance(error, Waiting))
            raise
        finally:
            as_used = drafter.prompts.as_rendered  # the builder may be editing a file already
            trial = _record(workspace, name, recipe, sample, run, caller, finished)
            trial = trial.model_copy(update={"prompts": trial.prompts | overrides | as_used})
            earlier = stored_trial(workspace, name)
            began = bool(trial.items or trial.spent.calls) and not mistaken
            if began and (finished or not (earlier and earlier.finished)):
                with workspace.db.transaction():
                    keep_sample(workspace, recipe.name, sample)
                    store_trial(workspace, trial, scratch.items.some(i.id for i in run.made))


def checked_sample(
    workspace: Workspace, name: str, recipe: Recipe, limit: int, choice: FootageChoice
) -> TrialSample:
    """The sample to draft. Raises if the name is that of a trial which was drafted otherwise."""
    check_trial_name(name)
    sample = sample_for(workspace, recipe)
    if not (earlier := stored_trial(workspace, name)):
        return sample
    prompts = Prompts.of(workspace)
    texts = prompts.sources([*earlier.prompts, *prompts.overridden()])
    changed = [
        *(["the sample"] if sample.id != earlier.sample else []),
        *differing(earlier.settings, _settings(workspace, recipe, limit, choice)),
        *differing(earlier.prompts, texts),
    ]
    if changed:
        raise FirsthandError(
            f"The trial {name} was drafted before a change to {some(changed)}. Give --trial "
            f"another name, and then compare the two with `firsthand trials {name} NAME`."
        )
    return sample


def differing(first: Mapping[str, str], second: Mapping[str, str]) -> list[str]:
    """The keys that have another value in each, or that only one has."""
    return sorted(key for key in {*first, *second} if first.get(key) != second.get(key))


def _settings(
    workspace: Workspace, recipe: Recipe, limit: int, choice: FootageChoice
) -> dict[str, str]:
    """What shapes a draft besides the prompts, by dotted names."""
    settings = workspace.settings
    tables = {"seed", "models", "construction", "question_type", recipe.name, "recipes"}
    found = settings.model_dump(mode="json", by_alias=True, include=tables)
    in_use = [name for name in found["models"].values() if name in settings.model]
    found["model"] = {
        name: settings.model[name].model_dump(exclude_defaults=True) for name in in_use
    }
    found["calls"] = {"max_output_tokens": settings.calls.max_output_tokens}
    options: list[str] = [field.name for field in fields(recipe)] if is_dataclass(recipe) else []
    found["option"] = {name: getattr(recipe, name) for name in options}
    found["footage"] = choice.flags()
    return dict(_flattened(found | {"recipe": recipe.name, "limit": limit}))


def _flattened(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value not in (None, [], ()) and not str(key).endswith(_NOT_OF_THE_DRAFT):
            shown = ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
            yield f"{prefix}{key}", shown


def _record(
    workspace: Workspace,
    name: str,
    recipe: Recipe,
    sample: TrialSample,
    run: TrialRun,
    caller: TrialCaller,
    finished: bool,
) -> PromptTrial:
    prompts = run.drafter.prompts
    details = Counter(f"{drop.step}: {drop.detail}" for drop in run.workspace.items.drops())
    return PromptTrial(
        name=name,
        recipe=recipe.name,
        at=datetime.now(UTC).isoformat(timespec="seconds"),
        finished=finished,
        sample=sample.id,
        lead_up=digest(sorted(set(caller.keys[: run.asked_before or 0])), length=12),
        settings=_settings(workspace, recipe, run.wave, run.drafter.choice),
        prompts=prompts.sources(f"{used}.jinja" for used in caller.hashes),
        hashes=dict(sorted(caller.hashes.items())),
        models=sorted(caller.models),
        items=len(run.made),
        subjects=run.subjects,
        passed=run.passed,
        first_try=run.first_try,
        dropped=dict(Counter(run.drafter.drops.values()).most_common()),
        drop_details=dict(details.most_common(_DETAILS_KEPT)),
        failed_calls=caller.failures.total(),
        spent=workspace.replies.spending_on(set(caller.keys), workspace.replies.mark()),
    )
