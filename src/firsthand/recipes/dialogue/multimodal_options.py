"""Multimodal options as a two-by-two table: what is needed, by what the video shows.

                   as filmed            had it been otherwise
    first need     the answer           a wrong option
    second need    the twin's answer    a wrong option

The dialogue picks the row and the video the column, so each option is right in exactly one cell.
"""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from firsthand.construct.blind_trials import Trial, from_dialogue, from_options
from firsthand.construct.dialogue_lines import SPEAKERS
from firsthand.construct.drafter import Drafter, Step
from firsthand.construct.wording_checks import alike_in_form, stand_out, wording_fault
from firsthand.recipes.dialogue.steps import own_narration, variant
from firsthand.schemas import Fault, Item, Turn, form_faults, options_of, scenarios
from firsthand.schemas.rules import names_any_option, names_option
from firsthand.schemas.text import overlap, words

PATTERNS = {
    "which-thing": "the conversation says which of several things or people is meant, by its "
    "purpose, owner or history, and the video shows where that one is or what became of it",
    "which-moment": "the conversation says which of several moments is meant, by something that "
    "no camera could show, and the video shows what happened then",
    "rule": "the conversation gives a rule or a condition, and the video shows the state of "
    "things that decides what follows from it",
    "goal": "the conversation gives the goal, and the video shows how far the work has come, and "
    "so which step is next",
}
_MOST_NOTES = 40
_SAME_NEED = 0.8


class Chosen(BaseModel):
    reason: str
    pattern: Literal["which-thing", "which-moment", "rule", "goal", "none"]


class Crossed(BaseModel):
    question: str
    first_need: str
    first_otherwise: str
    second_need: str
    second_answer: str
    second_otherwise: str
    second_basis: Literal["note", "footage", "none"]
    second_note: int


class SecondNeed(NamedTuple):
    """What a twin is made from. `answer` is an option id."""

    need: str
    answer: str


class Crossing(NamedTuple):
    """`first` has no dialogue yet. `second` is None unless its answer is grounded."""

    first: Item
    second: SecondNeed | None


def choose_pattern(drafter: Drafter, question: Item) -> Step[Chosen, str]:
    values = _source(drafter, question) | {
        "patterns": PATTERNS,
        "watched": bool(drafter.screen.footage(question)),
    }
    return Step(
        "pattern",
        "writer",
        question.id,
        Chosen,
        values,
        lambda reply: reply.pattern,
        about=[question],
    )


def cross(drafter: Drafter, question: Item, pattern: str) -> Step[Crossed, Crossing]:
    """The source's answer stays the first need's, so the model writes only the other three."""
    footage, notes = drafter.screen.footage(question), _notes(drafter, question)

    def accept(reply: Crossed) -> Crossing | Fault:
        needs = reply.first_need.strip(), reply.second_need.strip()
        cells = [question.text_of(question.answer), reply.first_otherwise]
        options = options_of(alike_in_form([*cells, reply.second_answer, reply.second_otherwise]))
        first = variant(
            question,
            scenarios.MULTIMODAL,
            question=reply.question.strip(),
            options=tuple(sorted(options, key=lambda option: option.id)),
            answer=options[0].id,
            extra=question.extra | {"pattern": pattern, "constraint": needs[0]},
        )
        if fault := _fault(first, needs):
            return fault
        second = SecondNeed(needs[1], options[2].id)
        cited = dict(enumerate(notes, 1)).get(reply.second_note, "")
        grounded = {
            "note": names_option(cited, first, second.answer),
            "footage": footage is not None,
            "none": False,
        }
        return Crossing(first, second if grounded[reply.second_basis] else None)

    values = _source(drafter, question) | {
        "pattern": PATTERNS[pattern],
        "watching": footage is not None,
    }
    role: Literal["watcher", "writer"] = "watcher" if footage else "writer"
    return Step("crossing", role, question.id, Crossed, values, accept, footage, about=[question])


def from_one_side(crossing: Crossing) -> list[Trial]:
    """The trials of a crossing, cheapest first. No dialogue could mend what they find."""
    first, second = crossing
    trials = from_options(first)
    if second:
        trials += from_options(first.model_copy(update={"answer": second.answer}))
    return [*trials, *from_dialogue(need_spoken(first)), Trial(first, "video-only")]


def need_spoken(item: Item) -> Item:
    """The item with its bare need as the dialogue, for trials before any is written."""
    turn = Turn(speaker=SPEAKERS[0], text=str(item.extra["constraint"]))
    return item.model_copy(update={"dialogue": (turn,)})


def _fault(item: Item, needs: tuple[str, str]) -> Fault | None:
    if not all(3 <= len(words(need)) <= 80 for need in needs) or len(words(item.question)) > 200:
        return Fault("no-constraint", "give each need in a sentence or two, and a short question")
    if fault := next(form_faults(need_spoken(item)), None):
        return fault
    if overlap(*needs) > _SAME_NEED:
        return Fault("same-need", "the two needs say the same")
    if any(names_any_option(f"{need} {item.question}", item) for need in needs):
        return Fault("option-named", "a need or the question names one of the options")
    # Any of the four could have been the answer, so none may stand out.
    found = (stand_out(item, option.id) for option in item.options)
    return wording_fault(need_spoken(item)) or next(filter(None, found), None)


def _source(drafter: Drafter, question: Item) -> dict[str, object]:
    return {
        "question": question.question,
        "answer": question.text_of(question.answer),
        "notes": _notes(drafter, question),
    }


def _notes(drafter: Drafter, question: Item) -> list[str]:
    """Captions and narration of the clip itself: what lies outside it can ground no answer."""
    clip, store = question.clip, drafter.workspace.footage
    end = float("inf") if clip.end is None else clip.end
    captions = store.captions(clip.recording) if clip.recording else []
    notes = [c.text for c in captions if clip.start <= c.start and c.end <= end]
    notes += store.narration(clip.video, clip.start, clip.end, without=drafter.barred)
    notes += own_narration(question)
    return [" ".join(note.split()) for note in notes[-_MOST_NOTES:]]
