"""Choice items are answered blind: no task depends on which option is the draft answer."""

from firsthand.annotate.form import Form, Json, Reading, Task
from firsthand.annotate.form_values import Controls, as_lines
from firsthand.annotate.kinds.ruling import rewritten, ruled
from firsthand.annotate.task_html import (
    REJECT,
    REWRITE,
    numbered,
    option,
    paragraphs,
    rulings,
    voters,
)
from firsthand.schemas import NONE_OF_THESE, SCENARIOS, Option, digest, options_of
from firsthand.sources import cells
from firsthand.sources.item_edits import carried_over

_SOUND = "The question is clear, and the clip settles it with exactly one of the options."


def _shown(task: Task) -> list[Option]:
    return sorted(task.item.options, key=lambda option: digest(task.assignment.key, option.id))


def _show(task: Task) -> Json:
    item, none = task.item, {"value": NONE_OF_THESE, "html": "<i>None of these</i>"}
    own = f"{item.scenario}. {_SOUND}" if item.scenario else _SOUND
    return {
        "dialogue": paragraphs((turn.speaker, turn.text) for turn in item.dialogue),
        "question": item.question,
        "options": numbered([*(option(o.id, o.text) for o in _shown(task)), none]),
        "scenario": SCENARIOS.get(item.group, own),
    }


def _read(controls: Controls, task: Task) -> Reading:
    shown = [option.id for option in _shown(task)]
    answer = controls.choice("answer", [*shown, NONE_OF_THESE])
    return Reading(
        {
            "answer": answer,
            "position": shown.index(answer) if answer in shown else None,
            "fits": controls.yes("fits"),
            "typed": controls.text("typed") if answer == NONE_OF_THESE else "",
            "comment": controls.text("comment"),
        }
    )


def _show_dispute(task: Task) -> Json:
    return _show(task) | {
        "votes": voters(task),
        "options": rulings([option(o.id, o.text) for o in _shown(task)]),
        "option_lines": as_lines([option.text for option in _shown(task)]),
        "dialogue_lines": as_lines([f"{t.speaker}: {t.text}" for t in task.item.dialogue]),
    }


def _read_ruling(controls: Controls, task: Task) -> Reading:
    choice = controls.choice("ruling", [REWRITE, REJECT, *(o.id for o in task.item.options)])
    if choice == REWRITE:
        return rewritten(controls, task.item, _changes(controls, task))
    return ruled(controls, choice)


def _changes(controls: Controls, task: Task) -> Json:
    """A box left empty keeps what the item had. With no *, the answer stays the draft's."""
    item, shown = task.item, _shown(task)
    lines = controls.lines("new_options", ())
    starred = [number for number, line in enumerate(lines) if line.startswith("*")]
    if len(starred) > 1:
        raise ValueError("the rewrite has a * before more than one option")
    texts = [line.removeprefix("*").strip() for line in lines]
    if not all(texts):
        raise ValueError("the rewrite has an empty option")
    options = options_of(texts) or tuple(shown)
    answer = options[starred[0]].id if starred else carried_over(item.answer, shown, options)
    if answer is None:
        raise ValueError("the rewrite needs a * before the right option")
    lure = carried_over(item.lure, shown, options)
    talk = controls.lines("new_dialogue", ())
    return {
        "question": controls.text("new_question") or item.question,
        "options": options,
        "answer": answer,
        "lure": None if lure == answer else lure,
        "dialogue": cells.dialogue(list(talk)) if talk else item.dialogue,
    }


REVIEW = Form("choice", "", _show, _read)
DISPUTE = Form("adjudication", "disputes", _show_dispute, _read_ruling)
