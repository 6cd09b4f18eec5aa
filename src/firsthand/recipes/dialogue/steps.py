"""The recipe's model calls. No writer of dialogue is told the answer, since it would leak it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel

from firsthand.construct.dialogue_lines import (
    SPEAKERS,
    Exchange,
    LongExchange,
    Sequel,
    ShortExchange,
    with_dialogue,
)
from firsthand.construct.drafter import Drafter, Step
from firsthand.construct.dry_run_replies import made_up
from firsthand.construct.window_questions import NEXT_ACTION
from firsthand.construct.wording_checks import alike_in_form, echo
from firsthand.recipes.dialogue import checks
from firsthand.recipes.dialogue.clip_notes import notes_nearby, notes_within
from firsthand.recipes.dialogue.multimodal_options import PATTERNS, Crossing, SecondNeed
from firsthand.recipes.dialogue.variants import need_of, variant
from firsthand.schemas import (
    INTENTS,
    Fault,
    Item,
    Turn,
    Utterance,
    digest,
    options_of,
    scenarios,
    seeded,
)
from firsthand.schemas.item_rules import names_any_option, names_option
from firsthand.text.words import stems

INTENT_QUESTION = "What is the intent of the last line of the dialogue?"
DRAFTED = "drafted"
"""The source of an utterance that a model wrote."""
_TOPICS = """a delayed train, a school play, a new phone, a wedding, a football match, a job
    interview, a holiday, the rent, a neighbour's dog, an exam, a concert, a birthday, a parking
    fine, a doctor's visit, a lost ticket, a film, a late meeting, a haircut, a long drive"""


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


class WrittenNeed(BaseModel):
    need: str


class WrittenLine(BaseModel):
    line: str


def choose_pattern(drafter: Drafter, question: Item) -> Step[Chosen, str]:
    """Which of the `PATTERNS` would make a dialogue necessary to this question, or "none"."""
    watched = bool(drafter.screen.footage(question))
    values = _source(drafter, question) | {"patterns": PATTERNS, "watched": watched}

    def accept(reply: Chosen) -> str:
        return reply.pattern

    return Step("pattern", "writer", question.id, Chosen, values, accept, about=[question])


def cross(drafter: Drafter, question: Item, pattern: str) -> Step[Crossed, Crossing]:
    """Two needs and their options. The source's answer stays the first need's, so the model writes
    only the other three."""
    footage = drafter.screen.footage(question)

    def crossing(text: str, needs: tuple[str, str], others: list[str]) -> tuple[Item, SecondNeed]:
        options = options_of(alike_in_form([question.text_of(question.answer), *others]))
        first = variant(
            question,
            scenarios.MULTIMODAL,
            question=text,
            options=tuple(sorted(options, key=lambda option: option.id)),
            answer=options[0].id,
            extra=question.extra | {"pattern": pattern, "constraint": needs[0]},
        )
        return first, SecondNeed(needs[1], options[2].id)

    def accept(reply: Crossed) -> Crossing | Fault:
        needs = reply.first_need.strip(), reply.second_need.strip()
        others = [reply.first_otherwise, reply.second_answer, reply.second_otherwise]
        first, second = crossing(reply.question.strip(), needs, others)
        if fault := checks.crossing_fault(first, needs):
            return fault
        cited = dict(enumerate(notes, 1)).get(reply.second_note, "")
        grounded = {
            "note": names_option(cited, first, second.answer),
            "footage": footage is not None,
            "none": False,
        }
        return Crossing(first, second if grounded[reply.second_basis] else None)

    def stand_in(text: str) -> Crossing:
        others = [made_up(text, number, words=3) for number in range(3)]
        return Crossing(*crossing(text, (made_up(text, "first"), made_up(text, "second")), others))

    notes = notes_within(drafter, question)
    values = _source(drafter, question) | {
        "pattern": PATTERNS[pattern],
        "watching": footage is not None,
    }
    role: Literal["watcher", "writer"] = "watcher" if footage else "writer"
    return Step(
        "crossing",
        role,
        question.id,
        Crossed,
        values,
        accept,
        footage,
        about=[question],
        stand_in=stand_in,
    )


def _source(drafter: Drafter, question: Item) -> dict[str, object]:
    answer, notes = question.text_of(question.answer), notes_within(drafter, question)
    return {"question": question.question, "answer": answer, "notes": notes}


def lone_need(drafter: Drafter, question: Item) -> Step[WrittenNeed, Item]:
    """For a writer that cannot cross two needs: one that points to the source's answer."""

    def accept(reply: WrittenNeed) -> Item | Fault:
        extra = question.extra | {"constraint": reply.need.strip()}
        fault = checks.lone_need_fault(question, reply.need)
        return fault or variant(question, scenarios.MULTIMODAL, extra=extra)

    values = {
        "question": question.question,
        "answer": question.text_of(question.answer),
        "wrong": [option.text for option in question.options if option.id != question.answer],
        "seen": notes_nearby(drafter, question),
    }
    return Step("constraint", "writer", question.id, WrittenNeed, values, accept, about=[question])


