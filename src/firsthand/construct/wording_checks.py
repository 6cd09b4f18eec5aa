"""Checks in code that an item's wording does not point to its answer.

Only clear stand-outs are refused. If an answer could never be the longest option, or the one most
like the others, then avoiding that option would be a shortcut of its own.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations

from firsthand.construct.overruling import first_fault
from firsthand.schemas import Fault, Item
from firsthand.text.languages import checked_language, english_only
from firsthand.text.words import is_question, looks_english, mentions, stems, within, word_count

_BACKSTAGE = re.compile(
    r"\b(captions?|(all|none) of the (above|options)|this (image|picture|photo)|the image)\b",
    re.IGNORECASE,
)
_CLEARLY = 1.5  # times the runner-up
_MORE_WORDS = 3
_MORE_ECHOES = 2


def alike_in_form(texts: Iterable[str]) -> list[str]:
    """Give the options one capitalisation and no full stop, so that none stands out by those."""
    trimmed = [text.strip().removesuffix(".").removesuffix("\u3002") for text in texts]
    return [text[:1].upper() + text[1:] for text in trimmed]


def language_fault(texts: Iterable[str]) -> Fault | None:
    """Whether a text is in English, when the items are to be in another language."""
    language = checked_language()
    if not language.is_english and any(map(looks_english, texts)):
        return Fault("wrong-language", f"it must be written in {language.name}")
    return None


def wording_fault(item: Item) -> Fault | None:
    """The first thing wrong with the words of a drafted question and its options."""
    return first_fault(wording_faults(item))


def wording_faults(item: Item) -> Iterator[Fault | None]:
    answer, wrong = _sides(item, item.answer)
    if not is_question(item.question):
        yield Fault("not-a-question", "the question must end with a question mark")
    yield language_fault([item.question, answer, *wrong])
    everything = " ".join([item.question, answer, *wrong])
    if english_only("mentions-caption") and _BACKSTAGE.search(everything):
        yield Fault("mentions-caption", "the text speaks of captions, an image or other options")
    if mentions(item.question, answer, wrong):
        yield Fault("answer-in-question", "the question names its answer")
    if any(within(a, b) for a, b in permutations([answer, *wrong], 2)):
        yield Fault("overlapping-options", "one option is a special case of another")
    yield stand_out(item, item.answer)
    yield echo(item)


def stand_out(item: Item, option_id: str) -> Fault | None:
    """Whether an option is clearly the longest, or the common centre of the others."""
    text, others = _sides(item, option_id)
    length, longest = word_count(text), max(map(word_count, others))
    if length >= max(longest + _MORE_WORDS, _CLEARLY * longest):
        return Fault("answer-stands-out", f'"{text}" is far longer than the other options')
    own, *rest = _shared_words([text, *others])
    if own >= max(2, _CLEARLY * max(rest)):
        return Fault("answer-is-central", f'the other options read as variations of "{text}"')
    return None


def echo(item: Item) -> Fault | None:
    """Whether the dialogue and question repeat clearly more of the answer than of any other."""
    said = stems(" ".join([item.question, *(turn.text for turn in item.dialogue)]))
    answer, wrong = _sides(item, item.answer)
    if len(said & stems(answer)) < max(len(said & stems(text)) for text in wrong) + _MORE_ECHOES:
        return None
    # The words are not named, since a writer of dialogue may not learn the answer.
    return Fault("answer-echoed", "what is said or asked repeats words of the answer; say less")


def _sides(item: Item, option_id: str) -> tuple[str, list[str]]:
    return item.text_of(option_id), [o.text for o in item.options if o.id != option_id]


def _shared_words(texts: Sequence[str]) -> list[int]:
    """For each text, how often its words recur in the others. Words common to all do not count."""
    each = [stems(text) for text in texts]
    common = set.intersection(*each)
    return [
        sum(len(own & other - common) for m, other in enumerate(each) if m != n)
        for n, own in enumerate(each)
    ]
