"""The lines of a dialogue as a model writes them, and the checks that all scenarios share."""

import re
from collections.abc import Sequence
from itertools import combinations

from pydantic import BaseModel, Field

from firsthand.construct.overruling import first_fault
from firsthand.construct.wording_checks import language_fault
from firsthand.schemas import Fault, Item, Turn, form_faults, scenario_faults
from firsthand.text.languages import english_only
from firsthand.text.words import overlap, plain, spoken_length, stems

# The same in every scenario, so that the names do not say which one an item is.
SPEAKERS = ("Camera wearer", "Companion")
_CERTAIN = ("wrong-length", "no-lure")  # the faults of a scenario that need no reading
SPEAKER_SENSES = dict.fromkeys(SPEAKERS, "a speaker's label in a transcript, of either gender")
_LABEL = re.compile(r"^\s*(camera wearer|companion|speaker ?\w|[AB])\s*:\s*", re.IGNORECASE)
_BACKSTAGE = re.compile(
    r"\b(captions?|(correct|right|wrong) (answer|option)|option [A-D]|(the|this) dialogue)\b",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"[{}\[\]]")


class ShortExchange(BaseModel):
    lines: list[str] = Field(min_length=2, max_length=3)


class Sequel(BaseModel):
    lines: list[str] = Field(min_length=3, max_length=3)


class Exchange(BaseModel):
    lines: list[str] = Field(min_length=2, max_length=5)


class LongExchange(BaseModel):
    lines: list[str] = Field(min_length=4, max_length=5)


def turns(lines: Sequence[str]) -> tuple[Turn, ...] | Fault:
    """The lines as turns that alternate between the speakers, if they read as speech."""
    texts = [_LABEL.sub("", line).strip() for line in lines]
    lengths = {text: spoken_length(text) for text in texts}
    if not all(1 <= length <= 80 for length in lengths.values()):
        return Fault("bad-line", "each line must be one to three spoken sentences")
    for (a, own), (b, theirs) in combinations([(text, stems(text)) for text in texts], 2):
        if plain(a) == plain(b) or (lengths[a] > 3 and own & theirs and overlap(a, b) > 0.8):
            return Fault("repeated-line", "two lines say the same")
    if fault := language_fault(texts):
        return fault
    said = " ".join(texts)
    if _MARKUP.search(said) or (english_only("out-of-character") and _BACKSTAGE.search(said)):
        return Fault("out-of-character", "the speakers talk about the task or use markup")
    return tuple(Turn(speaker=SPEAKERS[n % 2], text=text) for n, text in enumerate(texts))


def with_dialogue(item: Item, lines: Sequence[str], *, judged: bool = False) -> Item | Fault:
    """The item with this dialogue, or the first rule of its scenario that the dialogue breaks.

    If the dialogue will be `judged`, the rules that go by word stems are left to the judge.
    """
    dialogue = turns(lines)
    if isinstance(dialogue, Fault):
        return dialogue
    item = item.model_copy(update={"dialogue": dialogue})
    broken = (fault for fault in scenario_faults(item) if not judged or fault.code in _CERTAIN)
    return next(form_faults(item), None) or first_fault(broken) or item


def with_made_up_dialogue(item: Item, text: str) -> Item:
    """For a dry run."""
    dialogue = tuple(Turn(speaker=speaker, text=text) for speaker in 2 * SPEAKERS)
    return item.model_copy(update={"dialogue": dialogue})
