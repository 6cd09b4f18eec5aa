"""`--plan`: loads plans that an expert has edited or written. A changed plan is a new revision."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from firsthand.construct.drafter import Drafter
from firsthand.construct.recipe import Recipe
from firsthand.construct.work import Planned, Work
from firsthand.recipes.assist.checks import plan_faults
from firsthand.recipes.assist.episode_clips import render_clips
from firsthand.recipes.assist.episode_plans import episode, episodes_in, read_plan
from firsthand.recipes.assist.footage_spans import gesture_named, recording_named
from firsthand.schemas import EpisodeTurn, FirsthandError, Item, Origin, Progress
from firsthand.workspace import Role, Workspace


@dataclass(frozen=True)
class EditedPlans(Recipe):
    """`paths` are plan files, or folders of them. If one is faulty, none is loaded."""

    paths: Sequence[Path | str]
    name: ClassVar[str] = "assist"
    roles: ClassVar[tuple[Role, ...]] = ()

    def start(self, drafter: Drafter, limit: int | None, progress: Progress) -> Work:
        if limit is not None:
            raise FirsthandError("--limit does not go with --plan. Name only the plans to load.")
        items: dict[str, tuple[Path, Item]] = {}
        for path in _files(self.paths):
            item = _loaded(drafter.workspace, path)
            if (other := items.setdefault(item.id, (path, item))[0]) != path:
                raise FirsthandError(f"{path}: {other} has the id {item.id} too. Change one.")
        return _EditedPlansRun(drafter, [item for _, item in items.values()], progress)


class _EditedPlansRun(Work):
    def __init__(self, drafter: Drafter, items: list[Item], progress: Progress) -> None:
        super().__init__(drafter, None)
        self._changed = [item for item in items if item != self.workspace.items.get(item.id)]
        self._progress = progress
        self.total = len(episodes_in(self.workspace))
        self.skipped["unchanged"] = len(items) - len(self._changed)

    def plan(self) -> Planned:
        return Planned(len(self._changed), [])

    async def advance(self) -> bool:
        if not (made := render_clips(self.drafter, self._changed, self._progress)):
            return False
        clips = []
        for id_, paths in made.items():
            if isinstance(paths, FirsthandError):
                raise FirsthandError(f"{id_}: {paths} No plan was loaded.")
            clips.append(paths)
        self.keep(self._changed)
        self.total = len(episodes_in(self.workspace))
        for item, paths in zip(self._changed, clips, strict=True):
            revision = self.workspace.items.find(item.id).revision
            self.notes.append(f"{item.id} is at revision {revision}: {', '.join(paths)}")
        return False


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
    for fault in plan_faults(plan, recording.info):
        raise FirsthandError(f"{path}: {fault}. No plan was loaded.")

    old = workspace.items.get(plan.id)
    if old and (old.kind, old.origin.recipe) != ("episode", EditedPlans.name):
        raise FirsthandError(f"{path}: another item has the id {plan.id}. Choose a new `id`.")
    origin = old.origin if old else Origin(recipe=EditedPlans.name)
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
