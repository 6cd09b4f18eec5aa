"""`export`: a workspace's items as a plain item file, for `add`, `audit` and other tools."""

from dataclasses import dataclass
from pathlib import Path

from firsthand.schemas import FirsthandError, sets_of
from firsthand.sources import write_items
from firsthand.verify import current_items, judge, settled
from firsthand.workspace import Workspace

_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv")


@dataclass(frozen=True)
class Exported:
    path: Path
    items: int
    sets: int
    warnings: list[str]


def export(workspace: Workspace, path: Path | str, *, verified: bool = False) -> Exported:
    """Write every item that is not rejected or withdrawn, source questions included.

    Items have their verified answers, where votes gave one.

    Args:
        workspace: The workspace to read.
        path: The file, which is replaced if it exists. Its suffix chooses JSONL, JSON or CSV.
        verified: Write only the accepted and corrected items.
    """
    path = Path(path)
    if path.suffix.lower() not in _SUFFIXES or path.is_dir():
        raise FirsthandError(f"{path}: name a file that ends in .jsonl, .json or .csv.")
    if path.resolve().is_relative_to(workspace.releases.resolve()):
        raise FirsthandError(f"{path}: releases are never changed. Write it somewhere else.")
    workspace.items.require_kinds("Not exported", "columns")
    judged = judge(workspace)
    if verified:
        items = [settled(item, verdict) for item, _, verdict in judged if verdict.answer]
    else:
        items = current_items(workspace, judged)
    if not items:
        which = "accepted or corrected items" if verified else "items"
        raise FirsthandError(f"There are no {which} to export. `firsthand status` says what to do.")
    write_items(path, items)
    private = sorted({i.source for i in items if workspace.settings.source(i.source).local_only})
    warnings = [
        f"It holds items of {name}, which is local_only. The file is not marked so."
        for name in private
    ]
    return Exported(path.resolve(), len(items), len(sets_of(items)), warnings)
