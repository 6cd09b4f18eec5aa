"""`annotate push --reviewed`: which items wait until the builder has kept them."""

from collections.abc import Mapping

from firsthand.annotate.crowd_records import CrowdStore
from firsthand.schemas import sets_of
from firsthand.verify import Judged
from firsthand.workspace import Workspace
from firsthand.workspace.edits import KEPT


def awaiting_review(
    workspace: Workspace, judged: Mapping[str, Judged]
) -> tuple[set[str], set[str]]:
    """The ids of the unreviewed items, and those of the kept items that wait for such a sibling.

    A set goes whole, since an edit of its last item would void the votes on the others. A revision
    that is in annotation already goes on, and so does an adjudicator's rewrite.
    """
    asked = {(a.item, a.revision) for a in workspace.ballots.assignments() if a.purpose == "vote"}
    asked |= {(id_, revision) for id_, (revision, _) in CrowdStore(workspace).pool().items()}
    unsent = [
        item
        for item, _, verdict in judged.values()
        if verdict.name == "pending"
        and (item.id, item.revision) not in asked
        and item.origin.edited_by != "adjudicator"
        and item.group not in workspace.settings.release.unverified
    ]
    states = workspace.edits.review_states()
    unreviewed = {item.id for item in unsent if states[item.id] != KEPT}
    sets = ({item.id for item in members} for members in sets_of(unsent).values())
    return unreviewed, {id_ for ids in sets if ids & unreviewed for id_ in ids - unreviewed}
