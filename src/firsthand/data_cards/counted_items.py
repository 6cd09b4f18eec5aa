"""Which items stand for the benchmark in its statistics, without answers that are withheld."""

from collections.abc import Sequence
from typing import NamedTuple

from firsthand.data_cards.kind_card import WITHHELD, without_answer
from firsthand.schemas import FirsthandError, Item
from firsthand.schemas.compact import compact
from firsthand.schemas.kind_rules import rules_of
from firsthand.sources.release_tables import (
    free_spare_memory,
    from_row,
    missing_kinds,
    read_manifest,
    release_rows,
)
from firsthand.verify import Judged, settled
from firsthand.workspace import Workspace


class CountedItems(NamedTuple):
    """`which` names them in a sentence. `placed` gives each item's split, if they are those of the
    release `version`."""

    which: str
    items: list[Item]
    placed: dict[str, str]
    version: str | None


def workspace_items(workspace: Workspace, judged: Sequence[Judged]) -> CountedItems:
    """The verified items, or else the drafts."""
    items = [settled(item, verdict) for item, _, verdict in judged if verdict.answer is not None]
    which = "the accepted and corrected items"
    if not items:
        items = [item for item, _, verdict in judged if verdict.name != "rejected"]
        which = "the drafts that are not rejected or withdrawn, of which none is verified"
    if workspace.settings.release.withhold:  # any item may yet go to such a split
        items = [_blanked(item) for item in items]
    return CountedItems(which, items, {}, None)


def released_items(workspace: Workspace, version: str) -> CountedItems:
    """From the public folder, so the options are in the order that readers get."""
    folder = workspace.releases / version
    manifest = read_manifest(folder)
    if missing := missing_kinds(manifest):
        raise FirsthandError(" ".join(missing.values()))
    items, placed, unverified = [], {}, 0
    for split, _, row in release_rows(folder):
        withheld = manifest.splits[split].withheld
        item = from_row(row, withheld=withheld)
        items.append(compact(_blanked(item) if withheld else item))
        placed[item.id] = split
        unverified += row["verdict"] == "unverified"
    free_spare_memory()
    which = f"the items of release {version}"
    if unverified:
        which += f", {unverified:,} of them unverified"
    return CountedItems(which, items, placed, version)


def _blanked(item: Item) -> Item:
    if rules_of(item.kind).scenario_gives_answer:
        item = item.model_copy(update={"scenario": WITHHELD, "task": None})
    return without_answer(item)
