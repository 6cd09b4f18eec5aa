"""Open items: a judge says whether the reply is right, and scores it from 0 to 5."""

from collections.abc import AsyncIterator, Iterator, Sequence
from functools import partial
from itertools import count
from statistics import fmean

from pydantic import Field

from firsthand.evaluate.conditions import RunOptions
from firsthand.evaluate.judge import Case, Form, Judgement
from firsthand.evaluate.kinds.base import (
    JudgedReplies,
    Marks,
    Scorer,
    mean,
    said,
    scaled,
    turn_mark,
    whole,
)
from firsthand.evaluate.marks import TOP_SCORE, Mark, Outcome, Score
from firsthand.evaluate.prompter import ItemPrompter, dialogue_in, line
from firsthand.evaluate.views import view_named
from firsthand.evaluate.word_match import word_match
from firsthand.schemas import RIGHT, Estimate, Item
from firsthand.schemas.tasks import SOUND_TASKS
from firsthand.schemas.vote import WRONG
from firsthand.sources.predictions import Prediction


class OpenForm(Form):
    right: bool
    score: int = Field(ge=0, le=TOP_SCORE)

    def judgement(self) -> Judgement:
        return Judgement(RIGHT if self.right else WRONG, self.score)


class Open(Scorer):
    """Several people may have answered one item, which then earns their mean."""

    groupings = ("task", "scenario", "source")

    async def ask(
        self, poser: ItemPrompter, item: Item, view: str, manner: RunOptions
    ) -> AsyncIterator[Prediction]:
        talk, question = dialogue_in(item, view), line(item.question)
        prompt = poser.prompt("pose_open", view, dialogue=talk, question=question)
        yield await poser.reply(item, poser.asking(prompt, poser.shown(item, view)))

    def notes(self, poser: ItemPrompter, items: Sequence[Item], view: str) -> list[str]:
        shown, about_sound = view_named(view), sum(item.task in SOUND_TASKS for item in items)
        if poser.model.hears or shown.muted or not (shown.footage and about_sound):
            return []
        return [
            f"{poser.model.public_name} does not hear, so it answered from the pictures alone. "
            f"Questions about sound: {about_sound:,}. Read its scores as those of a muted run."
        ]

    def slots(self, item: Item, sheet: JudgedReplies) -> int:
        return next(n for n in count(1) if (item.id, n) not in sheet.replies)

    def case(self, item: Item, slot: int, reply: Prediction) -> Case | None:
        if not (text := said(reply)):
            return None
        references = [item.answer, *item.alternatives]
        fields = {"question": item.question, "references": references}
        by_words = partial(word_match, text, references, item.question)
        return Case((item.id, slot), "judge_open", OpenForm, text, fields, by_words)

    def marks(self, sheet: JudgedReplies) -> Iterator[tuple[Mark, list[Outcome]]]:
        for item in sheet.items:
            keys = [(item.id, slot) for slot in range(self.slots(item, sheet))]
            yield whole(item, [turn_mark(sheet.replies.get(k), sheet.judgement(k)) for k in keys])

    def credits(self, marks: Marks) -> list[tuple[float, str]]:
        return [(fmean(turn.right for turn in mark.turns), mark.video) for mark in marks]

    def score(self, marks: Marks, group: str = "") -> Score:
        return Score(items=len(marks), accuracy=self.headline(marks), score=_out_of_five(marks))

    def beside(self, marks: Marks) -> dict[str, Estimate]:
        return {f"Score (0 to {TOP_SCORE})": _out_of_five(marks)}


def _out_of_five(marks: Marks) -> Estimate:
    shares = [(fmean(turn.score for turn in m.turns) / TOP_SCORE, m.video) for m in marks]
    return scaled(mean(shares), TOP_SCORE)
