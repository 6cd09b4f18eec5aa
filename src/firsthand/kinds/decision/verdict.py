"""Annotators say whether to speak up, and mark when. The verified time is their median mark."""

from collections.abc import Sequence
from statistics import median

from firsthand.schemas import QUIET, SPEAK, Item, Ruling, Verdict, Vote
from firsthand.verify.verdicts import VerdictRules, stance


def _in_words(answer: str, time: float | None) -> str:
    at = "" if time is None else f" at {time:.2f} s"
    return f"speak up{at}" if answer == SPEAK else "stay quiet"


class DecisionVerdict(VerdictRules):
    answer_only = False

    def answers(self, item: Item) -> Sequence[str]:
        return SPEAK, QUIET

    def labels(self, item: Item, vote: Vote) -> dict[str, int]:
        return {item.id: int(vote.answer == SPEAK)}

    def needs_all_votes(self, votes: Sequence[Vote]) -> bool:
        """A third mark moves the median, even where two people agree to speak up."""
        return super().needs_all_votes(votes) or SPEAK in map(stance, votes)

    def decide(
        self, item: Item, votes: Sequence[Vote], winner: str | None, tolerance: float
    ) -> Verdict:
        """Votes never reverse the decision, as the oracle's reasons would not fit the other one."""
        if winner != item.answer:
            return Verdict(name="disputed")
        if winner == QUIET:
            return Verdict(name="accepted", answer=QUIET)
        marks = [v.time for v in votes if stance(v) == SPEAK and v.time is not None]
        if 2 * len(marks) <= len(votes) or round(max(marks) - min(marks), 6) > tolerance:
            return Verdict(name="disputed")
        return Verdict(name="accepted", answer=SPEAK, time=round(median(marks), 3))

    def adjudicate(
        self, item: Item, ruling: Ruling, votes: Sequence[Vote], verdict: Verdict
    ) -> Verdict:
        if verdict.answer == QUIET:
            return verdict
        if ruling.time is None:
            return Verdict(name="rejected", by=verdict.by)
        return verdict.model_copy(update={"time": ruling.time})

    def settle(self, item: Item, verdict: Verdict) -> Item:
        if not item.oracle or verdict.time is None:
            return item
        oracle = item.oracle.model_copy(update={"time": verdict.time})
        return item.model_copy(update={"oracle": oracle})

    def vote_in_words(self, item: Item, vote: Vote) -> str:
        return _in_words(vote.answer, vote.time)

    def pick_in_words(self, item: Item, answer: str, time: float | None) -> str:
        return f"keep: {_in_words(answer, time)}"

    def finding_in_words(self, item: Item, verdict: Verdict) -> str:
        return f": {_in_words(verdict.answer, verdict.time)}" if verdict.answer else ""


VERDICT = DecisionVerdict()
