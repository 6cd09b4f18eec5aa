"""Reviewers judge an episode turn by turn, and approve further replies for each turn."""

from collections.abc import Sequence

from firsthand.schemas import Item, Ruling, Verdict, Vote
from firsthand.verify.verdicts import VerdictRules, stance


def _approved(item: Item, votes: Sequence[Vote]) -> tuple[tuple[str, ...], ...]:
    """For each turn, the proposed replies that a majority approves."""
    return tuple(
        tuple(
            reply
            for reply in turn.proposed
            if 2 * sum(reply in v.turns[number].approved for v in votes if v.turns) > len(votes)
        )
        for number, turn in enumerate(item.turns)
    )


class EpisodeVerdict(VerdictRules):
    blind = False
    answer_only = False
    by_parts = True
    agreement_note = (
        "Episodes count turn by turn, as if turns were independent: intervals may be narrow."
    )

    def labels(self, item: Item, vote: Vote) -> dict[str, int | str]:
        by_turn: dict[str, int | str] = {
            f"{item.id}\n{number}": int(turn.right) for number, turn in enumerate(vote.turns)
        }
        return by_turn or dict(super().labels(item, vote))

    def needs_all_votes(self, votes: Sequence[Vote]) -> bool:
        said = {
            (stance(vote), *((turn.right, frozenset(turn.approved)) for turn in vote.turns))
            for vote in votes
        }
        return len(said) > 1

    def decide(
        self, item: Item, votes: Sequence[Vote], winner: str | None, tolerance: float
    ) -> Verdict:
        """Each turn needs a majority, which need not be the same people for every turn."""
        for number in range(len(item.turns)):
            if 2 * sum(v.fits and v.turns[number].right for v in votes if v.turns) <= len(votes):
                return Verdict(name="disputed")
        return Verdict(name="accepted", answer=item.answer, approved=_approved(item, votes))

    def adjudicate(
        self, item: Item, ruling: Ruling, votes: Sequence[Vote], verdict: Verdict
    ) -> Verdict:
        return verdict.model_copy(update={"approved": _approved(item, votes)})

    def settle(self, item: Item, verdict: Verdict) -> Item:
        approved = verdict.approved or ((),) * len(item.turns)
        turns = tuple(
            turn.model_copy(update={"answers": turn.answers + more, "proposed": ()})
            for turn, more in zip(item.turns, approved, strict=True)
        )
        return item.model_copy(update={"turns": turns})

    def vote_in_words(self, item: Item, vote: Vote) -> str:
        wrong = [str(number) for number, turn in enumerate(vote.turns, 1) if not turn.right]
        return f"wrong in turn {', '.join(wrong)}" if wrong else "every turn right"

    def finding_in_words(self, item: Item, verdict: Verdict) -> str:
        proposed = sum(len(turn.proposed) for turn in item.turns)
        if not (verdict.answer and proposed):
            return ""
        return f", with {sum(map(len, verdict.approved))} of {proposed} proposed replies"


VERDICT = EpisodeVerdict()
