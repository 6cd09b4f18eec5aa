"""Scores for choice items. A letter is read from the reply, so no judge is needed."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import replace

from firsthand.evaluate.benchmark import twins_of
from firsthand.evaluate.marks import Mark, Marks, ReplyOutcome, mark_of, mean, outcome_of
from firsthand.evaluate.number_format import percent
from firsthand.evaluate.prompter import ItemPrompter, picked_option
from firsthand.evaluate.run_options import RunOptions
from firsthand.evaluate.runs import Run
from firsthand.evaluate.scorer import JudgedReplies, RunSummary, Scorer
from firsthand.schemas import Estimate, Item, Record
from firsthand.sources.predictions import Prediction


class ChoiceMetrics(Record):
    """`lure_followed` is over the `lures` items that have one. `twins` is the share of the
    `twin_pairs` with both items right, and `circular` that of items right in every rotation."""

    chance: float
    circular: Estimate
    lures: int
    lure_followed: Estimate
    twin_pairs: int
    twins: Estimate


class ChoiceScorer(Scorer):
    """With `--circular`, every rotation of the options is asked. All the scores but `circular`
    are those of rotation 0."""

    slot_name = "rotation"
    first_slot_number = 0
    run_options = ("circular",)
    metrics_type = ChoiceMetrics
    multiple_choice = True

    async def ask(
        self, prompter: ItemPrompter, item: Item, view: str, options: RunOptions
    ) -> AsyncIterator[Prediction]:
        # An item's rotations go one after another, so that its frames are decoded once.
        for rotation in range(len(item.options) if options.circular else 1):
            reply = await prompter.reply(item, prompter.request(item, view, rotation))
            yield replace(reply, rotation=rotation)

    def slots(self, item: Item, answers: JudgedReplies) -> int:
        return len(item.options) if answers.options.circular else 1

    def slot(self, item: Item, reply: Prediction) -> int | str:
        count = len(item.options)
        return reply.rotation if reply.rotation < count else f"rotations run from 0 to {count - 1}"

    def marks(self, answers: JudgedReplies) -> Iterator[tuple[Mark, list[ReplyOutcome]]]:
        twins = twins_of(answers.items)
        for item in answers.items:
            replies = [answers.replies.get((item.id, n)) for n in range(self.slots(item, answers))]
            picks = [picked_option(item, reply) if reply else None for reply in replies]
            outcomes, picked = list(map(outcome_of, replies, picks)), picks[0]
            mark = mark_of(
                item,
                twin=twins.get(item.id),
                outcome=outcomes[0],
                picked=item.letter(picked) if picked else None,
                right=picked == item.answer,
                circular=set(picks) == {item.answer} if answers.options.circular else None,
                lured=picked == item.lure if item.lure else None,
            )
            yield mark, outcomes

    def metrics(self, answers: JudgedReplies, marks: Marks) -> ChoiceMetrics:
        right = {mark.id for mark in marks if mark.right}
        circular = [(m.circular, m.video) for m in marks if m.circular is not None]
        lured = [(m.lured, m.video) for m in marks if m.lured is not None]
        pairs = [(m.right and m.twin in right, m.video) for m in marks if m.twin and m.id < m.twin]
        return ChoiceMetrics(
            chance=sum(1 / len(item.options) for item in answers.items) / len(marks),
            circular=mean(circular, "options were not rotated"),
            lures=len(lured),
            lure_followed=mean(lured, "no item has a lure"),
            twin_pairs=len(pairs),
            twins=mean(pairs, "there are no twins"),
        )

    def summary(self, run: Run) -> RunSummary:
        own = run.metrics
        assert isinstance(own, ChoiceMetrics)
        lines = [
            f"{label}, %: {percent(share)} of {count:,} {noun}{'' if count == 1 else 's'}{which}"
            for label, share, count, noun, which in (
                ("Right in every rotation", own.circular, run.items, "item", ""),
                ("Followed the lure", own.lure_followed, own.lures, "item", " with one"),
                ("Both twins right", own.twins, own.twin_pairs, "pair", ""),
            )
            if share.value is not None
        ]
        return super().summary(run)._replace(note=f"Chance is {own.chance:.1%}.", lines=lines)


SCORER = ChoiceScorer()
