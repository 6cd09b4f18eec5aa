"""Choice items: a letter is read from the reply, and no judge is needed."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import replace

from firsthand.evaluate.benchmark import twins_of
from firsthand.evaluate.conditions import RunOptions
from firsthand.evaluate.kinds.base import JudgedReplies, Marks, Scorer, mark_of, mean, outcome_of
from firsthand.evaluate.marks import ChoiceMetrics, Mark, Outcome
from firsthand.evaluate.prompter import ItemPrompter, read_reply, rotated
from firsthand.schemas import Item
from firsthand.sources.predictions import Prediction


class Choice(Scorer):
    """When `circular`, a reply is due for every rotation. All else is scored on rotation 0."""

    slot_name = "rotation"
    judged = False

    async def ask(
        self, poser: ItemPrompter, item: Item, view: str, manner: RunOptions
    ) -> AsyncIterator[Prediction]:
        # An item's rotations go one after another, so that its frames are decoded once.
        for rotation in range(len(item.options) if manner.circular else 1):
            reply = await poser.reply(item, poser.request(item, view, rotation))
            yield replace(reply, rotation=rotation)

    def slots(self, item: Item, sheet: JudgedReplies) -> int:
        return len(item.options) if sheet.manner.circular else 1

    def slot(self, item: Item, reply: Prediction) -> int | str:
        count = len(item.options)
        return reply.rotation if reply.rotation < count else f"rotations run from 0 to {count - 1}"

    def marks(self, sheet: JudgedReplies) -> Iterator[tuple[Mark, list[Outcome]]]:
        twins = twins_of(sheet.items)
        for item in sheet.items:
            replies = [sheet.replies.get((item.id, n)) for n in range(self.slots(item, sheet))]
            picks = [_picked(item, reply) for reply in replies]
            outcomes, picked = list(map(outcome_of, replies, picks)), picks[0]
            mark = mark_of(
                item,
                twin=twins.get(item.id),
                outcome=outcomes[0],
                picked=item.letter(picked) if picked else None,
                right=picked == item.answer,
                circular=set(picks) == {item.answer} if sheet.manner.circular else None,
                lured=picked == item.lure if item.lure else None,
            )
            yield mark, outcomes

    def metrics(self, sheet: JudgedReplies, marks: Marks) -> ChoiceMetrics:
        right = {mark.id for mark in marks if mark.right}
        circular = [(m.circular, m.video) for m in marks if m.circular is not None]
        lured = [(m.lured, m.video) for m in marks if m.lured is not None]
        pairs = [(m.right and m.twin in right, m.video) for m in marks if m.twin and m.id < m.twin]
        return ChoiceMetrics(
            chance=sum(1 / len(item.options) for item in sheet.items) / len(marks),
            circular=mean(circular, "options were not rotated"),
            lures=len(lured),
            lure_followed=mean(lured, "no item has a lure"),
            twin_pairs=len(pairs),
            twins=mean(pairs, "there are no twins"),
        )


def _picked(item: Item, reply: Prediction | None) -> str | None:
    if not reply or reply.error:
        return None
    options = rotated(item, reply.rotation)
    index = read_reply(reply.reply, reply.finish, [option.text for option in options])
    return None if index is None else options[index].id
