"""Episodes: turn by turn with history, each turn scored from 0 to 5 and reported out of 100."""

import re
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import replace
from functools import partial

from pydantic import Field

from firsthand.evaluate.conditions import RunOptions
from firsthand.evaluate.episode_history import fitted, typed_prompts
from firsthand.evaluate.judge import Case, Form, Judgement
from firsthand.evaluate.kinds.base import (
    JudgedReplies,
    Marks,
    Scorer,
    mean,
    rate,
    said,
    scaled,
    turn_mark,
    whole,
)
from firsthand.evaluate.kinds.open import OpenForm
from firsthand.evaluate.marks import TOP_SCORE, EpisodeMetrics, Mark, Outcome, Score, TurnMark
from firsthand.evaluate.prompter import ItemPrompter
from firsthand.evaluate.word_match import word_match
from firsthand.schemas import RIGHT, EpisodeTurn, Estimate, Item
from firsthand.schemas.tasks import ASSIST_SUBTASKS, REAL_CASE, Subtask
from firsthand.schemas.vote import WRONG
from firsthand.sources.predictions import Prediction
from firsthand.text.reply_markup import tidy

VALID_SCORE = 3
_SILENCE = re.compile(r"\W{0,9}keep[ -]?quiet\W{0,9}", re.IGNORECASE)
_OVERFLOW = re.compile(
    r"context.(?:length|window|size)|too (?:long|large|many)|token count|at most \d+", re.IGNORECASE
)


class EpisodeForm(Form):
    score: int = Field(ge=0, le=TOP_SCORE)

    def judgement(self) -> Judgement:
        return Judgement(RIGHT if self.score >= VALID_SCORE else WRONG, self.score)


class SmallEpisodeForm(OpenForm):
    """Asked for a bare score, a small model always gives 0. It does better after a yes or no."""

    def judgement(self) -> Judgement:
        return EpisodeForm(score=self.score).judgement()


