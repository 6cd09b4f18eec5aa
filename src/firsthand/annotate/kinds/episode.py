"""Episodes: one task each, with a row for every turn."""

from html import escape

from firsthand.annotate.form import Form, Json, Reading, Task
from firsthand.annotate.form_values import Controls, as_lines
from firsthand.annotate.kinds.ruling import rewritten, ruled
from firsthand.annotate.task_html import (
    REJECT,
    REWRITE,
    option,
    paragraphs,
    references,
    rulings,
    voters,
)
from firsthand.schemas import ASSIST_SUBTASKS, RIGHT, SILENCE, WRONG, EpisodeTurn, TurnVote, digest
from firsthand.sources.item_edits import reworded_turn, with_turns

_SOUND = "The turns follow on from each other, and no clip shows its own answer's later steps."
_PRELOADED = 8  # later clips load when they are played, which keeps a long episode quick to open


def _proposed(turn: EpisodeTurn) -> dict[str, str]:
    return {digest(reply): reply for reply in turn.proposed}


def _row(task: Task, n: int) -> Json:
    turn, preload = task.item.turns[n], "metadata" if n < _PRELOADED else "none"
    answers = ["(the assistant stays quiet)" if a == SILENCE else a for a in turn.answers]
    points = [("Key point", point) for point in turn.key_points if point != SILENCE]
    # One piece of text and not three, as each tag in a row makes a long episode slower to open.
    text = (
        f'<div class="fh-count">Turn {n + 1} of {len(task.item.turns)}</div>'
        f'<div class="fh-asked">{escape(turn.question)}</div>'
        f'<div class="fh-reference">{paragraphs(references(answers) + points)}</div>'
    )
    return {
        "player": f'<video src="{escape(task.videos[n])}" controls preload="{preload}"></video>',
        "text": text,
        "proposed": [option(key, reply) for key, reply in _proposed(turn).items()],
    }


def _show(task: Task) -> Json:
    item, subtask = task.item, ASSIST_SUBTASKS.get(task.item.task or "")
    return {
        "question": f"The user's goal: {item.goal}" if item.goal else "An episode",
        "turns": [_row(task, n) for n in range(len(item.turns))],
        "description": f"The user asks {subtask.asks}. {_SOUND}" if subtask else _SOUND,
    }


def _read_turn(controls: Controls, turn: EpisodeTurn, n: int) -> TurnVote:
    right, proposed = controls.choice(f"answer_{n}", [RIGHT, WRONG]) == RIGHT, _proposed(turn)
    return TurnVote(
        right=right,
        typed="" if right else controls.text(f"typed_{n}"),
        approved=tuple(proposed[key] for key in controls.choices(f"approved_{n}", proposed)),
    )


def _read(controls: Controls, task: Task) -> Reading:
    turns = [_read_turn(controls, turn, n) for n, turn in enumerate(task.item.turns)]
    return Reading(
        {
            "answer": RIGHT if all(turn.right for turn in turns) else WRONG,
            "turns": turns,
            "fits": controls.yes("fits"),
            "comment": controls.text("comment"),
        }
    )


def _show_dispute(task: Task) -> Json:
    data = _show(task)
    for n, (row, turn) in enumerate(zip(data["turns"], task.item.turns, strict=True)):
        row |= {
            "votes": paragraphs(
                (f"Voter {number}", f"wrong. {vote.turns[n].typed}")
                for number, vote in enumerate(task.votes, 1)
                if vote.turns and not vote.turns[n].right
            ),
            "question": turn.question,
            "answer_lines": as_lines(turn.answers),
            "point_lines": as_lines(turn.key_points),
        }
    return data | {"votes": voters(task), "options": rulings([option(RIGHT, "Keep it as it is")])}


def _read_ruling(controls: Controls, task: Task) -> Reading:
    choice = controls.choice("ruling", [RIGHT, REWRITE, REJECT])
    if choice != REWRITE:
        return ruled(controls, choice)
    turns = [
        reworded_turn(
            turn,
            controls.text(f"new_question_{n}") or turn.question,
            controls.lines(f"new_answers_{n}", turn.answers),
            controls.lines(f"new_points_{n}", turn.key_points),
        )
        for n, turn in enumerate(task.item.turns)
    ]
    return rewritten(controls, task.item, with_turns(turns))


REVIEW = Form("episode", "episodes", _show, _read)
DISPUTE = Form("episode-adjudication", "episode disputes", _show_dispute, _read_ruling)
