"""From the votes on one revision to its verdict."""

from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import get_args

from firsthand.schemas import (
    BUILDER,
    RIGHT,
    SPEAK,
    VOTES_PER_ITEM,
    Item,
    Ruling,
    Verdict,
    Vote,
    may_be_corrected,
)
from firsthand.schemas.vote import Decider, VerdictName
from firsthand.workspace.settings import TIME_TOLERANCE

UNFIT = "unfit"
VERDICTS: tuple[VerdictName, ...] = get_args(VerdictName)


def stance(vote: Vote) -> str:
    """That the item does not fit, or else the answer."""
    return vote.answer if vote.fits else UNFIT


def draft_stance(item: Item) -> str:
    """The stance of someone who agrees with the draft."""
    return item.answer if item.kind in ("choice", "decision") else RIGHT


def votes_needed(votes: Sequence[Vote], *, early: bool) -> int:
    """With `early`, two votes are enough unless a third could change something: when they differ,
    or when they mark a time, of which the median is kept."""
    said = {
        (stance(vote), *((turn.right, frozenset(turn.approved)) for turn in vote.turns))
        for vote in votes
    }
    timed = any(stance(vote) == SPEAK for vote in votes)
    return VOTES_PER_ITEM - (early and len(said) < 2 and not timed)


def verdict_for(item: Item, winner: str | None, by: Decider = "majority") -> Verdict:
    """The verdict once a stance has won, or none has. Only an option can replace an answer."""
    if winner == UNFIT:
        return Verdict(name="rejected", by=by)
    if winner == draft_stance(item):
        return Verdict(name="accepted", answer=item.answer, by=by)
    if winner and item.kind == "choice" and may_be_corrected(item, winner):
        return Verdict(name="corrected", answer=winner, by=by)
    return Verdict(name="disputed", by=by)


def decide(
    item: Item, votes: Sequence[Vote], *, early: bool = False, tolerance: float = TIME_TOLERANCE
) -> Verdict:
    """The verdict of the majority. A tie is never broken: it is disputed. So is a decision to
    speak whose marks lie more than `tolerance` seconds apart."""
    if len(votes) < votes_needed(votes, early=early):
        return Verdict(name="pending")
    ((leader, count),) = Counter(map(stance, votes)).most_common(1)
    winner = leader if 2 * count > len(votes) else None
    if item.kind == "episode" and winner != UNFIT:
        return _turn_by_turn(item, votes)
    if item.kind == "decision" and winner == item.answer == SPEAK:
        marks = [v.time for v in votes if stance(v) == SPEAK and v.time is not None]
        if 2 * len(marks) <= len(votes) or round(max(marks) - min(marks), 6) > tolerance:
            return Verdict(name="disputed")
        return Verdict(name="accepted", answer=SPEAK, time=round(median(marks), 3))
    return verdict_for(item, winner)


def _turn_by_turn(item: Item, votes: Sequence[Vote]) -> Verdict:
    """Each turn needs a majority, which need not be the same people for all."""
    for number in range(len(item.turns)):
        if 2 * sum(v.fits and v.turns[number].right for v in votes if v.turns) <= len(votes):
            return Verdict(name="disputed")
    return Verdict(name="accepted", answer=item.answer, approved=_approved(item, votes))


def _approved(item: Item, votes: Sequence[Vote]) -> tuple[tuple[str, ...], ...]:
    return tuple(
        tuple(
            reply
            for reply in turn.proposed
            if 2 * sum(reply in v.turns[number].approved for v in votes if v.turns) > len(votes)
        )
        for number, turn in enumerate(item.turns)
    )


def adjudicated(item: Item, ruling: Ruling, votes: Sequence[Vote] = ()) -> Verdict:
    """A ruling ends a dispute. Picking an answer that the item cannot have rejects it."""
    by: Decider = "builder" if ruling.annotator == BUILDER else "adjudicator"
    verdict = verdict_for(item, ruling.answer, by)
    timed = item.kind == "decision" and verdict.answer == SPEAK
    if not verdict.answer or (timed and ruling.time is None):
        return Verdict(name="rejected", by=by)
    found = {"time": ruling.time if timed else None, "approved": _approved(item, votes)}
    return verdict.model_copy(update=found)


def settled(item: Item, verdict: Verdict) -> Item:
    """The item as it is released: with the verified answer, time and further references."""
    if not item.turns and not item.oracle and verdict.answer in (None, item.answer):
        return item
    approved = verdict.approved or ((),) * len(item.turns)
    turns = tuple(
        turn.model_copy(update={"answers": turn.answers + more, "proposed": ()})
        for turn, more in zip(item.turns, approved, strict=True)
    )
    oracle = item.oracle
    if oracle and verdict.time is not None:
        oracle = oracle.model_copy(update={"time": verdict.time})
    changes = {"answer": verdict.answer or item.answer, "turns": turns, "oracle": oracle}
    if verdict.name == "corrected":  # the line of narration was that of the draft's answer
        changes["answer_span"] = None
    return item.model_copy(update=changes)
