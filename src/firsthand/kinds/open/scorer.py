"""Scores for open items. A judge says whether the reply is right, and scores it from 0 to 5."""

from collections.abc import AsyncIterator, Iterator, Sequence
from functools import partial
from itertools import count
from statistics import fmean

from pydantic import Field

from firsthand.evaluate.free_text import mark_of_turns, reply_text, turn_mark
from firsthand.evaluate.judge import JudgeCase, JudgeForm, Judgement
from firsthand.evaluate.marks import TOP_SCORE, Mark, Marks, ReplyOutcome, Score, mean, scaled
from firsthand.evaluate.number_format import figure
from firsthand.evaluate.prompter import ItemPrompter, dialogue_in, one_line
from firsthand.evaluate.run_options import RunOptions
from firsthand.evaluate.scorer import JudgedReplies, Scorer
from firsthand.evaluate.views import view_named
from firsthand.evaluate.word_match import word_match
from firsthand.schemas import RIGHT, Estimate, Item
from firsthand.schemas.task_taxonomy import SOUND_TASKS
from firsthand.schemas.vote import WRONG
from firsthand.sources.predictions import Prediction


class OpenForm(JudgeForm):
    right: bool
    score: int = Field(ge=0, le=TOP_SCORE)

    def judgement(self) -> Judgement:
        return Judgement(RIGHT if self.right else WRONG, self.score)


class OpenScorer(Scorer):
    """Several people may have answered one item, which then earns their mean."""

    groupings = ("task", "scenario", "source")
    decimals = 1
    judged = True
    human_baseline = True

    async def ask(
        self, prompter: ItemPrompter, item: Item, view: str, options: RunOptions
    ) -> AsyncIterator[Prediction]:
        dialogue, question = dialogue_in(item, view), one_line(item.question)
        prompt = prompter.prompt("pose_open", view, dialogue=dialogue, question=question)
        yield await prompter.reply(item, prompter.asking(prompt, prompter.shown(item, view)))

    def notes(self, prompter: ItemPrompter, items: Sequence[Item], view: str) -> list[str]:
        shown, about_sound = view_named(view), sum(item.task in SOUND_TASKS for item in items)
        if prompter.model.hears or shown.muted or not (shown.footage and about_sound):
            return []
        return [
            f"{prompter.model.public_name} does not hear, so it answered from the pictures alone. "
            f"Questions about sound: {about_sound:,}. Read its scores as those of a muted run."
        ]

    def slots(self, item: Item, answers: JudgedReplies) -> int:
        return next(n for n in count(1) if (item.id, n) not in answers.replies)

    def judge_case(self, item: Item, slot: int, reply: Prediction) -> JudgeCase | None:
        if not (text := reply_text(reply)):
            return None
        references = [item.answer, *item.alternatives]
        fields = {"question": item.question, "references": references}
        by_words = partial(word_match, text, references, item.question)
        return JudgeCase((item.id, slot), "judge_open", OpenForm, text, fields, by_words)

    def marks(self, answers: JudgedReplies) -> Iterator[tuple[Mark, list[ReplyOutcome]]]:
        for item in answers.items:
            keys = [(item.id, slot) for slot in range(self.slots(item, answers))]
            yield mark_of_turns(
                item, [turn_mark(answers.replies.get(k), answers.judgement(k)) for k in keys]
            )

    def credits(self, marks: Marks) -> list[tuple[float, str]]:
        return [(fmean(turn.right for turn in mark.turns), mark.video) for mark in marks]

    def score(self, marks: Marks, group: str = "") -> Score:
        return Score(items=len(marks), accuracy=self.main_score(marks), score=_out_of_five(marks))

    def cells(self, score: Score) -> dict[str, str]:
        assert score.score
        return super().cells(score) | {f"Score, 0 to {TOP_SCORE}": figure(score.score, ".2f")}

    def extra_columns(self, marks: Marks) -> dict[str, Estimate]:
        return {f"Score (0 to {TOP_SCORE})": _out_of_five(marks)}


def _out_of_five(marks: Marks) -> Estimate:
    shares = [(fmean(turn.score for turn in m.turns) / TOP_SCORE, m.video) for m in marks]
    return scaled(mean(shares), TOP_SCORE)


SCORER = OpenScorer()
