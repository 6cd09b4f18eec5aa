"""Renders the clips of episodes, and saves the episodes whose clips could be made."""

from collections.abc import Sequence

from firsthand.construct.scheduler import RecipeRun
from firsthand.media.clip_jobs import shown_clips
from firsthand.media.python_environments import NotSetUp
from firsthand.media.workers import Interrupted
from firsthand.recipes.assist.episode_plans import PLANS, EpisodePlan, write_plan
from firsthand.schemas import FirsthandError, Item

_CAUSES_TOLD = 5


class EpisodeSaver:
    """Renders drafted episodes, and stores each with its plan file."""

    def __init__(self, run: RecipeRun) -> None:
        self._run = run
        self._told: set[str] = set()

    def save(self, episodes: Sequence[tuple[EpisodePlan, Item]]) -> list[Item]:
        """Keep the episodes in the run, apart from those that cannot be rendered."""
        rendered, saved = render_clips(self._run, [item for _, item in episodes]), []
        if episodes and not rendered:  # interrupted
            return []
        for plan, item in episodes:
            if isinstance(clips := rendered[item.id], FirsthandError):
                self._leave_out(item, str(clips))
                continue
            if not (path := self._run.workspace.root / PLANS / f"{plan.id}.toml").exists():
                write_plan(path, plan, clips)
            saved.append(item)
        return self._run.keep(saved)

    def _leave_out(self, item: Item, cause: str) -> None:
        self._run.skipped["cannot-be-rendered"] += 1
        if cause not in self._told and len(self._told) < _CAUSES_TOLD:
            self._told.add(cause)
            self._run.notes.append(f"An episode of {item.clip.video} is left out. {cause}")


def render_clips(run: RecipeRun, items: Sequence[Item]) -> dict[str, list[str] | FirsthandError]:
    """For each episode, its clips' paths within the workspace, or why one of them cannot be made.

    After Ctrl-C the result may be empty. A dry run renders nothing, and gives no paths.
    """
    if run.dry:
        return {item.id: [] for item in items}
    workspace, caller = run.workspace, run.drafter.caller
    clips = (clip for item in items for clip in item.clips)
    try:
        made = shown_clips(
            workspace.media,
            clips,
            workspace.footage.locate,
            workspace.settings.workers,
            run.progress,
            lambda: caller.stopped and caller.stopped.reason == "interrupted",
            workspace.footage.treatment,
        )
    except Interrupted:
        return {}

    def paths(item: Item) -> list[str] | FirsthandError:
        found = []
        for result in map(made.__getitem__, item.clips):
            if isinstance(result, NotSetUp):
                raise result
            if isinstance(result, FirsthandError):
                return result
            found.append(result.relative_to(workspace.media.parent).as_posix())
        return found

    return {item.id: paths(item) for item in items}
