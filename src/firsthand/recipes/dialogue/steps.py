"""The recipe's model calls. No writer of dialogue is told which option is the answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel

from firsthand.construct.clip_notes import (
    notes_nearby,
    notes_of_clips,
    notes_within,
    scene_of,
)
from firsthand.construct.dialogue_lines import (
    Exchange,
    LongExchange,
    Sequel,
    ShortExchange,
    with_dialogue,
    with_made_up_dialogue,
)
from firsthand.construct.drafter import Drafter, Step
from firsthand.construct.dry_run_replies import made_up
from firsthand.construct.meaning_checks import MeaningCheck
from firsthand.construct.window_questions import NEXT_ACTION
from firsthand.construct.wording_checks import alike_in_form, echo
from firsthand.recipes.dialogue import checks, meanings
from firsthand.recipes.dialogue.multimodal_options import PATTERNS, Crossing, SecondNeed
from firsthand.recipes.dialogue.occasions import angle_of_talk, occasion_for_claim
from firsthand.recipes.dialogue.utterances import confused, drawn_intents, draws_by_lot
from firsthand.recipes.dialogue.variants import need_of, variant
from firsthand.schemas import (
    INTENTS,
    Fault,
    Item,
    Utterance,
    digest,
    options_of,
    scenarios,
    seeded,
)
from firsthand.schemas.item_rules import names_any_option, names_option
from firsthand.text.languages import english_only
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
    first_answer: str = ""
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
    values["requests"] = drafter.judges

    def accept(reply: Chosen) -> str:
        return reply.pattern

    return Step("pattern", "writer", question.id, Chosen, values, accept, about=[question])


def has_requests(drafter: Drafter, pattern: object) -> bool:
    """Whether the options are a companion's requests. The talk names two, which takes a judge."""
    return pattern == "rule" and drafter.judges


