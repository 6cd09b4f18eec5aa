"""What each scenario's writer is told, and what is checked in its reply."""

from typing import Any

from pydantic import BaseModel

from firsthand.construct.dialogue_lines import (
    Exchange,
    LongExchange,
    Sequel,
    ShortExchange,
    with_dialogue,
)
from firsthand.construct.drafter import Drafter, Step
from firsthand.construct.window_questions import NEXT_ACTION
from firsthand.construct.wording_checks import echo
from firsthand.schemas import INTENTS, Fault, Item, Utterance, options_of, scenarios, seeded
from firsthand.schemas.rules import names_any_option, names_option
from firsthand.schemas.text import stems, words

INTENT_QUESTION = "What is the intent of the last line of the dialogue?"
_NEARBY = 30.0
_SUFFIXES = {
    scenarios.MULTIMODAL: "multimodal",
    scenarios.CONTRADICTORY: "contradictory",
    scenarios.ON_TOPIC: "on-topic",
    scenarios.OFF_TOPIC: "off-topic",
    scenarios.TEXT_GROUNDED: "text",
}


class Need(BaseModel):
    need: str


def variant_name(name: str, scenario: str) -> str:
    return f"{name}.{_SUFFIXES[scenario]}"


def item_id(question: Item, scenario: str) -> str:
    return variant_name(question.id, scenario)


def variant(question: Item, scenario: str, /, **changes: object) -> Item:
    fields: dict[str, object] = {"id": item_id(question, scenario), "scenario": scenario}
    fields |= dict.fromkeys(("lure", "twin", "set"))
    return question.model_copy(update=fields | changes)


def nearby(drafter: Drafter, question: Item) -> list[str]:
    """What happens in the clip and just before it: captions, narration, a `narration` column."""
    clip, footage = question.clip, drafter.workspace.footage
    captions = footage.captions(clip.recording) if clip.recording else []
    seen = [c.text for c in captions if c.end > clip.start - _NEARBY and c.start < (clip.end or 0)]
    barred = [
        n for n, s in drafter.settings.sources.items() if s.local_only and drafter.writer.hosted
    ]
    seen += footage.narration(clip.video, clip.start - _NEARBY, clip.end, without=barred)
    return [*seen, *own_narration(question)][-20:]


def own_narration(question: Item) -> list[str]:
    """The lines in the `narration` column of an imported question."""
    lines: list[str] = []
    for column, value in question.extra.items():
        if column.casefold() == "narration":
            lines += map(str, value) if isinstance(value, list) else str(value).splitlines()
    return lines


def _exchange(drafter: Drafter) -> type[ShortExchange | Exchange]:
    return ShortExchange if drafter.writer.small else Exchange


def constraint(drafter: Drafter, question: Item) -> Step[Need, Item]:
    """A small writer's whole plan: a need that points to the answer among the source's options."""

    def accept(reply: Need) -> Item | Fault:
        if not 3 <= len(words(reply.need)) <= 80:
            return Fault("no-constraint", "give the need in a sentence")
        if names_option(f"{reply.need} {question.question}", question, question.answer):
            return Fault("answer-given-away", "the need or the question names the answer")
        extra = question.extra | {"constraint": reply.need.strip()}
        return variant(question, scenarios.MULTIMODAL, extra=extra)

    values = {
        "question": question.question,
        "answer": question.text_of(question.answer),
        "wrong": [option.text for option in question.options if option.id != question.answer],
        "seen": nearby(drafter, question),
    }
    return Step("constraint", "writer", question.id, Need, values, accept, about=[question])


def multimodal(subject: str, planned: Item, *, small: bool = False) -> Step[Any, Item]:
    """The dialogue for an item that has its need, question and options."""
    need = str(planned.extra["constraint"])

    def accept(reply: LongExchange | Sequel) -> Item | Fault:
        lines = [need] * small + reply.lines
        if 3 * len(stems(need) & stems(" ".join(lines))) < len(stems(need)):
            return Fault("no-constraint", "the lines do not state the need")
        item = with_dialogue(planned, lines)
        return item if isinstance(item, Fault) else echo(item) or item

    values = {"need": need, "question": planned.question}
    return Step(
        "multimodal",
        "writer",
        subject,
        Sequel if small else LongExchange,
        values,
        accept,
        about=[planned],
    )


def contradictory(drafter: Drafter, question: Item) -> Step[Any, Item]:
    wrong = sorted(option.id for option in question.options if option.id != question.answer)
    lure = question.lure or seeded(drafter.settings.seed, "lure", question.id).choice(wrong)
    item = variant(question, scenarios.CONTRADICTORY, lure=lure)
    values = {
        "question": question.question,
        "claim": question.text_of(lure),
        "ahead": question.task == NEXT_ACTION or drafter.settings.looks_ahead(question.task),
    }

    def accept(reply: Exchange) -> Item | Fault:
        return with_dialogue(item, reply.lines)

    return Step(
        "contradictory", "writer", question.id, _exchange(drafter), values, accept, about=[question]
    )


def on_topic(drafter: Drafter, question: Item) -> Step[Any, Item]:
    item = variant(question, scenarios.ON_TOPIC)
    notes = nearby(drafter, question)
    seen = [text for text in notes if not names_any_option(text, question)]
    if drafter.writer.small and not seen:  # "What happens next?" alone would give it no topic
        seen = [_without_options(text, question) for text in notes[-1:]]

    def accept(reply: Exchange) -> Item | Fault:
        # A large model can stay on a topic without reusing a word. A small one has drifted.
        topic = stems(" ".join(seen or [question.question]))
        if drafter.writer.small and topic and not topic & stems(" ".join(reply.lines)):
            return Fault("not-on-topic", "the lines have nothing to do with the activity")
        return with_dialogue(item, reply.lines)

    values = {"question": question.question, "seen": seen}
    return Step(
        "on_topic", "writer", question.id, _exchange(drafter), values, accept, about=[question]
    )


def _without_options(text: str, question: Item) -> str:
    named = stems(" ".join(option.text for option in question.options)) - stems(question.question)
    return " ".join("something" if stems(word) & named else word for word in text.split())


def history(
    drafter: Drafter, question: Item, utterance: Utterance, scenario: str
) -> Step[Any, Item]:
    extra = {"utterance_source": utterance.source}
    item = variant(question, scenario, extra=question.extra | extra)
    if scenario == scenarios.TEXT_GROUNDED:
        rng = seeded(drafter.settings.seed, "intents", utterance.id)
        others = rng.sample([intent for intent in INTENTS if intent != utterance.intent], 3)
        options = options_of([utterance.intent, *others])
        item = variant(
            question,
            scenario,
            question=INTENT_QUESTION,
            question_id=utterance.id,
            options=tuple(sorted(options, key=lambda option: option.id)),
            answer=options[0].id,
            answer_span=None,
            task="intent",
            source=utterance.source,
            extra={},
        )
    scene = stems(" ".join(nearby(drafter, question))) - stems(utterance.text)

    def accept(reply: Exchange) -> Item | Fault:
        if len(scene & stems(" ".join(reply.lines))) > max(2, len(scene) // 4):
            return Fault("not-off-topic", "the lines touch on what the video shows")
        return with_dialogue(item, [*reply.lines, utterance.text])

    values = {"line": utterance.text, "aim": INTENTS[utterance.intent]}
    return Step(
        "history",
        "writer",
        question.id,
        _exchange(drafter),
        values,
        accept,
        about=[question, utterance.source],
    )
