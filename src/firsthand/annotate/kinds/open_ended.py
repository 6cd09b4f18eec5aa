"""Open items: reviewers judge the reference answer, and others answer blind for a baseline."""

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
from firsthand.schemas import NONE_OF_THESE, RIGHT, SOUND_TASKS, WRONG, digest
from firsthand.sources.item_edits import with_answers

_SOUND = "The question is clear, and the clip settles it."


def _ask(task: Task) -> Json:
    return {
        # The waveform is repeated for each of these: on a clip with no sound it would not load.
        "sounds": [{"url": task.videos[0]}] * task.audible,
        "dialogue": paragraphs((turn.speaker, turn.text) for turn in task.item.dialogue),
        "question": task.item.question,
    }


def _show(task: Task) -> Json:
    item = task.item
    asks = SOUND_TASKS.get(item.task or "")
    return _ask(task) | {
        "reference": paragraphs(references([item.answer, *item.alternatives])),
        "description": f"{_SOUND} It asks {asks}." if asks else _SOUND,
    }


def _read(controls: Controls, task: Task) -> Reading:
    answer = controls.choice("answer", [RIGHT, WRONG])
    return Reading(
        {
            "answer": answer,
            "fits": controls.yes("fits"),
            "typed": controls.text("typed") if answer == WRONG else "",
            "comment": controls.text("comment"),
        }
    )


def _read_blind(controls: Controls, task: Task) -> Reading:
    if not (typed := controls.text("typed")):
        raise ValueError("it lacks an answer")
    return Reading({"answer": NONE_OF_THESE, "fits": True, "typed": typed})


def _corrections(task: Task) -> dict[str, str]:
    return {digest(vote.typed): vote.typed for vote in task.votes if vote.typed}


def _show_dispute(task: Task) -> Json:
    corrections = [option(key, f"Change it to: {text}") for key, text in _corrections(task).items()]
    return _show(task) | {
        "votes": voters(task),
        "options": rulings([option(RIGHT, "Keep the answer as it is"), *corrections]),
        "answer_lines": as_lines([task.item.answer, *task.item.alternatives]),
    }


def _read_ruling(controls: Controls, task: Task) -> Reading:
    """Typed text becomes an answer only in a new revision, so picking a correction is a rewrite."""
    item, corrections = task.item, _corrections(task)
    choice = controls.choice("ruling", [RIGHT, REWRITE, REJECT, *corrections])
    if choice in corrections:
        return rewritten(controls, item, with_answers([corrections[choice]]))
    if choice == REWRITE:
        answers = controls.lines("new_answers", [item.answer, *item.alternatives])
        question = controls.text("new_question") or item.question
        return rewritten(controls, item, with_answers(answers) | {"question": question})
    return ruled(controls, choice)


REVIEW = Form("open", "open answers", _show, _read)
DISPUTE = Form("open-adjudication", "open disputes", _show_dispute, _read_ruling)
BASELINE = Form("baseline", "baseline", _ask, _read_blind)
