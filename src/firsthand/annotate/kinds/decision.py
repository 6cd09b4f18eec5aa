"""Decision items: whether to speak up and when. No task holds the draft's time."""

from firsthand.annotate.form import Form, Json, Reading, Task
from firsthand.annotate.form_values import Controls, as_lines
from firsthand.annotate.kinds.ruling import rewritten, ruled
from firsthand.annotate.task_html import REJECT, REWRITE, option, paragraphs, rulings, voters
from firsthand.schemas import DECISION_SCENARIOS, QUIET, SPEAK, VIDEO_FAULTS, Item, Oracle
from firsthand.sources import cells
from firsthand.sources.item_edits import timed_line
from firsthand.verify.vote_text import oracle_in_words, seconds_shown

_SOUND = "The video and the dialogue settle whether help is needed."


def _oracle(item: Item) -> Oracle:
    assert item.oracle, "a decision item is not stored without one"
    return item.oracle


def _show(task: Task) -> Json:
    item = task.item
    planned = [("Planned scene", str(item.extra.get("seed") or ""))]
    own = f"{item.scenario}. {_SOUND}" if item.scenario else _SOUND
    return {
        "dialogue": paragraphs(
            (turn.speaker if turn.time is None else f"{turn.time:.1f} s, {turn.speaker}", turn.text)
            for turn in item.dialogue
        ),
        "question": item.question,
        "plan": paragraphs(planned + oracle_in_words(_oracle(item))),
        "scenario": DECISION_SCENARIOS.get(item.group, own),
        "faults": [option(tag, text.capitalize()) for tag, text in VIDEO_FAULTS.items()],
    }


def _mark(controls: Controls, answer: str, item: Item) -> float | None:
    return controls.mark("when", seconds_shown(item)) if answer == SPEAK else None


def _read(controls: Controls, task: Task) -> Reading:
    answer, tags = controls.choice("answer", [SPEAK, QUIET]), controls.choices("tags", VIDEO_FAULTS)
    return Reading(
        {
            "answer": answer,
            "time": _mark(controls, answer, task.item),
            "fits": controls.yes("fits") and not tags,
            "tags": tags,
            "comment": controls.text("comment"),
        }
    )


def _show_dispute(task: Task) -> Json:
    item, oracle = task.item, _oracle(task.item)
    keep = "speak up, at the moment that I mark" if item.answer == SPEAK else "stay quiet"
    return _show(task) | {
        "votes": voters(task),
        "options": rulings([option(item.answer, f"Keep it: {keep}")]),
        "issue": oracle.issue,
        "evidence": oracle.evidence,
        "step_lines": as_lines(oracle.steps),
        "dialogue_lines": as_lines([timed_line(turn) for turn in item.dialogue]),
    }


def _read_ruling(controls: Controls, task: Task) -> Reading:
    item, oracle = task.item, _oracle(task.item)
    choice = controls.choice("ruling", [item.answer, REWRITE, REJECT])
    if choice != REWRITE:
        return ruled(controls, choice, _mark(controls, choice, item))
    reworded = dict(oracle) | {
        "issue": controls.text("new_issue") or oracle.issue,
        "evidence": controls.text("new_evidence") or oracle.evidence,
        "steps": controls.lines("new_steps", oracle.steps),
    }
    before = tuple(timed_line(turn) for turn in item.dialogue)
    talk = controls.lines("new_dialogue", before)
    dialogue = item.dialogue if talk == before else cells.dialogue(list(talk), timed=True)
    return rewritten(controls, item, {"oracle": reworded, "dialogue": dialogue})


REVIEW = Form("decision", "decisions", _show, _read)
DISPUTE = Form("decision-adjudication", "decision disputes", _show_dispute, _read_ruling)