def cross(drafter: Drafter, question: Item, pattern: str) -> Step[Crossed, Crossing]:
    """Two needs and their options. The source's answer stays the first need's, so the model writes
    only the other three. In a rule that a judge will read, the source's answer is instead the case
    that holds, and all four options are requests."""
    footage = drafter.screen.footage(question)
    requests = has_requests(drafter, pattern)
    source_answer = question.text_of(question.answer)

    def crossing(text: str, needs: tuple[str, str], texts: list[str]) -> tuple[Item, SecondNeed]:
        options = options_of(alike_in_form(texts))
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
        by_lot = requests and bool(reply.first_answer.strip())
        answer = reply.first_answer if by_lot else source_answer
        rows = [
            (reply.first_need.strip(), answer, reply.first_otherwise),
            (reply.second_need.strip(), reply.second_answer, reply.second_otherwise),
        ]
        if by_lot:
            seeded(drafter.settings.seed, "first need", question.id).shuffle(rows)
        needs, texts = (rows[0][0], rows[1][0]), [*rows[0][1:], *rows[1][1:]]
        first, second = crossing(reply.question.strip(), needs, texts)
        if fault := checks.crossing_fault(first, needs, judged=drafter.judges):
            return fault
        cited = dict(enumerate(notes, 1)).get(reply.second_note, "")
        in_note = reply.second_basis == "note" and english_only("twin-not-grounded")
        grounded = {
            "note": names_option(cited, first, second.answer) if in_note else footage is not None,
            "footage": footage is not None,
            "none": False,
        }
        return Crossing(first, second, by_lot or grounded[reply.second_basis], by_lot)

    def meaning(crossed: Crossing) -> MeaningCheck:
        first, second, *_ = crossed
        answer = first.text_of(second.answer)
        return meanings.crossing(first, second.need, answer, [notes], footage)

    def stand_in(text: str) -> Crossing:
        others = [made_up(text, number, words=3) for number in range(3)]
        needs = made_up(text, "first"), made_up(text, "second")
        return Crossing(*crossing(text, needs, [source_answer, *others]), grounded=True)

    notes, lot = notes_within(drafter, question), seeded(drafter.settings.seed, "case", question.id)
    values = _source(drafter, question) | {
        "pattern": PATTERNS[pattern],
        "watching": footage is not None,
        "requests": requests,
        "rival": lot.choice([own.text for own in question.options if own.id != question.answer]),
        "rival_first": lot.random() < 0.5,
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
        meaning=meaning if footage or notes else None,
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


def multimodal(
    drafter: Drafter,
    subject: str,
    planned: Item,
    row: Sequence[Item] = (),
    other_need: str | None = None,
    earlier: Sequence[str] = (),
) -> Step[Any, Item]:
    """The dialogue for an item that has its need, question and options. In a matched set it is
    for the `row` of items with that need, and must tell that need from the other. It replaces
    the `earlier` lines, if there are any."""
    need, notes = need_of(planned), notes_of_clips(drafter, row or [planned])

    def accept(reply: LongExchange | Sequel) -> Item | Fault:
        lines = [need, *reply.lines] if isinstance(reply, Sequel) else reply.lines
        if drafter.judges:
            return with_dialogue(planned, lines, judged=True)
        item = checks.unstated_need_fault(need, lines) or with_dialogue(planned, lines)
        if isinstance(item, Fault):
            return item
        fault = checks.cue_fault(item, need_of(row[0]), other_need) if other_need else None
        return echo(item) or fault or item

    values = _setting(planned, notes) | {"need": need, "other_need": other_need, "earlier": earlier}
    meaning = partial(meanings.multimodal, notes=notes, other_need=other_need)
    step = _dialogue("multimodal", subject, planned, values, accept, meaning)
    return replace(step, schema=LongExchange, small_schema=Sequel)


def contradictory(
    drafter: Drafter, question: Item, siblings: Sequence[Item] = ()
) -> Step[Any, Item]:
    """People assert a wrong option, the lure."""
    wrong = sorted(option.id for option in question.options if option.id != question.answer)
    lure = question.lure or seeded(drafter.settings.seed, "lure", question.id).choice(wrong)
    item = variant(question, scenarios.CONTRADICTORY, lure=lure)
    notes = notes_of_clips(drafter, [own for own in siblings if own.answer != lure] or [question])
    ahead = question.task == NEXT_ACTION or drafter.settings.looks_ahead(question.task)

    def accept(reply: Exchange) -> Item | Fault:
        return with_dialogue(item, reply.lines, judged=drafter.judges)

    occasion = occasion_for_claim(drafter.settings.seed, question, ahead=ahead)
    claim = {
        "claim": question.text_of(lure),
        "ahead": ahead,
        "occasion": occasion,
    }
    values = _setting(question, notes) | claim
    meaning = partial(meanings.contradictory, notes=notes)
    return _dialogue("contradictory", question.id, item, values, accept, meaning)


def on_topic(drafter: Drafter, question: Item, siblings: Sequence[Item] = ()) -> Step[Any, Item]:
    """People talk about the activity, and about none of the options."""
    item, nearby = variant(question, scenarios.ON_TOPIC), notes_nearby(drafter, question)
    seen = [text for text in nearby if not names_any_option(text, question)]
    drifts = not drafter.writer.can.keep_to_topic
    if drifts and not seen:  # "What happens next?" alone would give it no topic
        seen = [_without_options(text, question) for text in nearby[-1:]]

    def accept(reply: Exchange) -> Item | Fault:
        fault = checks.drift_fault(seen or [question.question], reply.lines) if drifts else None
        return fault or with_dialogue(item, reply.lines, judged=drafter.judges)

    notes = notes_of_clips(drafter, siblings or [question])
    values = _setting(question, notes) | {"seen": seen} | on_topic_values(drafter, question)
    meaning = partial(meanings.on_topic, notes=notes)
    return _dialogue("on_topic", question.id, item, values, accept, meaning)


def on_topic_values(drafter: Drafter, question: Item) -> dict[str, str]:
    """The scene, and the side of the activity to talk about."""
    angle = angle_of_talk(drafter.settings.seed, question)
    return {"scene": scene_of(drafter, question), "angle": angle}


def _setting(question: Item, notes: meanings.Notes) -> dict[str, object]:
    options = [option.text for option in question.options]
    return {"clips": notes, "question": question.question, "options": options}


def _without_options(text: str, question: Item) -> str:
    named = stems(" ".join(option.text for option in question.options)) - stems(question.question)
    return " ".join("something" if stems(word) & named else word for word in text.split())


def topics(seed: int, subject: str, count: int) -> list[str]:
    """Everyday topics that have nothing to do with a clip, drawn by lot."""
    drawn = seeded(seed, subject).sample(_TOPICS.split(","), count)
    return [" ".join(topic.split()) for topic in drawn]


def utterance(question: Item, intent: str, seed: int) -> Step[WrittenLine, Utterance]:
    """A line with this intent, on a topic drawn by lot, for when no imported one is left."""

    def said(text: str) -> Utterance:
        return Utterance(
            id="u-" + digest(question.id, text), text=text, intent=intent, source=DRAFTED
        )

    def accept(reply: WrittenLine) -> Utterance | Fault:
        return checks.utterance_fault(question, reply.line.strip()) or said(reply.line.strip())

    (topic,) = topics(seed, question.id, 1)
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


def history(
    drafter: Drafter, question: Item, last: Utterance, scenario: str, offered: Sequence[str] = ()
) -> Step[Any, Item]:
    """The talk that leads up to the `last` line. Off-topic and text-grounded items share it. In
    a text-grounded set, `offered` are the intents that may become its options."""
    if scenario == scenarios.TEXT_GROUNDED:
        item = _intent_question(drafter, question, last)
    else:
        item = variant(question, scenario, extra=question.extra | {"utterance_source": last.source})

    def accept(reply: Exchange) -> Item | Fault:
        lines = [*reply.lines, last.text]
        if drafter.judges:
            return with_dialogue(item, lines, judged=True)
        if scenario == scenarios.TEXT_GROUNDED:
            english_only("answer-given-away (an intent)")  # its label is still in English
        fault = checks.scene_fault(notes_nearby(drafter, question), last.text, reply.lines)
        return fault or with_dialogue(item, lines)

    def meaning(written: Item) -> MeaningCheck:
        if scenario == scenarios.TEXT_GROUNDED:
            return meanings.text_grounded([written], offered)
        return meanings.off_topic(written, notes_of_clips(drafter, [question]))

    values = {"line": last.text, "aim": INTENTS[last.intent]}
    step = _dialogue("history", question.id, item, values, accept, meaning)
    return replace(step, about=[question, last.source])


def _intent_question(drafter: Drafter, question: Item, last: Utterance) -> Item:
    """It asks for the intent of the `last` line, over the question's clip. Where a model judges
    it, no wrong option is easily confused with that intent."""
    apart, lot = drafter.judges, seeded(drafter.settings.seed, "intents", last.id)
    wrong = [i for i in INTENTS if i != last.intent and not (apart and confused(i, last.intent))]
    drawn = drawn_intents(drafter.settings.seed, question)
    if last.intent in drawn and draws_by_lot(drafter.workspace):
        wrong = [intent for intent in drawn if intent != last.intent]
    options = options_of([last.intent, *lot.sample(wrong, 3)])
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
    meaning: Callable[[Item], MeaningCheck],
) -> Step[Any, Item]:
    """A step in which the writer gives `item` its dialogue."""
    return Step(
        prompt,
        "writer",
        subject,
        Exchange,
        values,
        accept,
        about=[item],
        stand_in=partial(with_made_up_dialogue, item),
        small_schema=ShortExchange,
        meaning=meaning,
    )
