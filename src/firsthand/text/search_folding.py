"""Text as a search compares it. The report's script is given the same table."""

import re
import unicodedata

# Other marks stay, as they tell words apart in Japanese, Hindi or Thai.
_IGNORED = (
    (0x0300, 0x036F),  # the accents of Latin, Greek and Cyrillic letters
    (0x0591, 0x05BD),  # Hebrew points
    (0x05C1, 0x05C2),
    (0x0640, 0x0640),  # the stroke that stretches an Arabic word
    (0x064B, 0x065F),  # Arabic vowel marks and hamza
    (0x0670, 0x0670),
    (0x00AD, 0x00AD),  # soft hyphen
    (0x200B, 0x200F),  # joiners and direction marks
    (0x202A, 0x202E),
    (0x2066, 0x2069),
)
_TYPED_AS = {
    "'": "\u2018\u2019\u201a\u201b\u2032\u02bc\u2039\u203a",
    '"': "\u201c\u201d\u201e\u201f\u00ab\u00bb",
    "-": "\u2010\u2012\u2013\u2014\u2015\u2212",
    "ss": "ß",
    "ae": "æ",
    "oe": "œ",
    "o": "ø",
    "l": "ł",
    "d": "đ",
    "i": "\u0131",  # Turkish dotless i
    "\u03c3": "\u03c2",  # Greek final sigma
    "\u0627": "\u0671",  # Arabic alef wasla
    "\u064a": "\u0649",  # Arabic dotless yeh
}
FOLDED = {chr(code): "" for first, last in _IGNORED for code in range(first, last + 1)} | {
    character: typed for typed, characters in _TYPED_AS.items() for character in characters
}
"""What each character becomes, once the text is decomposed and in lower case."""
_FOLDABLE = re.compile(f"[{''.join(FOLDED)}]")


def fold(text: str) -> str:
    """The text without its case, accents and vowel marks, and with plain quotes and dashes.

    Args:
        text: A query, or the text that is searched.
    """
    apart = unicodedata.normalize("NFKD", text).lower()
    return unicodedata.normalize("NFC", _FOLDABLE.sub(lambda found: FOLDED[found[0]], apart))
