"""Steps in which a large writer gives a matched set several dialogues in one call."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from firsthand.construct.clip_notes import notes_of_clips
from firsthand.construct.dialogue_lines import with_dialogue, with_made_up_dialogue
from firsthand.construct.drafter import Drafter, Step
from firsthand.construct.matched.matcher import OPTIONS
from firsthand.recipes.dialogue import meanings
from firsthand.recipes.dialogue.scenario_items import DialogueContext
from firsthand.recipes.dialogue.steps import DRAFTED, INTENT_QUESTION, on_topic_values, topics
from firsthand.recipes.dialogue.variants import variant
from firsthand.schemas import INTENTS, Fault, Item, digest, options_of, scenarios

_FEWEST_LINES, _MOST_LINES = 3, 5


class TwoTalks(BaseModel):
    on_topic: list[str]
    off_topic: list[str]


class IntentTalk(BaseModel):
    intent: str
    lines: list[str]


class IntentTalks(BaseModel):
    talks: list[IntentTalk]


def in_one_call(context: DialogueContext, *prompts: str) -> bool:
    """Whether one call may stand for these `prompts`. It may not while there are imported
    utterances to end on, or if the workspace has its own copy of one of the prompts."""
    drafter = context.drafter
    copied = any((drafter.workspace.prompts / f"{name}.jinja").exists() for name in prompts)
    return drafter.judges and not copied and not context.utterances.imported


def distracting_talks(
    drafter: Drafter, question: Item, siblings: Sequence[Item]
) -> Step[TwoTalks, list[Item]]:
    """The on-topic dialogue and the off-topic one."""
    notes = notes_of_clips(drafter, siblings)
    extra = question.extra | {"utterance_source": DRAFTED}
    pair = (
        variant(question, scenarios.ON_TOPIC),
        variant(question, scenarios.OFF_TOPIC, extra=extra),
    )
    values = {
        "clips": notes,
        "question": question.question,
        "options": [option.text for option in question.options],
        "topic": topics(drafter.settings.seed, question.id, 1)[0],
        **on_topic_values(drafter, question),
    }
    return Step(
        "distracting_talks",
        "writer",
        question.id,
        TwoTalks,
        values,
        lambda reply: _with_dialogues(pair, [reply.on_topic, reply.off_topic]),
        about=list(siblings),
        stand_in=lambda text: [with_made_up_dialogue(item, text) for item in pair],
        meaning=lambda items: meanings.on_and_off_topic(items[0], items[1], notes),
    )


def intent_talks(
    drafter: Drafter, question: Item, subject: str, intents: Sequence[str]
) -> Step[IntentTalks, list[Item]]:
    """Four dialogues, which end with the four of these `intents` that the writer picks."""

    def asking(chosen: Sequence[str]) -> list[Item]:
        options = options_of(chosen)
        shared: dict[str, Any] = {"question": INTENT_QUESTION, "options": tuple(options)}
        shared |= {"task": "intent", "source": DRAFTED, "answer_span": None, "extra": {}}
        return [
            variant(
                question,
                scenarios.TEXT_GROUNDED,
                answer=option.id,
                question_id="u-" + digest(subject, option.id),
                **shared,
            )
            for option in options
        ]

    def accept(reply: IntentTalks) -> list[Item] | Fault:
        known = {intent.casefold(): intent for intent in intents}
        chosen = [known.get(talk.intent.strip().casefold(), "") for talk in reply.talks]
        if not (all(chosen) and len(chosen) == len(set(chosen)) == OPTIONS):
            return Fault("wrong-intents", "write four talks, each for another of the given labels")
        return _with_dialogues(asking(chosen), [talk.lines for talk in reply.talks])

    values = {
        "intents": [(intent, INTENTS[intent]) for intent in intents],
        "topics": topics(drafter.settings.seed, subject, OPTIONS),
    }
    return Step(
        "intent_talks",
        "writer",
        subject,
        IntentTalks,
        values,
        accept,
        about=[question],
        stand_in=lambda text: [
            with_made_up_dialogue(item, f"{text} {item.answer}")
            for item in asking(intents[:OPTIONS])
        ],
        meaning=meanings.text_grounded,
    )


def _with_dialogues(items: Sequence[Item], talks: Sequence[Sequence[str]]) -> list[Item] | Fault:
    written = []
    for item, lines in zip(items, talks, strict=True):
        if not _FEWEST_LINES <= len(lines) <= _MOST_LINES:
            return Fault("wrong-length", f"each talk has {_FEWEST_LINES} to {_MOST_LINES} lines")
        if isinstance(spoken := with_dialogue(item, lines, judged=True), Fault):
            return spoken
        written.append(spoken)
    if len({item.dialogue for item in written}) < len(written):
        return Fault("repeated-line", "two of the talks are the same")
    return written
