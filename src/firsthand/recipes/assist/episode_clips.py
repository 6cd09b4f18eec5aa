"""Renders the clips of episodes."""

from collections.abc import Sequence

from firsthand.construct.drafter import Drafter
from firsthand.media.clip_jobs import shown_clips
from firsthand.media.environments import NotSetUp
from firsthand.media.workers import Interrupted
from firsthand.schemas import FirsthandError, Item, Progress


def render_clips(
    drafter: Drafter, items: Sequence[Item], progress: Progress
) -> dict[str, list[str] | FirsthandError]:
    """For each episode, its clips' paths within the workspace, or why one of them cannot be made.
    After Ctrl-C it may give none."""
    workspace, caller = drafter.workspace, drafter.caller
    clips = (clip for item in items for clip in item.clips)
    try:
        made = shown_clips(
            workspace.media,
            clips,
            workspace.footage.locate,
            workspace.settings.workers,
            progress,
            lambda: caller.stopped and caller.stopped.reason == "interrupted",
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
            found.append(result.relative_to(workspace.root).as_posix())
        return found

    return {item.id: paths(item) for item in items}
