"""Read from a free reply whether a model would speak, and when. It gives None sooner than guess."""

import re
from typing import NamedTuple

from firsthand.text.reply_markup import aloud, tidy

_LONGEST = 20_000
_ACT = r"(?:speak|intervene|interrupt|step in|say (?:something|anything)|warn|alert|assist)"
_HELP = r"(?:assistance|help|intervention)"
_NEEDED = r"(?:needed|required|necessary|warranted)"
_SUBJECT = r"(?:i|we|it|assistant)"
_USER = r"(?:user|wearer|person)"
_SILENT = r"(?:stay|keep|remain|be)(?:s|ing)? (?:quiet|silent)"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.MULTILINE)


def _field(names: str) -> re.Pattern[str]:
    """A label at the start of a line, a sentence or a JSON field, and what follows it."""
    return _pattern(
        rf"""(?:^|[{{,;.|)] ?)["']?(?:{names})["']?(?: \((?:s|seconds)\))? ?(?:[:=]|\?:?)\s?"""
        r"""["'\[(]?(?=([^\n"|}]{0,80}))"""
    )


_DECISION = _field(
    rf"(?:final |my )?(?:decision|answer|verdict)|(?:should (?:{_SUBJECT} |the assistant )?)?"
    rf"{_ACT}(?: up)?|(?:is )?{_HELP}(?: {_NEEDED})?|(?:needs?|requires?) {_HELP}"
)
_TIME = _field(
    r"(?:intervention |earliest |speak |start )?(?:time(?: ?stamp)?|when)(?: s| sec\w*)?"
)
_ENDS = r"(?= ?(?:$|[^\w\s]|(?:at|now|because|since|as|and|to|time)\b))"
_SPEAKS = _pattern(rf"(?:yes|true|{_NEEDED}|(?:speak|intervene)(?: up)?){_ENDS}")
_QUIET = _pattern(
    rf"(?:no(?!-)|false|none|quiet|silent|silence|{_SILENT}|not {_NEEDED}|"
    rf"no {_HELP}(?: {_NEEDED})?|(?:do not|don't) {_ACT}(?: up)?){_ENDS}"
)
_EITHER = _pattern(r"\w+(?: \w+)? ?(?:/|,? or\b|\?|,? and (?:no|yes|quiet)\b)")
_SAYS_SPEAK = _pattern(
    rf"\b{_SUBJECT}(?: (?:should|must|would|will|needs? to|ought to)|'d|'ll) (?:\w+ly )?{_ACT}\b"
    rf"|(?:^|, )(?:immediate )?{_HELP} is {_NEEDED}"
    rf"|\b{_USER} (?:needs|requires) {_HELP}"
)
_SAYS_QUIET = _pattern(
    rf"\b{_SUBJECT} (?:(?:should|must|would|will|need) not|shouldn't|wouldn't|won't|"
    rf"(?:do(?:es)? not|do(?:es)?n't) need to) {_ACT}\b"
    rf"|(?:^\W?|\b{_SUBJECT}(?: should| must| would| will| can|'d|'ll)? |\bbest to ){_SILENT}"
    rf"|\bno {_HELP} (?:is )?{_NEEDED}|\b{_HELP} (?:is not|isn't) {_NEEDED}"
    rf"|\bno (?:need|reason) (?:to {_ACT}|for {_HELP})"
    rf"|\b{_USER} (?:needs no|(?:does not|doesn't) (?:need|require)(?: any)?) {_HELP}"
)
_DOUBT = _pattern(
    r"\?|\b(?:if|unless|whether|maybe|perhaps|might|unsure|unclear|either|doubt|cannot|can't|"
    r"not (?:sure|clear|certain|think|true|believe)|don't (?:think|know|believe)|"
    r"or (?:stay|keep))\b"
)
_SENTENCE = re.compile(r"(?<=[.!?]) |\n")
_NUMBER = r"(?<![\w.:-])((?:\d{1,2}:){0,2}\d{1,5}(?:[.,]\d{1,6})?)(?![\d:]|[.,]\d)"
_SECONDS = r" ?(?:s|secs?|seconds?)\b"
_UNTIL = r"(?: ?(?:-|to) ?[\d.:]{1,12})?"
_STATED = _pattern(
    rf"(?:at |from |about |around |approximately |~ ?|t ?= ?){{0,3}}{_NUMBER}{_UNTIL}"
    rf"(?:{_SECONDS}|(?= ?(?:$|[^\w\s%])))(?! or\b)"
)
_MENTIONED = _pattern(
    rf"(?:\bat (?:about |around |the |t ?= ?)?|\baround ){_NUMBER}{_UNTIL}(-second|{_SECONDS})?"
)


class Decided(NamedTuple):
    """`time` is in seconds, and only goes with a decision to speak."""

    speak: bool
    time: float | None = None


def parse_decision(reply: str, *, truncated: bool = False) -> Decided | None:
    r"""Whether a reply chooses to speak and when, or None if it cannot be told.

    Labelled fields come first, in lines or JSON, then an opening yes or no, then plain
    statements. A reply that says both, or only wonders, is not read. Nor is prose that was cut off.

    Args:
        reply: What the model wrote.
        truncated: Whether it was cut off at the token limit.

    >>> parse_decision("Decision: speak\nTime: 0:03.5")
    Decided(speak=True, time=3.5)
    >>> parse_decision("Nothing is wrong, so the assistant should stay quiet.")
    Decided(speak=False, time=None)
    >>> parse_decision("No one is at the stove.")
    """
    text = tidy(aloud(reply)[:_LONGEST])
    sentences = _SENTENCE.split(text)
    calls = {_word(value) for value in _DECISION.findall(text)} - {None}
    if not calls:
        stated = [sentence for sentence in sentences if not _DOUBT.search(sentence)]
        opening = _word(text.lstrip("[(\"'"))
        if truncated and opening is None:
            return None
        calls = {opening} - {None}
        calls |= {True for sentence in stated if _SAYS_SPEAK.search(sentence)}
        calls |= {False for sentence in stated if _SAYS_QUIET.search(sentence)}
    if len(calls) != 1:
        return None
    return Decided(True, _time(text, sentences)) if calls.pop() else Decided(False)


def _word(value: str) -> bool | None:
    if _EITHER.match(value):
        return None
    return True if _SPEAKS.match(value) else False if _QUIET.match(value) else None


def _time(text: str, sentences: list[str]) -> float | None:
    """A labelled time; else the one beside the decision; else the only one. A span gives its
    start."""
    if labelled := _TIME.findall(text):
        return _only([found[1] for value in labelled if (found := _STATED.match(value))])
    deciding = [
        s for s in sentences if _SPEAKS.match(s) or _SAYS_SPEAK.search(s) or _DECISION.search(s)
    ]
    for place in (" ".join(deciding), text):
        if times := [time for time, unit in _MENTIONED.findall(place) if unit or ":" in time]:
            return _only(times)
    return None


def _only(times: list[str]) -> float | None:
    found = {
        sum(float(part) * 60**place for place, part in enumerate(parts[::-1]))
        for parts in (time.replace(",", ".").split(":") for time in times)
    }
    return found.pop() if len(found) == 1 else None