def multimodal(subject: str, planned: Item) -> Step[Any, Item]:
    """The dialogue for an item that has its need, question and options."""
    need = need_of(planned)

    def accept(reply: LongExchange | Sequel) -> Item | Fault:
        lines = [need, *reply.lines] if isinstance(reply, Sequel) else reply.lines
        item = checks.unstated_need_fault(need, lines) or with_dialogue(planned, lines)
        return item if isinstance(item, Fault) else echo(item) or item

    values = {"need": need, "question": planned.question}
    step = _dialogue("multimodal", subject, planned, values, accept)
    return replace(step, schema=LongExchange, small_schema=Sequel)


def multimodal_in_set(subject: str, planned: Item, need: str, other: str) -> Step[Any, Item]:
    """As `multimodal`, but the dialogue must also tell its `need` from the set's `other`."""
    step = multimodal(subject, planned)

    def accept(reply: LongExchange | Sequel) -> Item | Fault:
        item = step.accept(reply)
        return item if isinstance(item, Fault) else checks.cue_fault(item, need, other) or item

    return replace(step, accept=accept)


def contradictory(drafter: Drafter, question: Item) -> Step[Any, Item]:
    """People assert a wrong option, the lure."""
    wrong = sorted(option.id for option in question.options if option.id != question.answer)
    lure = question.lure or seeded(drafter.settings.seed, "lure", question.id).choice(wrong)
    item = variant(question, scenarios.CONTRADICTORY, lure=lure)
    ahead = question.task == NEXT_ACTION or drafter.settings.looks_ahead(question.task)
    values = {"question": question.question, "claim": question.text_of(lure), "ahead": ahead}
    return _dialogue(
        "contradictory", question.id, item, values, lambda reply: with_dialogue(item, reply.lines)
    )


def on_topic(drafter: Drafter, question: Item) -> Step[Any, Item]:
    """People talk about the activity, and about none of the options."""
    item, notes = variant(question, scenarios.ON_TOPIC), notes_nearby(drafter, question)
    seen = [text for text in notes if not names_any_option(text, question)]
    drifts = not drafter.writer.can.keep_to_topic
    if drifts and not seen:  # "What happens next?" alone would give it no topic
        seen = [_without_options(text, question) for text in notes[-1:]]

    def accept(reply: Exchange) -> Item | Fault:
        fault = checks.drift_fault(seen or [question.question], reply.lines) if drifts else None
        return fault or with_dialogue(item, reply.lines)

    return _dialogue(
        "on_topic", question.id, item, {"question": question.question, "seen": seen}, accept
    )


def _without_options(text: str, question: Item) -> str:
    named = stems(" ".join(option.text for option in question.options)) - stems(question.question)
    return " ".join("something" if stems(word) & named else word for word in text.split())


def utterance(question: Item, intent: str, seed: int) -> Step[WrittenLine, Utterance]:
    """A line with this intent, on a topic drawn by lot, for when no imported one is left."""

    def said(text: str) -> Utterance:
        return Utterance(
            id="u-" + digest(question.id, text), text=text, intent=intent, source=DRAFTED
        )

    def accept(reply: WrittenLine) -> Utterance | Fault:
        return checks.utterance_fault(question, reply.line.strip()) or said(reply.line.strip())

    topic = " ".join(seeded(seed, question.id).choice(_TOPICS.split(",")).split())
    values = {"intent": intent, "aim": INTENTS[intent], "topic": topic}
    return Step(
        "utterance",
        "writer",
        question.id,
        WrittenLine,
        values,
        accept,
        about=[question],
        stand_in=said,
    )


def history(drafter: Drafter, question: Item, last: Utterance, scenario: str) -> Step[Any, Item]:
    """The talk that leads up to the `last` line. Off-topic and text-grounded items share it."""
    if scenario == scenarios.TEXT_GROUNDED:
        item = _intent_question(question, last, drafter.settings.seed)
    else:
        item = variant(question, scenario, extra=question.extra | {"utterance_source": last.source})

    def accept(reply: Exchange) -> Item | Fault:
        fault = checks.scene_fault(notes_nearby(drafter, question), last.text, reply.lines)
        return fault or with_dialogue(item, [*reply.lines, last.text])

    values = {"line": last.text, "aim": INTENTS[last.intent]}
    step = _dialogue("history", question.id, item, values, accept)
    return replace(step, about=[question, last.source])


def _intent_question(question: Item, last: Utterance, seed: int) -> Item:
    """It asks for the intent of the `last` line, over the question's clip."""
    wrong = [intent for intent in INTENTS if intent != last.intent]
    options = options_of([last.intent, *seeded(seed, "intents", last.id).sample(wrong, 3)])
    return variant(
        question,
        scenarios.TEXT_GROUNDED,
        question=INTENT_QUESTION,
        question_id=last.id,
        options=tuple(sorted(options, key=lambda option: option.id)),
        answer=options[0].id,
        answer_span=None,
        task="intent",
        source=last.source,
        extra={},
    )


def _dialogue(
    prompt: str,
    subject: str,
    item: Item,
    values: Mapping[str, object],
    accept: Callable[[Any], Item | Fault],
) -> Step[Any, Item]:
    """A step in which the writer gives `item` its dialogue."""

    def stand_in(text: str) -> Item:
        turns = tuple(Turn(speaker=speaker, text=text) for speaker in 2 * SPEAKERS)
        return item.model_copy(update={"dialogue": turns})

    return Step(
        prompt,
        "writer",
        subject,
        Exchange,
        values,
        accept,
        about=[item],
        stand_in=stand_in,
        small_schema=ShortExchange,
    )
