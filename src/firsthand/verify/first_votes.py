"""The votes on items as they first went out, before any was rewritten, edited or withdrawn."""

from collections import defaultdict
from collections.abc import Sequence

from firsthand.schemas import Vote
from firsthand.verify.item_verdicts import Judged, kinds_left_out
from firsthand.verify.verdicts import decide
from firsthand.workspace import Workspace


def first_round(workspace: Workspace, judged: Sequence[Judged]) -> list[Judged]:
    """Each item at the first revision that two people voted on, with those votes.

    Items are rewritten or withdrawn mostly because people disagreed on them. Agreement on what
    is left therefore flatters the annotators, and these are the votes to measure it on.

    Args:
        workspace: The workspace whose votes are read.
        judged: What `judge` gave. Withdrawn items that have votes are added to them.
    """
    items, ballots, missing = workspace.items, workspace.ballots, kinds_left_out(workspace)
    changed = {*items.revised(), *items.withdrawn()}
    voted: defaultdict[str, list[tuple[int, list[Vote]]]] = defaultdict(list)
    for (id_, number), votes in sorted(ballots.counted(ballots.history_of(changed)).items()):
        voted[id_].append((number, votes))
    entries = {entry.item.id: entry for entry in judged}
    for present in (item for item in items.some(voted) if item.kind not in missing):
        revisions = voted[present.id]
        number, votes = next((pair for pair in revisions if len(pair[1]) > 1), revisions[0])
        if present.id not in entries or number != present.revision:
            filed = {"source": present.source, "task": present.task}
            item = items.revision(present.id, number).model_copy(update=filed)
            entries[item.id] = Judged(item, votes, decide(item, votes))
    return list(entries.values())
