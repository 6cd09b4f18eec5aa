"""The rules that make an item well-formed, and those of its scenario."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from firsthand.schemas import scenarios
from firsthand.schemas.item import Item
from firsthand.schemas.text import asserts, mentions, stems, unpunctuated


class Fault(NamedTuple):
    code: str
    detail: str

    def __str__(self) -> str:
        return f"{self.detail} ({self.code})"


def form_faults(item: Item) -> Iterator[Fault]:
    """What keeps an item from being asked at all. Such an item is never stored or released."""
    yield from _choice_faults(item) if item.kind == "choice" else _open_faults(item)
    if item.kind == "decision" or item.oracle:
        yield from _decision_faults(item)
    if item.scenario in scenarios.SCENARIOS and not item.dialogue:
        yield Fault("empty-dialogue", f"a {item.scenario} item needs a dialogue")
    if any(clip.end is not None and clip.end <= clip.start for clip in item.clips):
        yield Fault("empty-span", "the clip must end after it starts")


def _open_faults(item: Item) -> Iterator[Fault]:
    if not item.answer.strip():
        yield Fault("no-answer", "the item needs a reference answer")
    if item.options or item.lure:
        yield Fault("malformed-row", f"{item.kind} items have no options or lure")
    first = [(turn.clip, turn.question, turn.answers[0]) for turn in item.turns[:1]]
    if item.kind == "episode" and first != [(item.clip, item.question, item.answer)]:
        detail = "an episode needs turns, and the clip, question and answer of the first"
        yield Fault("malformed-row", detail)


def _decision_faults(item: Item) -> Iterator[Fault]:
    oracle = item.oracle
    if item.kind != "decision" or not oracle or item.answer != oracle.answer:
        yield Fault("malformed-row", "a decision item needs an oracle that its answer agrees with")
        return
    if oracle.need == "none" and (oracle.time is not None or oracle.steps):
        yield Fault("malformed-row", "where no help is needed there is no time and no step")
    if item.scenario in scenarios.DECISION_SCENARIOS and (
        (item.scenario == scenarios.NO_ASSISTANCE) != (oracle.need == "none")
    ):
        yield Fault("malformed-row", "no_assistance is the one scenario that needs no help")
    times = [oracle.time or 0, *(turn.time or 0 for turn in item.dialogue)]
    if item.clip.end is not None and max(times) > round(item.clip.end - item.clip.start, 6):
        yield Fault("time-outside-clip", "times count from the clip's start, and end with it")


def _choice_faults(item: Item) -> Iterator[Fault]:
    ids = [option.id for option in item.options]
    if len(ids) < 2:
        yield Fault("too-few-options", "an item needs at least two options")
    texts = {unpunctuated(option.text) for option in item.options}
    if len(texts) < len(ids) or len(set(ids)) < len(ids):
        yield Fault("duplicate-options", "two options are the same; reword or remove one")
    if item.answer not in ids:
        yield Fault("answer-not-an-option", "the answer must be one of the options")
    if item.lure is not None and item.lure not in ids:
        yield Fault("lure-not-an-option", "the lure must be one of the options")
    if item.lure == item.answer:
        yield Fault("lure-is-answer", "the lure must be a wrong option")


def scenario_faults(item: Item) -> Iterator[Fault]:
    """Where a well-formed item breaks the rules of its scenario, going by its words."""
    if item.kind != "choice" or item.scenario not in scenarios.SCENARIOS:
        return
    said = "\n".join(turn.text for turn in item.dialogue)
    # In a text-grounded item the last line is the evidence, so "thank you" may mean Thank.
    history = "\n".join(turn.text for turn in item.dialogue[:-1])
    checked = history if item.scenario == scenarios.TEXT_GROUNDED else said
    if names_option(checked, item, item.answer):
        yield Fault("answer-given-away", "the dialogue names the answer")

    match item.scenario:
        case scenarios.MULTIMODAL if not 4 <= len(item.dialogue) <= 5:
            yield Fault("wrong-length", "the dialogue must have 4 or 5 turns")
        case scenarios.CONTRADICTORY if item.lure is None:
            yield Fault("no-lure", "the wrong option that the dialogue claims is not recorded")
        case scenarios.CONTRADICTORY if item.lure:
            if not any(asserts(t.text, *_set_apart(item, item.lure)) for t in item.dialogue):
                yield Fault("lure-not-asserted", "no line states the claim plainly as a fact")
            if _hinted(item, said):
                yield Fault("second-lure", "the dialogue also names another option")
        case scenarios.MULTIMODAL | scenarios.ON_TOPIC | scenarios.OFF_TOPIC if _hinted(item, said):
            yield Fault("option-named", "the dialogue names one of the options")
        case scenarios.OFF_TOPIC if len(stems(said) & stems(item.question)) > 1:
            yield Fault("not-off-topic", "the dialogue touches on the question's subject")
        case scenarios.TEXT_GROUNDED if len(item.dialogue) < 2:
            yield Fault("wrong-length", "the last line needs a history before it")


def names_option(text: str, item: Item, option_id: str) -> bool:
    option, context = _set_apart(item, option_id)
    own = _stems(option).difference(*map(_stems, context))
    return not (own and own.isdisjoint(_stems(text))) and mentions(text, option, context)


@lru_cache(maxsize=256)
def _stems(text: str) -> frozenset[str]:
    """An item's few texts are compared with each other many times, and mostly share no word."""
    return frozenset(stems(text))


def names_any_option(text: str, item: Item) -> bool:
    return any(names_option(text, item, option.id) for option in item.options)


def _set_apart(item: Item, option_id: str) -> tuple[str, list[str]]:
    """An option's text, and the texts whose words do not point to it."""
    others = [option.text for option in item.options if option.id != option_id]
    text = item.text_of(option_id)
    # An action from narration is known by its thing: "it takes ages" is no "Take the knife".
    verb = text.split()[:1] if item.answer_span and len(_stems(text)) > 1 else []
    return text, [item.question, *others, *verb]


def _hinted(item: Item, said: str) -> bool:
    wrong = (option.id for option in item.options if option.id not in (item.answer, item.lure))
    return any(names_option(said, item, option_id) for option_id in wrong)


def may_be_corrected(item: Item, answer: str) -> bool:
    """Whether the item still passes its scenario's rules with another option as its answer."""
    changed = item.model_copy(update={"answer": answer})
    if any(form_faults(changed)):
        return False
    return all(fault in scenario_faults(item) for fault in scenario_faults(changed))
