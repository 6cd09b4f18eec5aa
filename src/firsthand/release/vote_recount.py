"""Whether a released item's answer and verdict follow from the released votes."""

from collections.abc import Sequence

from firsthand.release.ballots import reference
from firsthand.schemas import Item, Ruling, Vote
from firsthand.schemas.manifest import Manifest
from firsthand.sources.releases import Row, option_id
from firsthand.verify import decide
from firsthand.verify.verdicts import adjudicated, draft_stance, settled, stance, verdict_for


class ReleasedVote(Vote):
    reference: str | None = None


def follows(
    row: Row, item: Item, votes: Sequence[ReleasedVote], rulings: list[Ruling], manifest: Manifest
) -> bool:
    if any(len(vote.turns) not in (0, len(item.turns)) for vote in votes):
        return False
    draft = _draft(row, item, votes)
    if any(vote.reference != reference(draft) for vote in votes):
        return False
    early = manifest.third_vote == "on-disagreement"
    verdict = decide(draft, votes, early=early, tolerance=manifest.time_tolerance)
    if row["verdict"] == "unverified" or verdict.name == "pending":
        return row["verdict"] == "unverified" and verdict.name == "pending"
    if rulings:
        verdict = adjudicated(draft, rulings[0], votes)
    elif row["decided_by"] == "model" and item.kind in ("choice", "open"):
        won = draft_stance(item)
        if won in map(stance, votes):
            verdict = verdict_for(draft, won, "model")  # the model too may improve
    said = (verdict.name, verdict.answer, verdict.by)
    return said == (row["verdict"], item.answer, row["decided_by"]) and (
        _found(settled(draft, verdict)) == _found(item)
    )


def _draft(row: Row, item: Item, votes: Sequence[Vote]) -> Item:
    """The item as it was voted on, less what the votes are to give: the time, further replies."""
    turns = []
    for number, turn in enumerate(item.turns):
        own = len(turn.answers) - len(row["turns"][number]["approved"] or ())
        liked = {reply for vote in votes if vote.turns for reply in vote.turns[number].approved}
        changes = {"answers": turn.answers[:own], "proposed": tuple(sorted(liked))}
        turns.append(turn.model_copy(update=changes))
    return item.model_copy(
        update={
            "answer": option_id(row, "draft_answer") if item.kind == "choice" else item.answer,
            "oracle": item.oracle and item.oracle.model_copy(update={"time": None}),
            "turns": tuple(turns),
            # The word rules may improve, and must not fail an older release.
            "scenario": None,
        }
    )


def _found(item: Item) -> object:
    return item.oracle, [set(turn.answers) for turn in item.turns]
