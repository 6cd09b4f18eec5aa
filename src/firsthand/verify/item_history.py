"""`show ID`: one item's revisions, tasks, votes and verdict."""

from dataclasses import dataclass, field

from firsthand.schemas import Assignment, Item, Ruling, Verdict, Vote
from firsthand.verify.item_verdicts import judge
from firsthand.verify.outdated_items import OutOfDate, out_of_date
from firsthand.workspace import Drop, Event, Workspace


@dataclass(frozen=True)
class Story:
    """`votes` are those that count; `history` has every stored vote, on every revision.

    `drops` are the drafts that were refused on the way to it. `withdrawn` is the reason, if it is.
    The verdict is pending for as long as the plug-in of the item's kind is missing.
    """

    item: Item
    verdict: Verdict
    withdrawn: str | None
    drops: list[Drop]
    revisions: list[Item]
    assignments: list[Assignment]
    votes: list[Vote]
    history: list[Vote]
    rulings: list[Ruling]
    events: list[Event]
    siblings: list[str] = field(default_factory=list)
    out_of_date: OutOfDate | None = None
    review_state: str = "unreviewed"


def show(workspace: Workspace, item_id: str) -> Story:
    """Everything that is stored about one item: its revisions, tasks, votes and events.

    Args:
        workspace: The workspace that holds the item.
        item_id: The item's id.
    """
    item = workspace.items.find(item_id)
    verdicts = (entry.verdict for entry in judge(workspace, only=[item.id]))
    subjects = item.id, item.id.rpartition(".")[0]
    return Story(
        item=item,
        verdict=next(verdicts, Verdict(name="pending")),
        withdrawn=workspace.items.withdrawn(among=[item.id]).get(item.id),
        drops=[
            drop
            for drop in workspace.items.drops()
            if drop.subject in subjects and drop.step in item.origin.prompts
        ],
        revisions=workspace.items.revisions(item.id),
        assignments=workspace.ballots.assignments(item.id),
        votes=workspace.ballots.votes(item.id)[item.id, item.revision],
        history=workspace.ballots.history(item.id),
        rulings=workspace.ballots.ruling_history(item.id),
        events=workspace.db.events(item=item.id),
        siblings=[sibling.id for sibling in workspace.items.siblings(item)],
        out_of_date=next(iter(out_of_date(workspace, [item.id])), None),
        review_state=workspace.edits.review_states([item.id])[item.id],
    )
