"""Whether a released item's answer and verdict follow from the released votes."""

from collections.abc import Sequence

from firsthand.schemas import Item, Ruling, Vote
from firsthand.schemas.manifest import Manifest
from firsthand.sources.cells import Fields
from firsthand.sources.kind_columns import answer_in, columns_of
from firsthand.verify import decide
from firsthand.verify.verdicts import (
    adjudicated,
    draft_stance,
    settled,
    stance,
    verdict_for,
    verdict_rules,
)


class ReleasedVote(Vote):
    reference: str | None = None


def follows(
    row: Fields,
    item: Item,
    votes: Sequence[ReleasedVote],
    rulings: list[Ruling],
    manifest: Manifest,
) -> bool:
    """Whether counting the released votes and rulings again gives the row's verdict and answer."""
    if any(len(vote.turns) not in (0, len(item.turns)) for vote in votes):
        return False
    columns, draft = columns_of(item.kind), _draft(row, item, votes)
    reference = columns.reference_hash(draft)
    if any(vote.reference != reference for vote in votes):
        return False
    early = manifest.third_vote == "on-disagreement"
    verdict = decide(draft, votes, early=early, tolerance=manifest.time_tolerance)
    if row["verdict"] == "unverified" or verdict.name == "pending":
        return row["verdict"] == "unverified" and verdict.name == "pending"
    if rulings:
        verdict = adjudicated(draft, rulings[0], votes)
    elif row["decided_by"] == "model" and verdict_rules(item.kind).answer_only:
        won = draft_stance(item)
        if won in map(stance, votes):
            verdict = verdict_for(draft, won, "model")  # the model too may improve
    said = (verdict.name, verdict.answer, verdict.by)
    return said == (row["verdict"], item.answer, row["decided_by"]) and (
        columns.references(settled(draft, verdict)) == columns.references(item)
    )


def _draft(row: Fields, item: Item, votes: Sequence[Vote]) -> Item:
    """The item as it was voted on, without what the votes added to it."""
    changes = columns_of(item.kind).before_votes(item, row, votes)
    if "draft_answer" in row:
        changes["answer"] = answer_in(row, "draft_answer")
    # The word rules of scenarios may improve, and must not fail an older release.
    return item.model_copy(update=changes | {"scenario": None})
