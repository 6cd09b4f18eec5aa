"""`--plan`: loads plans that an expert has edited or written. A changed plan is a new revision."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from firsthand.construct.recipe import Recipe
from firsthand.construct.scheduler import RecipeRun
from firsthand.recipes.assist.checks import plan_faults
from firsthand.recipes.assist.episode_clips import render_clips
from firsthand.recipes.assist.episode_plans import RECIPE, episode, episodes_in, read_plan
from firsthand.recipes.assist.footage_spans import gesture_named, recording_named
from firsthand.schemas import EpisodeTurn, FirsthandError, Item, Origin
from firsthand.sources import file_revisions
from firsthand.sources.file_revisions import FileRevision
from firsthand.workspace import Role, Workspace


@dataclass(frozen=True)
class EditedPlans(Recipe):
    """Loads episodes from plan files, with no model. If one plan is faulty, none is loaded.

    Args:
        paths: Plan files, or folders of them.
    """

    paths: Sequence[Path | str]
    name: ClassVar[str] = RECIPE
    trial_inputs = None
    roles: ClassVar[tuple[Role, ...]] = ()

    async def method(self, run: RecipeRun) -> None:
        if run.limit is not None:
            raise FirsthandError("--limit does not go with --plan. Name only the plans to load.")
        workspace = run.workspace
        plans = _read_all(workspace, self.paths)
        results = (plan.result for plan in plans.values())
        changed = [item for item in results if item != workspace.items.get(item.id)]
        run.skipped["unchanged"] = len(plans) - len(changed)
        for path, plan in plans.items():
            run.notes += [f"{path.name}: {plan.warning}."] if plan.warning else []
        run.total = len(episodes_in(workspace))

        if not (rendered := render_clips(run, changed)):
            return
        clips = []
        for id_, paths in rendered.items():
            if isinstance(paths, FirsthandError):
                raise FirsthandError(f"{id_}: {paths} No plan was loaded.")
            clips.append(paths)

        with workspace.db.transaction():  # a plan is a person's word, and no draft
            for path, plan in plans.items():
                file_revisions.store(workspace, plan, path)
        run.count(changed)
        run.total = len(episodes_in(workspace))
        for item, paths in zip(changed, clips, strict=True):
            revision = workspace.items.find(item.id).revision
            run.notes.append(f"{item.id} is at revision {revision}: {', '.join(paths)}")


def _read_all(workspace: Workspace, paths: Sequence[Path | str]) -> dict[Path, FileRevision]:
    items: dict[str, tuple[Path, Item]] = {}
    for path in _files(paths):
        item = _loaded(workspace, path)
        if (other := items.setdefault(item.id, (path, item))[0]) != path:
            raise FirsthandError(f"{path}: {other} has the id {item.id} too. Change one.")
    plans = {}
    for path, item in items.values():
        try:
            plans[path] = file_revisions.reconcile(workspace, item, path)
        except ValueError as error:
            raise FirsthandError(f"{path}: {error}. No plan was loaded.") from None
    return plans


def _files(paths: Sequence[Path | str]) -> list[Path]:
    files: dict[Path, Path] = {}
    for path in map(Path, paths):
        found = sorted(path.glob("[!.]*.toml")) if path.is_dir() else [path]
        if not found:
            raise FirsthandError(f"{path}: holds no .toml file. Name a plan, or its folder.")
        files |= {file.resolve(): file for file in found}
    return list(files.values())


def _loaded(workspace: Workspace, path: Path) -> Item:
    plan = read_plan(path)
    try:
        recording = workspace.footage.get(plan.recording or "")
        if not recording or recording.name != plan.video:  # the name wins, as people edit that
            recording = recording_named(workspace, plan.video)
        workspace.footage.locate(recording.id)
        gestures = {t.gesture: gesture_named(workspace, t.gesture) for t in plan.turns if t.gesture}
    except FirsthandError as error:
        raise FirsthandError(f"{path}: {error}") from None
    if fault := next(plan_faults(plan, recording.info), None):
        raise FirsthandError(f"{path}: {fault}. No plan was loaded.")

    old = workspace.items.get(plan.id)
    if old and (old.kind, old.origin.recipe) != ("episode", RECIPE):
        raise FirsthandError(f"{path}: another item has the id {plan.id}. Choose a new `id`.")
    origin = old.origin if old else Origin(recipe=RECIPE)
    item = episode(plan, recording, gestures, origin.model_copy(update={"edited_by": "builder"}))
    if not old:
        return item
    turns = tuple(_with_proposals(turn, old.turns) for turn in item.turns)
    item = item.model_copy(update={"turns": turns, "extra": old.extra})
    return old if (item.content(), item.task) == (old.content(), old.task) else item


def _with_proposals(turn: EpisodeTurn, before: Sequence[EpisodeTurn]) -> EpisodeTurn:
    """Proposed references hold as long as the same thing is asked at the same moment."""

    def asked(of: EpisodeTurn) -> tuple[object, ...]:
        return of.clip.recording, of.clip.end, of.question, of.answers[0], of.key_points

    proposed = next((old.proposed for old in before if asked(old) == asked(turn)), ())
    return turn.model_copy(update={"proposed": tuple(p for p in proposed if p not in turn.answers)})