class Episode(Scorer):
    """Every turn weighs the same. Real cases count only in a group that has nothing else."""

    metric = "Score"
    groupings = ("task", "subtask", "tier", "source")
    slot_name = "turn"
    caption = "A turn with no answer scores 0. Real cases are scored apart."

    async def ask(
        self, poser: ItemPrompter, item: Item, view: str, manner: RunOptions
    ) -> AsyncIterator[Prediction]:
        history: list[str] = []
        for number, turn in enumerate(item.turns, 1):
            request, clips, turns = fitted(poser, item, view, history, manner.context)
            reply = await poser.reply(item, request)
            yield replace(reply, turn=number, lost_clips=clips, lost_turns=turns)
            if reply.error and not manner.teacher_forced:
                return  # later turns would be paid for again once this one has a reply
            history.append(turn.answers[0] if manner.teacher_forced else said(reply))

    def notes(self, poser: ItemPrompter, items: Sequence[Item], view: str) -> list[str]:
        typed = sum(typed_prompts(poser, item, view) for item in items)
        note = (
            f"Prompts that {poser.model.public_name} could not have heard or read in their clips, "
            f"and so got as text: {typed:,}."
        )
        return [note] * bool(typed)

    def warnings(self, sheet: JudgedReplies) -> list[str]:
        replies, found = sheet.replies.values(), []
        if short := [reply for reply in replies if reply.lost_clips or reply.lost_turns]:
            found.append(
                f"History no longer fitted in {len(short):,} of {len(replies):,} turns, first in "
                f"turn {short[0].turn} of {short[0].id}. The oldest went first: at most "
                f"{max(r.lost_clips + r.lost_turns for r in short):,} earlier clips, and the words "
                f"of {max(r.lost_turns for r in short):,} turns. --context TOKENS sets the limit."
            )
        if refused := sum(bool(_OVERFLOW.search(reply.error or "")) for reply in replies):
            found.append(f"Turns that the server found too long: {refused:,}. Lower --context.")
        return found

    def slots(self, item: Item, sheet: JudgedReplies) -> int:
        return len(item.turns)

    def slot(self, item: Item, reply: Prediction) -> int | str:
        count = len(item.turns)
        if reply.rotation or (reply.turn or 1) > count or (reply.turn is None and count > 1):
            return f"give a turn from 1 to {count}, and no rotation"
        return (reply.turn or 1) - 1

    def case(self, item: Item, slot: int, reply: Prediction) -> Case | None:
        turn, text = item.turns[slot], said(reply)
        if not text or _by_rule(turn, text):
            return None
        references = [answer for answer in turn.answers if not is_silence(answer)]
        fields = {"goal": item.goal or "", "question": turn.question}
        lists = {"references": references, "key_points": turn.key_points}
        by_words = partial(word_match, text, references, turn.question, turn.key_points)
        case = Case((item.id, slot), "judge_episode", EpisodeForm, text, fields | lists, by_words)
        return case._replace(small_form=SmallEpisodeForm)

    def marks(self, sheet: JudgedReplies) -> Iterator[tuple[Mark, list[Outcome]]]:
        for item in sheet.items:
            name = item.task or "none"
            task, tier, _ = ASSIST_SUBTASKS.get(name) or Subtask(name, "none", "")
            turns = [_turn(sheet, item, slot) for slot in range(len(item.turns))]
            yield whole(item, turns, subtask=name, task=task, tier=tier)

    def metrics(self, sheet: JudgedReplies, marks: Marks) -> EpisodeMetrics:
        turns = [(turn, mark.video) for mark in marks for turn in mark.turns]
        silent = [(turn.right, video) for turn, video in turns if turn.silence_due]
        tiers = self.by(marks, "tier")
        return EpisodeMetrics(
            subtasks=self.by(marks, "subtask"),
            tiers=tiers,
            real_cases=tiers.get(REAL_CASE),
            silence_kept=rate(silent, "no turn calls for silence"),
            shortened=sum(bool(turn.lost_clips or turn.lost_turns) for turn, _ in turns),
        )

    def credits(self, marks: Marks) -> list[tuple[float, str]]:
        return [(turn.score / TOP_SCORE, m.video) for m in _apart(marks) for turn in m.turns]

    def score(self, marks: Marks, group: str = "") -> Score:
        valid = mean([(turn.right, mark.video) for mark in _apart(marks) for turn in mark.turns])
        return Score(items=len(marks), accuracy=valid, score=scaled(self.headline(marks), 100))

    def beside(self, marks: Marks) -> dict[str, Estimate]:
        real = [mark for mark in marks if mark.tier == REAL_CASE]
        return (
            {"Real cases": scaled(self.headline(real), 100)} if 0 < len(real) < len(marks) else {}
        )


def is_silence(text: str) -> bool:
    """Whether it is `[KEEP QUIET]` and no more, however that is dressed."""
    return bool(_SILENCE.fullmatch(tidy(text[:200])))


def _by_rule(turn: EpisodeTurn, reply: str) -> Judgement | None:
    """Silence, kept or due, needs no judge."""
    due = list(map(is_silence, turn.answers))
    if is_silence(reply):
        return Judgement(RIGHT, TOP_SCORE) if any(due) else Judgement(WRONG, 0, "it kept quiet")
    return Judgement(WRONG, 0, "it should have kept quiet") if all(due) else None


def _turn(sheet: JudgedReplies, item: Item, slot: int) -> TurnMark:
    turn, reply = item.turns[slot], sheet.replies.get(key := (item.id, slot))
    mark = turn_mark(reply, _by_rule(turn, said(reply)) or sheet.judgement(key))
    lost = {"lost_clips": reply.lost_clips, "lost_turns": reply.lost_turns} if reply else {}
    return mark.model_copy(update=lost | {"silence_due": all(map(is_silence, turn.answers))})


def _apart(marks: Marks) -> Marks:
    return [mark for mark in marks if mark.tier != REAL_CASE] or marks
