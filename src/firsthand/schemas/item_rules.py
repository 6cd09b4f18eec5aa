"""The rules that make an item well-formed, and those of its scenario."""

from collections.abc import Iterator

from firsthand.plugins import PluginError
from firsthand.schemas import scenarios
from firsthand.schemas.item import LETTERS, Item
from firsthand.schemas.kind_rules import Fault, rules_of
from firsthand.text.languages import (
    ENGLISH,
    UNKNOWN,
    checked_language,
    checking_in,
    language_told_by,
)
from firsthand.text.option_text import repeated_options
from firsthand.text.words import mentions, stems

MISSING_PLUGIN = "missing-plugin"
"""The code of the fault that an item has when its kind is not installed."""
REPEATED_OPTION = "duplicate-options"
"""The code of the one fault that keeps an item out of a workspace, but not out of a score."""


def form_faults(item: Item) -> Iterator[Fault]:
    """Yield what makes an item malformed. Such an item is never stored or released.

    Args:
        item: An item of any kind. If that kind is not installed, that is its one fault.
    """
    try:
        rules = rules_of(item.kind)
    except PluginError as error:
        yield Fault(MISSING_PLUGIN, str(error).removesuffix("."))
        return
    yield from _option_faults(item) if rules.has_options else _answer_faults(item)
    yield from rules.faults(item)
    if item.scenario in scenarios.SCENARIOS and not item.dialogue:
        yield Fault("empty-dialogue", f"a {item.scenario} item needs a dialogue")
    if any(clip.end is not None and clip.end <= clip.start for clip in item.clips):
        yield Fault("empty-span", "the clip must end after it starts")


def _option_faults(item: Item) -> Iterator[Fault]:
    ids = [option.id for option in item.options]
    if len(ids) < 2:
        yield Fault("too-few-options", "an item needs at least two options")
    texts = [option.text for option in item.options]
    if repeats := repeated_options(texts):
        letters = " and ".join(LETTERS[place] for place in repeats[0])
        what = f"options {letters} are the same, {texts[repeats[0][0]][:60]!r}"
        yield Fault(REPEATED_OPTION, f"{what}; reword or remove one")
    elif len(set(ids)) < len(ids):
        yield Fault(REPEATED_OPTION, "two options have the same id; reword or remove one")


def _answer_faults(item: Item) -> Iterator[Fault]:
    if not item.answer.strip():
        yield Fault("no-answer", "the item needs a reference answer")
    if item.options or item.lure:
        yield Fault("malformed-row", f"{item.kind} items have no options or lure")


def scenario_faults(item: Item) -> Iterator[Fault]:
    """Yield where an item breaks the rules of its scenario, going by its words.

    Args:
        item: A well-formed item. It is read in Chinese, Japanese, Arabic or Spanish if its
            question is plainly in one of those.
    """
    faults = rules_of(item.kind).scenario_faults(item)
    if item.question.isascii() or not checked_language().is_english:
        return faults
    told = language_told_by(item.question)
    with checking_in(ENGLISH if told == UNKNOWN else told):
        return iter(list(faults))


def names_option(text: str, item: Item, option_id: str) -> bool:
    """Whether `text` has the words that set this option apart from the rest of the item."""
    option, context = option_and_context(item, option_id)
    own = stems(option).difference(*map(stems, context))
    return not (own and own.isdisjoint(stems(text))) and mentions(text, option, context)


def names_any_option(text: str, item: Item) -> bool:
    return any(names_option(text, item, option.id) for option in item.options)


def option_and_context(item: Item, option_id: str) -> tuple[str, list[str]]:
    """An option's text, and the texts whose words do not point to it."""
    others = [option.text for option in item.options if option.id != option_id]
    text = item.text_of(option_id)
    # An action from narration is known by its thing: "it takes ages" is no "Take the knife".
    is_action = item.answer_span and " " in text and len(stems(text)) > 1
    verb = text.split()[:1] if is_action else []
    return text, [item.question, *others, *verb]


def may_be_corrected(item: Item, answer: str) -> bool:
    """Whether the item still passes its scenario's rules with another answer.

    Args:
        item: The item as it was voted on.
        answer: The other answer, as `Item.answer` would hold it.
    """
    changed = item.model_copy(update={"answer": answer})
    if any(form_faults(changed)):
        return False
    return all(fault in scenario_faults(item) for fault in scenario_faults(changed))
