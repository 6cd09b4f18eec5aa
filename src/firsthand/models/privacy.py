"""The rule that a `local_only` source is never sent to a hosted model, nor a treated one bare."""

from collections.abc import Iterable, Sequence

from firsthand.models.model import Model
from firsthand.models.request import Material
from firsthand.schemas import FirsthandError, Item, Recording
from firsthand.schemas.item import SOURCE_JOINER
from firsthand.schemas.treatment import hides_less
from firsthand.workspace import Workspace


def sources_of(item: Item) -> set[str]:
    """Where an item's text comes from. An off-topic dialogue has a source of its own."""
    spoken = str(item.extra.get("utterance_source", item.source))
    return {item.source, *item.source.split(SOURCE_JOINER), spoken}


def check_may_send(workspace: Workspace, model: Model, material: Sequence[Material] | None) -> None:
    """Raise `FirsthandError` unless `material` may go to `model`. None is unknown material."""
    marked = _local_only(workspace)
    if not (marked and model.hosted):
        return
    if material is None:
        raise FirsthandError(
            f"A request to {model.name}, which is hosted, does not say what its text is drawn "
            f"from, and the source {min(marked)!r} is local_only. Name a local model, or have the "
            "code that asks give `about`."
        )
    if isinstance(material, str):  # its letters would be taken for sources
        material = [material]
    used = {source for part in material for source in _sources(workspace, part)}
    if barred := used & marked:
        raise FirsthandError(
            f"Source {min(barred)!r} is local_only, and {model.name} is hosted. Name a local model."
        )


def check_treated(workspace: Workspace, shown: Iterable[Recording]) -> None:
    """Raise `FirsthandError` if a recording was put together without its source's treatment."""
    if not workspace.settings.treatments:
        return
    for recording in shown:
        if hides_less(recording.treatment, workspace.footage.treatment(recording.id)):
            raise FirsthandError(
                f"{recording.name} would be sent without its source's blur, mask or crop. Run "
                "this again. In Python, take the recording from `workspace.footage.get`."
            )


def barred_sources(
    workspace: Workspace, models: Iterable[Model], others: Iterable[str] = ()
) -> set[str]:
    """The sources that a run should leave out, because the caller would refuse to send them.

    Args:
        workspace: Its settings mark sources as `local_only`.
        models: The run's models. If none is hosted, no source is barred.
        others: Sources in use that the workspace does not hold, such as those of an item file.

    Raises:
        FirsthandError: The settings mark, blur, mask or crop a source that does not exist.
    """
    others = set(others)
    workspace.require_treated_sources(others)
    marked = _local_only(workspace)
    if not (marked and any(model.hosted for model in models)):
        return set()
    # A misspelt name would protect nothing, and by the time it showed it would be too late.
    known = workspace.items.sources().union(others)
    if unknown := marked - known:
        raise FirsthandError(
            f"firsthand.toml marks {min(unknown)!r} as local_only, but no source has that name. "
            f"Correct or remove it. The sources are: {', '.join(sorted(known))}."
        )
    return marked


def _local_only(workspace: Workspace) -> set[str]:
    return {name for name, source in workspace.settings.sources.items() if source.local_only}


def _sources(workspace: Workspace, material: Material) -> set[str]:
    """Its own sources, and those under which the workspace holds the recordings that it shows."""
    if isinstance(material, str):
        return {material}
    if isinstance(material, Recording):
        own, shown = {material.source}, {material.id}
    else:
        own = sources_of(material)
        shown = {recording for clip in material.clips for recording in clip.recordings}
    return own | {stored.source for stored in map(workspace.footage.get, shown) if stored}
