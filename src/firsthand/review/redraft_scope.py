"""Which items a redraft with a note reaches, and how many redrafts a selection needs."""

from collections.abc import Iterable

from firsthand.schemas import Item
from firsthand.sources.item_edits import followers
from firsthand.verify.outdated_items import sharing_words
from firsthand.workspace import Workspace


def redrafted_together(workspace: Workspace, item: Item) -> list[Item]:
    """The item, and then its siblings, or its twin if that still asks the same."""
    twin = workspace.items.get(item.twin) if item.twin and not item.set else None
    if twin and (twin.question, set(twin.options)) == (item.question, set(item.options)):
        return [item, twin]
    return [item, *followers(workspace, item)]


def one_for_each_draft(workspace: Workspace, item_ids: Iterable[str]) -> list[str]:
    """The ids without those whose words are all an earlier one's, which would be paid for twice."""
    firsts, reached = [], set[str]()
    for item in map(workspace.items.find, item_ids):
        if item.id not in reached:
            firsts.append(item.id)
            reached.update([item.id], sharing_words(workspace, [item.id]))
    return firsts


def calls_in_words(workspace: Workspace, redrafts: int) -> str:
    most = redrafts * workspace.settings.construction.tries
    calls = f"{redrafts:,}" if most == redrafts else f"{redrafts:,} to {most:,}"
    return (
        f"It pays for {redrafts:,} redrafts: {calls} calls to the writer, and more for the checks "
        "of each draft."
    )
