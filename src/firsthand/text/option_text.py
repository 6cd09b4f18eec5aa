"""When two texts are the same option, and which option a text names.

The case and punctuation of a sentence do not matter: "Open the door." is "open the door". Those of
a number, a unit or a formula do: 5 is not -5 or 5!, and mW is not MW.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache

from .words import STOP_WORDS, plain, unpunctuated

_LETTERS = re.compile(r"[^\W\d_]+")
_WITH_A_CAPITAL = re.compile(r"(?<![^\W\d_])[a-z]*[^\W\d_a-z][^\W\d_]*")  # or an accent
_ENDS_IN_A_NUMBER = re.compile(r"\d ?\Z")
_SHORT_WORDS = frozenset(word for word in STOP_WORDS if len(word) == 2) - {"us"}
_SHORT_WORDS |= {"go", "ok", "pm", "tv"}
_AFTER_A_WORD = r"(?<=[^\W\d_]{2}.)"
# A pattern that starts with its mark, and only then looks back, is quicker to search for.
_SENTENCE_MARK = re.compile(
    r"[.,;:!?\u2014-](?:"
    rf"(?<=[.,;:!?]){_AFTER_A_WORD}[.,;:!?]*(?= |$)"
    r"|(?<=[.,;])(?<![.,;].)$"
    rf"|(?<=\u2014){_AFTER_A_WORD}"
    rf"|(?<=-){_AFTER_A_WORD}(?=[^\W\d_]{{2}})"
    r"|(?<=[^\W\d_]-)(?=[^\W\d_]{3})"
    r")"
)
_QUOTED = re.compile(
    r"""["'\u2018\u201c](?<!\S.)([^"\u201c\u201d]{1,200}?)["'\u201d](?![^\s.,;:!?])"""
)
_PLAIN_WORDS = re.compile(r"[A-Za-z][a-z]{2,}(?: (?:[a-z]+|I))*\.?")
_OTHER_SYMBOLS = ("<super>", "<sub>", "<fraction>", "<font>", "<circle>")


def _usual_characters(text: str) -> str:
    """With full-width letters and ligatures spelled out. A power stays one, so 10² is not 102."""
    if text.isascii():
        return text
    characters = (
        character
        if unicodedata.decomposition(character).startswith(_OTHER_SYMBOLS)
        else unicodedata.normalize("NFKC", character)
        for character in unicodedata.normalize("NFC", text)
    )
    return "".join(characters).replace("\u2019", "'")


def _is_ordinary(word: str) -> bool:
    """Whether it is a word in a usual case, and not a symbol such as x, Co, kWh or AaBb."""
    usual_case = word.isupper() or word[1:] == word[1:].lower()
    return usual_case and (len(word) > 2 or word.lower() in _SHORT_WORDS)


def _lower_case_words(text: str) -> str:
    """The text in lower case, but for its symbols."""
    is_prose = any(map(_is_ordinary, _LETTERS.findall(text)))

    def lowered(found: re.Match[str]) -> str:
        word, start = found[0], found.start()
        if _is_ordinary(word):
            return word.lower()
        is_unit = _ENDS_IN_A_NUMBER.search(text[max(0, start - 2) : start])
        # In a sentence, the first capital of "A jug" or "Mr Li" tells nothing.
        return word.lower() if is_prose and word.istitle() and not is_unit else word

    return _WITH_A_CAPITAL.sub(lowered, text)


@lru_cache(maxsize=2**16)
def option_key(text: str) -> str:
    """Equal for texts that differ only in spacing, or in the case and punctuation of a sentence.

    >>> option_key("Open the door.") == option_key("open the door")
    True
    >>> option_key("5 mW") == option_key("5 MW")
    False
    """
    if _PLAIN_WORDS.fullmatch(text):  # as most options are. The same key, sooner
        return text.lower().removesuffix(".")
    spaced = " ".join(_usual_characters(text).split())
    bare = _SENTENCE_MARK.sub(" ", _QUOTED.sub(r"\1", spaced))
    return _lower_case_words(" ".join(bare.split()) or spaced)


def repeated_options(texts: Sequence[str]) -> list[list[int]]:
    """The places, from 0, of each option that is given more than once.

    Three or more spellings of the same words, no two alike, are a question about spelling.
    """
    # With the looser form in the key too, no item that an earlier version stored has a repeat.
    loose, places = list(map(unpunctuated, texts)), defaultdict(list)
    if len(set(loose)) == len(texts):
        return []
    for place, text in enumerate(texts):
        places[option_key(text), loose[place]].append(place)
    return [
        same
        for same in places.values()
        if len(same) == 2 or len({texts[place].strip() for place in same}) < len(same)
    ]


def options_named(text: str, options: Sequence[str]) -> list[int]:
    """The places, from 0, of the options that have this text. More than one leaves it open.

    The closest spelling wins, so "MW" names one of mW and MW, and "mw" both. Of an option that is
    repeated, the first counts.
    """
    forms: tuple[Callable[[str], str], ...] = (str.strip, option_key, plain)
    for form in forms:
        wanted = form(text)
        if found := [place for place, option in enumerate(options) if form(option) == wanted]:
            first = {place: same[0] for same in repeated_options(options) for place in same}
            return sorted({first.get(place, place) for place in found})
    return []


def is_named(text: str, options: Sequence[str], place: int) -> bool:
    """Whether `text` fits the option at this place as well as it fits any other."""
    same = next((same for same in repeated_options(options) if place in same), [place])
    return any(named in same for named in options_named(text, options))
