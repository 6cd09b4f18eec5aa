"""A reply without its packaging: thinking, JSON, tags, LaTeX and Markdown."""

import json
import re
import unicodedata

_THOUGHT = r"(?:think|thinking|thought|reasoning)"
_THOUGHT_ENDS = re.compile(rf"</{_THOUGHT}>", re.IGNORECASE)
_THOUGHT_BEGINS = re.compile(rf"<{_THOUGHT}>", re.IGNORECASE)
_KEYS = ("finalanswer", "answer", "correctanswer", "choice", "option", "letter", "prediction")
_SIGNS = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\u2212\u3002\u3001", "''\"\"---.,")
# Every repeat is bounded or cannot fail, which keeps the time linear.
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"\\(?:text|math)[a-z]{0,4}\{([^{}]{0,300})\}", r"\1"),
        (r"\\boxed\{([^{}]{0,300})\}", r"\nFinal answer: \1\n"),
        (r"<answer>|<\|begin_of_box\|>", "\nFinal answer: "),
        (r"</?[a-z|][a-z_|]{0,30}>|```[a-z]{0,10}", "\n"),
        (r"\*\*([a-z])\*\*", r"(\1)"),
        (r"\\[()\[\]]|[*`]|#(?!\d)|\$(?!\d)", ""),
        (r"[^\S\n]+|_+", " "),
        (r" ?\n\s*(?:[->\u2022] )?", "\n"),
        (r"  +", " "),
    ]
]


def tidy(text: str) -> str:
    """Plain text with single spaces and single line breaks."""
    text = "\n" + unicodedata.normalize("NFKC", text).translate(_SIGNS)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text.strip()


def aloud(reply: str) -> str:
    """The reply without its thinking. Thinking that never ends says nothing."""
    return _THOUGHT_BEGINS.split(_THOUGHT_ENDS.split(reply)[-1], maxsplit=1)[0]


def unwrapped(reply: str) -> str:
    return tidy(_from_json(aloud(reply)))


def _from_json(text: str) -> str:
    """The answer field of a reply that is a JSON object. Its other fields are not read."""
    body = text.strip().strip("`").removeprefix("json").strip()
    if not body.startswith("{"):
        return text
    try:
        fields = {re.sub(r"[\W_]", "", k.casefold()): v for k, v in json.loads(body).items()}
    except (ValueError, RecursionError):
        return text
    value = next((fields[key] for key in _KEYS if key in fields), None)
    if value is None and len(fields) == 1 and not fields.keys() & {"reasoning", "error"}:
        (value,) = fields.values()
    values = value if isinstance(value, list) else [value]
    return " or ".join(str(v) for v in values if isinstance(v, str | int | float))
