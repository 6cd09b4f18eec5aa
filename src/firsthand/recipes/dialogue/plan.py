"""The steps that a run of the dialogue recipe would take, for `--dry-run`."""

import math

from firsthand.construct.blind_trials import Trial, from_dialogue, from_options
from firsthand.construct.captions import caption_steps
from firsthand.construct.drafter import Drafter
from firsthand.construct.window_questions import _steps as question_steps
from firsthand.construct.work import STAND_IN, Plan, Planned
from firsthand.models import Footage
from firsthand.recipes.dialogue import steps
from firsthand.recipes.dialogue.material import TWINNED, Material
from firsthand.recipes.dialogue.multimodal_options import (
    PATTERNS,
    Crossing,
    SecondNeed,
    choose_pattern,
    cross,
    from_one_side,
    need_spoken,
)
from firsthand.recipes.dialogue.twins import twin_of
from firsthand.recipes.dialogue.utterances import UtterancePool, utterance_step
from firsthand.schemas import Caption, Item, Utterance, options_of
from firsthand.schemas import scenarios as names

_OPTIONS = options_of(f"(option {number})" for number in range(4))


def plan_dialogue(drafter: Drafter, material: Material) -> Planned:
    pairs = material.take_twins(len(material.items))
    material.have[TWINNED] += len(pairs)
    planned = [part for pair in pairs for part in _twin_steps(*pair)]
    planned += _question_steps(drafter, material)
    room, items = material.room, 0
    imported = UtterancePool(drafter, material.utterances).free
    for unit, question in material.take(len(material.questions) * len(material.units)):
        size = int(min(material.size(unit), room - items))
        items += size
        if unit == TWINNED:
            planned += _multimodal_steps(drafter, question, with_twin=size > 1)
        else:
            planned += scenario_steps(drafter, question, unit, imported > 0)
        imported -= names.TEXT_GROUNDED in unit
    return Planned(len(pairs) + items, planned)


def _question_steps(drafter: Drafter, material: Material) -> Plan:
    """The steps for bare footage. Stand-ins for its questions are offered to `material`."""
    planned: Plan = []
    short = material.questions_short(material.limit) if material.limit else math.inf
    for window in material.windows:
        if short <= 0:
            break
        own, questions = window_steps(drafter, window)
        planned += own
        short -= len(questions)
        for question in questions:
            material.offer(question)
    return planned


def window_steps(drafter: Drafter, window: Footage) -> tuple[Plan, list[Item]]:
    """The steps for one window, and stand-ins for its questions."""
    middle = window.start + window.seconds / 2
    captions = [
        Caption(start=window.start, end=middle, kind="human-object", text="(a first caption)"),
        Caption(start=middle, end=window.end, kind="human-object", text=STAND_IN),
    ]
    watching = caption_steps(drafter, window)
    if all(drafter.workspace.replies.get(drafter.request(step).key) for step in watching):
        return [], []
    asking = question_steps(drafter, window, captions)
    questions = [
        Item(
            id=step.subject,
            clip=window.clip,
            question=STAND_IN,
            question_id=step.subject,
            options=_OPTIONS,
            answer=_OPTIONS[0].id,
            source=window.recording.source,
        )
        for step in asking
    ]
    return [*watching, *asking, *(t for q in questions for t in from_options(q))], questions


def _multimodal_steps(drafter: Drafter, question: Item, *, with_twin: bool) -> Plan:
    stand_in = {"options": _OPTIONS, "answer": _OPTIONS[0].id, "extra": {"constraint": STAND_IN}}
    first = steps.variant(question, names.MULTIMODAL, **stand_in)
    writing = steps.multimodal(question.id, first, small=drafter.writer.small)
    if drafter.writer.small:
        return [steps.constraint(drafter, question), writing]
    second = SecondNeed(STAND_IN, _OPTIONS[1].id)
    return [
        choose_pattern(drafter, question),
        cross(drafter, question, next(iter(PATTERNS))),
        *from_one_side(Crossing(first, None)),  # the second answer's trial shares these calls
        writing,
        *from_dialogue(need_spoken(first)),
        *(_twin_steps(first, second) if with_twin else []),
    ]


def _twin_steps(first: Item, second: SecondNeed) -> Plan:
    planned = need_spoken(twin_of(first, second))
    return [Trial(planned, "full"), steps.multimodal(planned.id, planned), *from_dialogue(planned)]


def scenario_steps(drafter: Drafter, question: Item, unit: tuple[str, ...], imported: bool) -> Plan:
    if names.CONTRADICTORY in unit:
        return [steps.contradictory(drafter, question)]
    utterance = Utterance(id="", text=STAND_IN, intent="Inform", source="")
    planned: Plan = []
    if names.ON_TOPIC in unit:
        planned.append(steps.on_topic(drafter, question))
    if not imported:
        planned.append(utterance_step(question, utterance.intent, drafter.settings.seed))
    return [*planned, steps.history(drafter, question, utterance, unit[-1])]
