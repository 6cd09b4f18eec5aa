"""An episode in files and releases. Each of its turns has a clip, a question and answers."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from pydantic import ValidationError

from firsthand.kinds.episode.prompts_in_video import COLUMN, EXAMPLE, has_prompts_in_video
from firsthand.kinds.open.columns import edited_answers
from firsthand.schemas import Clip, EpisodeTurn, Item, Option, Verdict, Vote, explain
from firsthand.sources import cells
from firsthand.sources.cells import Fields
from firsthand.sources.item_edits import respanned
from firsthand.sources.kind_columns import (
    CLIP_COLUMNS,
    WITHHELD,
    KindColumns,
    clip_cells,
    clip_in,
    emptied,
)

_ANSWERS = {"answers": [str], "approved": [str], "key_points": [str]}


class EpisodeColumns(KindColumns):
    file_columns = ("goal", "turns")
    required = ("id", "turns")
    recognised_by = ("turns",)
    counted_as = "episodes"
    editable = ("in_turn", "answer", "also", "key_point", "goal")
    table_columns: ClassVar = {
        "goal": str,
        "turns": [{**CLIP_COLUMNS, "question": str, **_ANSWERS}],
    }
    public_columns = ("goal",)
    public_labels = ("task", "video")
    draft_column = False

    def read(self, fields: Fields, options: Mapping[str, Option]) -> Fields:
        """The row need not repeat its first turn. What it does repeat must be the same."""
        if not (turns := cells.episode_turns(fields["turns"], fields.get("video"))):
            raise ValueError("turns is empty; fill it in or remove the row")
        if "edit" in fields:
            raise ValueError("an episode has no edit of its own; give one to each turn")
        first = turns[0]
        span: Fields = {
            end: cells.seconds(fields[end], end) for end in ("start", "end") if end in fields
        }
        return {
            "clip": first.clip.model_copy(update=span),
            "question": cells.text(fields.get("question", first.question), "question"),
            "answer": cells.reply(cells.text(fields.get("answer", first.answers[0]), "answer")),
            "goal": cells.text(fields["goal"], "goal") if "goal" in fields else None,
            "turns": turns,
        }

    def write(self, item: Item) -> Fields:
        turns = [
            turn.clip.model_dump(mode="json", exclude_defaults=True)
            | turn.model_dump(mode="json", exclude={"clip"})
            for turn in item.turns
        ]
        return {"goal": item.goal, "turns": turns}

    def edit(self, item: Item, given: Fields, options: Mapping[str, Option]) -> Fields:
        turns, goal = list(item.turns), given.get("goal", item.goal)
        if given.keys() - {"goal", "dialogue"}:
            if not 1 <= given.get("in_turn", 0) <= len(turns):
                raise ValueError(f"say which turn with --in-turn, from 1 to {len(turns)}")
            turn = turns[n := given["in_turn"] - 1]
            turns[n] = reworded_turn(
                turn.model_copy(update={"clip": respanned(turn.clip, given)}),
                given.get("question", turn.question),
                edited_answers(turn.answers, given),
                given.get("key_point", turn.key_points),
            )
        if item.goal and "goal" in given:
            turns = [
                EpisodeTurn(
                    **dict(t) | {"clip": _reworded_clip(t.clip, "card", item.goal, given["goal"])}
                )
                for t in turns
            ]
        return with_turns(turns) | {"goal": goal}

    def to_row(self, item: Item, verdict: Verdict, files: Mapping[Clip, str]) -> Fields:
        approved = verdict.approved or ((),) * len(item.turns)
        turns = [
            turn.model_dump(mode="json", exclude={"clip"})
            | clip_cells(turn.clip, files)
            | {"approved": list(more)}
            for turn, more in zip(item.turns, approved, strict=True)
        ]
        return {"goal": item.goal, "turns": turns}

    def from_row(self, row: Fields) -> Fields:
        turns = [
            {"clip": clip_in(turn)} | {k: turn[k] for k in ("question", "answers", "key_points")}
            for turn in row["turns"]
        ]
        return {"goal": row["goal"], "turns": turns}

    def withhold(self, row: Fields) -> Fields:
        return {"turns": [turn | emptied(turn, list(_ANSWERS)) for turn in row["turns"]]}

    def public_extra(self, item: Item) -> Fields:
        if not has_prompts_in_video(item):
            return {COLUMN: False}
        return {COLUMN: True} | {name: v for name, v in item.extra.items() if name == EXAMPLE}

    def stand_in(self, row: Fields) -> Fields:
        turns = [turn | {"answers": [WITHHELD], "key_points": []} for turn in row["turns"]]
        return {"answer": WITHHELD, "turns": turns}

    def references(self, item: Item) -> Fields:
        found = {}
        for number, turn in enumerate(item.turns, 1):
            found[f"answers of turn {number}"] = set(turn.answers)
            found[f"key points of turn {number}"] = set(turn.key_points)
        return found

    def changed_answer(self, old: Item, new: Item) -> str:
        """Its own answer only repeats that of its first turn."""
        return self.changed_references(old, new)

    def released_vote(self, vote: Vote) -> Fields:
        return {"turns": [turn.model_dump(exclude={"typed"}) for turn in vote.turns]}

    def before_votes(self, item: Item, row: Fields, votes: Sequence[Vote]) -> Fields:
        """The replies that were approved become proposals again."""
        turns = []
        for number, turn in enumerate(item.turns):
            own = len(turn.answers) - len(row["turns"][number]["approved"] or ())
            liked = {reply for vote in votes if vote.turns for reply in vote.turns[number].approved}
            changes = {"answers": turn.answers[:own], "proposed": tuple(sorted(liked))}
            turns.append(turn.model_copy(update=changes))
        return {"turns": tuple(turns)}


def with_turns(turns: Sequence[EpisodeTurn]) -> Fields:
    """The fields of an episode that has these turns."""
    first = turns[0]
    own = {"clip": first.clip, "question": first.question, "answer": first.answers[0]}
    return own | {"turns": turns}


def reworded_turn(
    turn: EpisodeTurn, question: str, answers: Sequence[str], key_points: Sequence[str]
) -> EpisodeTurn:
    """A clip that speaks or shows the question gets the new one. Raises ValueError."""
    changes = {
        "clip": _reworded_clip(turn.clip, "prompt", turn.question, question),
        "question": question,
        "answers": [cells.reply(answer) for answer in answers],
        "key_points": key_points,
    }
    try:
        return EpisodeTurn.model_validate(dict(turn) | changes)
    except ValidationError as error:
        raise ValueError(explain(error)) from None


def _reworded_clip(clip: Clip, field: Literal["card", "prompt"], old: str, new: str) -> Any:
    """The clip's fields, for its record to validate."""
    fields = clip.model_dump()
    if clip.edit and (text := fields["edit"][field]):
        fields["edit"][field] = text.replace(old, new.strip())
    return fields


COLUMNS = EpisodeColumns()
