"""A reply without its packaging: thinking, JSON, tags, LaTeX and Markdown."""

import json
import re
import unicodedata

from .other_languages import with_english_cues

_THOUGHT = r"(?:think|thinking|thought|reasoning)"
_THOUGHT_ENDS = re.compile(
    rf"(?i:</{_THOUGHT}>)|\u25c1/think\u25b7|\[/THINK\]|<\|end_of_thought\|>|assistantfinal|"
    r"<\|channel\|>final(?:<\|message\|>)?"
)
_THOUGHT_BEGINS = re.compile(
    rf"(?i:<{_THOUGHT}>)|\u25c1think\u25b7|\[THINK\]|<\|begin_of_thought\|>|<\|channel\|>analysis"
)
# The end of a prompt that was echoed.
_TURN_BEGINS = re.compile(r"\[/INST\]|\bASSISTANT:|<\|im_start\|>assistant|\nassistant\n")
# The instruction of a prompt, said back. A letter in it is an example.
_INSTRUCTION = re.compile(
    r"(?:^|(?<=[.?] ))(?:Please )?(?:[Aa]nswer|[Rr]espond|[Rr]eply) (?:only )?with (?:only )?"
    r"(?:the|an?) (?:option's |single )?letter(?:\([^()\n]{0,60}\)|[^.:(\n]){0,150}+\.",
    re.MULTILINE,
)
_TAGGED_LAST = re.compile(r"<answer>[^<]{1,300}</answer>\s*\Z", re.IGNORECASE)
_ANSWER_KEY = re.compile(
    r"(?:best|correct|selected|chosen|predicted|final|my)(?:answer|option|choice|letter)"
)
_SHARP = re.compile(r"(?<=\b[A-Za-z])#")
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


def readable(text: str) -> str:
    """A reply or an option in the form in which the parser compares them."""
    return with_english_cues(tidy(_SHARP.sub("\u266f", text)))  # the sign of C# is not Markdown


def unwrapped(reply: str) -> str:
    said = _TURN_BEGINS.split(aloud(reply))[-1]
    if not said.strip() and (tagged := _TAGGED_LAST.search(reply)):
        said = tagged[0]  # the model went on to its answer without closing its thinking
    return readable(_from_json(_INSTRUCTION.sub("", said)))


def _from_json(text: str) -> str:
    """The answer field of a reply that is a JSON object. Its other fields are not read."""
    body = text.strip().strip("`").removeprefix("json").strip()
    if not body.startswith("{"):
        return text
    try:
        fields = {re.sub(r"[\W_]", "", k.casefold()): v for k, v in json.loads(body).items()}
    except (ValueError, RecursionError):
        return text
    keys = [*_KEYS, *filter(_ANSWER_KEY.fullmatch, fields)]
    value = next((fields[key] for key in keys if key in fields), None)
    if value is None and len(fields) == 1 and not fields.keys() & {"reasoning", "error"}:
        (value,) = fields.values()
    values = value if isinstance(value, list) else [value]
    answer = " or ".join(str(v) for v in values if isinstance(v, str | int | float))
    return answer.encode(errors="replace").decode()  # JSON can name half of a surrogate pair
