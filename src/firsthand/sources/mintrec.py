"""MIntRec's utterances: `text` and one of twenty intents as `label`."""

import re
from typing import Any

from firsthand.schemas import INTENTS, Utterance, digest
from firsthand.schemas.item import MAX_TEXT
from firsthand.sources import cells
from firsthand.text.words import plain

REQUIRED = ("text", "label")


def _key(label: str) -> str:
    return re.sub(r"[\s_-]+", "", label.casefold()).replace("ize", "ise")


_INTENTS = {_key(intent): intent for intent in INTENTS}


def read_utterance(fields: dict[str, Any], source: str) -> Utterance:
    """One row as an utterance. Raises ValueError."""
    text, label = (cells.text(fields.get(column, ""), column) for column in REQUIRED)
    if not 0 < len(text) <= MAX_TEXT:
        raise ValueError(f"the text must have 1 to {MAX_TEXT:,} characters")
    if _key(label) not in _INTENTS:
        raise ValueError(f"label {label[:40]!r} is not one of MIntRec's: {', '.join(INTENTS)}")
    intent = _INTENTS[_key(label)]
    return Utterance(id="u-" + digest(plain(text), intent), text=text, intent=intent, source=source)
