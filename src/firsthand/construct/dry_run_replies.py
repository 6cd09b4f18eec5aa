"""Made-up text and replies, which take the place of a model's in a dry run."""

import hashlib
from typing import Any

from firsthand.schemas import digest

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
_SENTENCE = 12  # words; a model's sentences are about as long, so token counts come out right


def made_up(*seed: object, words: int = _SENTENCE) -> str:
    """Nonsense words that depend on `seed` alone. Those of two seeds almost never share a word."""
    lots = hashlib.shake_128(digest(*seed).encode()).digest(4 * words)
    syllables = [_SYLLABLES[lot % len(_SYLLABLES)] for lot in lots]
    return " ".join("".join(syllables[n : n + 4]) for n in range(0, len(syllables), 4))


def filled_in(schema: dict[str, Any], *seed: object) -> object:
    """A value that fits a JSON schema: made-up sentences, the first choice, true, and the least
    number or length that it allows."""
    if "anyOf" in schema:
        return filled_in(schema["anyOf"][0], *seed)
    if "enum" in schema:
        return schema["enum"][0]
    match schema.get("type"):
        case "object":
            fields = schema.get("properties", {})
            return {name: filled_in(field, *seed, name) for name, field in fields.items()}
        case "array":
            count = schema.get("minItems") or 1
            return [filled_in(schema.get("items", {}), *seed, n) for n in range(count)]
        case "integer" | "number":
            return schema.get("minimum", 0)
        case "boolean":
            return True
    return made_up(*seed)
