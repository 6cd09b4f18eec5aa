"""From the votes on one revision of an item to its verdict, by the rules of the item's kind."""

from collections.abc import Mapping, Sequence
from typing import get_args

from firsthand.plugins import kind_part
from firsthand.schemas import (
    BUILDER,
    RIGHT,
    VOTES_PER_ITEM,
    WRONG,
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


class VerdictRules:
    """How people's votes settle one kind of item. A kind's `verdict.py` has one, named `VERDICT`.

    The defaults suit a kind whose annotators give one string without seeing the draft answer. The
    answer that a majority gives wins: the item is accepted if that is the draft's, and corrected
    if it is another answer that the kind's rules allow. With no majority it is disputed.

    `firsthand status` imports this part, so it should import nothing slow, such as NumPy.

    Attributes:
        blind: A vote's `answer` is the annotator's own, written as `Item.answer` is. If False,
            annotators see the draft answer, and a vote's `answer` is `RIGHT` or `WRONG`.
        answer_only: The verdict depends on nothing but each vote's `answer` and `fits`, so the
            annotator-quality model may decide it. Set it to False if you override `decide` or
            `needs_all_votes`.
        by_parts: An item is settled part by part. The model weighs whole votes, so it then does
            not name such items as likely to be wrong.
        has_baseline: `annotate baseline` asks people to answer verified items as a model would.
            The kind's forms then need a `baseline` form.
        agreement_note: A sentence that `verify` prints under its table of agreement.
    """

    blind: bool = True
    answer_only: bool = True
    by_parts: bool = False
    has_baseline: bool = False
    agreement_note: str = ""

    def answers(self, item: Item) -> Sequence[str]:
        """The answers that a vote can give, or a few likely ones if there are very many.

        Simulated annotators draw their mistakes from these.
        """
        if not self.blind:
            return RIGHT, WRONG
        return [option.id for option in item.options] or [item.answer]

    def count_answers(self, item: Item) -> int:
        """How many different answers a vote can give. Agreement by chance depends on it."""
        return max(2, len(self.answers(item)))

    def parse_answer(self, item: Item, text: str) -> str:
        """A vote's `answer`, from what was typed after `annotate vouch --answer`.

        Raises:
            ValueError: It is no answer to this item. The message says what is.
        """
        offered = self.answers(item)
        for answer in offered:
            if text.strip().lower() == self.answer_in_words(item, answer).lower():
                return answer
        choices = " or ".join(self.answer_in_words(item, answer) for answer in offered)
        raise ValueError(f"--answer must be {choices} for {item.kind} items")

    def labels(self, item: Item, vote: Vote) -> Mapping[str, int | str]:
        """The vote as the labels on which agreement is measured, each under its unit's name.

        The unit is the item, named by its id, or else each of its parts. Two people agree on a
        unit if their labels are equal.
        """
        return {item.id: vote.answer if self.blind else int(vote.answer == RIGHT)}

    def needs_all_votes(self, votes: Sequence[Vote]) -> bool:
        """Whether a third vote could change what these decide. If not, two may be enough."""
        return len(set(map(stance, votes))) > 1

    def decide(
        self, item: Item, votes: Sequence[Vote], winner: str | None, tolerance: float
    ) -> Verdict:
        """The verdict on an item that has all its votes.

        Args:
            item: The revision that was voted on.
            votes: The votes that count. A majority has not said that the item does not fit.
            winner: The answer that more than half of them give, if any.
            tolerance: How many seconds apart two marks of one moment may lie.
        """
        return verdict_for(item, winner)

    def adjudicate(
        self, item: Item, ruling: Ruling, votes: Sequence[Vote], verdict: Verdict
    ) -> Verdict:
        """The final verdict after an adjudicator has picked an answer that the item can have.

        `verdict` accepts or corrects the item with that answer. Add to it what else `decide`
        would have found, or return one that rejects the item.
        """
        return verdict

    def settle(self, item: Item, verdict: Verdict) -> Item:
        """The item as it is released, with what the verdict found. That may still be pending."""
        if verdict.answer in (None, item.answer):
            return item
        # The line of narration was the one that made the draft's answer true.
        return item.model_copy(update={"answer": verdict.answer, "answer_span": None})

    def answer_in_words(self, item: Item, answer: str) -> str:
        """An answer as people read it, in `show`, in `verify` and on the adjudicator's form."""
        return next((option.text for option in item.options if option.id == answer), answer)

    def vote_in_words(self, item: Item, vote: Vote) -> str:
        """What a vote says of the answer. Whether the item fits is added to it."""
        said = self.answer_in_words(item, vote.answer)
        return f"{said} ({vote.typed})" if vote.typed else said

    def pick_in_words(self, item: Item, answer: str, time: float | None) -> str:
        """What an adjudicator did in picking `answer`, with the `time` that they marked."""
        return f"pick {self.answer_in_words(item, answer)}" if self.blind else "keep"

    def finding_in_words(self, item: Item, verdict: Verdict) -> str:
        """The end of the sentence "accepted by the majority", with its leading comma or colon."""
        if not (self.blind and verdict.answer):
            return ""
        return f", with the answer {self.answer_in_words(item, verdict.answer)}"


def verdict_rules(kind: str) -> VerdictRules:
    """A kind's `VERDICT`. Raises `PluginError` if the kind is not installed."""
    rules: VerdictRules = kind_part(kind, "verdict")
    return rules


def stance(vote: Vote) -> str:
    """The vote's answer, or `UNFIT` if it says that the item does not fit."""
    return vote.answer if vote.fits else UNFIT


def draft_stance(item: Item) -> str:
    """The stance of someone who agrees with the draft."""
    return item.answer if verdict_rules(item.kind).blind else RIGHT


def votes_needed(item: Item, votes: Sequence[Vote], *, early: bool) -> int:
    """How many votes the item needs in all. With `early`, two that agree are enough."""
    if early and not verdict_rules(item.kind).needs_all_votes(votes):
        return VOTES_PER_ITEM - 1
    return VOTES_PER_ITEM


def verdict_for(item: Item, winner: str | None, by: Decider = "majority") -> Verdict:
    """The verdict once the stance `winner` has won, or none has."""
    if winner == UNFIT:
        return Verdict(name="rejected", by=by)
    if winner == draft_stance(item):
        return Verdict(name="accepted", answer=item.answer, by=by)
    if winner and verdict_rules(item.kind).blind and may_be_corrected(item, winner):
        return Verdict(name="corrected", answer=winner, by=by)
    return Verdict(name="disputed", by=by)


def decide(
    item: Item, votes: Sequence[Vote], *, early: bool = False, tolerance: float = TIME_TOLERANCE
) -> Verdict:
    """The verdict of the majority. A tie is never broken: the item is disputed.

    Args:
        item: The revision that was voted on.
        votes: The votes on it that count.
        early: Whether two votes are enough where a third could change nothing.
        tolerance: How many seconds apart the marks of one moment may lie.
    """
    if len(votes) < votes_needed(item, votes, early=early):
        return Verdict(name="pending")
    stances = list(map(stance, votes))
    winner = next((said for said in stances if 2 * stances.count(said) > len(stances)), None)
    if winner == UNFIT:
        return Verdict(name="rejected")
    return verdict_rules(item.kind).decide(item, votes, winner, tolerance)


def adjudicated(item: Item, ruling: Ruling, votes: Sequence[Vote] = ()) -> Verdict:
    """The verdict after a ruling. Picking an answer that the item cannot have rejects it."""
    by: Decider = "builder" if ruling.annotator == BUILDER else "adjudicator"
    verdict = verdict_for(item, ruling.answer, by)
    if not verdict.answer:
        return Verdict(name="rejected", by=by)
    return verdict_rules(item.kind).adjudicate(item, ruling, votes, verdict)


def settled(item: Item, verdict: Verdict) -> Item:
    """The item as it is released: with the verified answer, time and further references.

    Args:
        item: The revision that was voted on.
        verdict: Its verdict. One that is pending or disputed leaves the draft's answer.
    """
    return verdict_rules(item.kind).settle(item, verdict)
