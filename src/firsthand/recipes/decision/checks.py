"""Checks that a dialogue does not give away whether help is due. They compare words only."""

import re

from firsthand.recipes.decision.described_videos import DescribedVideo, ItemSpec
from firsthand.schemas import Fault
from firsthand.text.words import mentions, stems

_ALARM = re.compile(
    r"\b(careful|(watch|look) out|danger\w*|unsafe|hazard\w*|risky?|warn\w*|forg[eo]t\w*|"
    r"mistake\w*|wrong|problem\w*|emergency|help me|need help|oh no|uh-oh|oops|assistant)\b",
    re.IGNORECASE,
)


def warning_word(text: str, what: str, besides: str = "") -> Fault | None:
    """A fault if `text` has a word of warning that is not in `besides`. `what` names the text."""
    given = {found[0].casefold() for found in _ALARM.finditer(besides)}
    for found in _ALARM.finditer(text):
        if found[0].casefold() not in given:
            return Fault("label-given-away", f"{what} must not hint at trouble with {found[0]!r}")
    return None


def giveaway(spec: ItemSpec, said: str, key_line: str, issue: str) -> Fault | None:
    """A fault if the dialogue `said` warns, names the issue, or is not off-topic as it should be.

    Quiet items are held to the same rules, or the absence of a word would mark the others.
    """
    video = spec.video
    if spec.style == "trouble":
        return None
    if fault := warning_word(said, "the talk", key_line):
        return fault
    context = [video.activity, key_line]
    if len(stems(issue).difference(*map(stems, context))) > 1 and mentions(said, issue, context):
        return Fault("label-given-away", "the talk tells what only the video should show")
    if spec.style == "elsewhere" and stems(said) & stems(" ".join(video.things)):
        return Fault("not-off-topic", "the talk touches on what the video shows")
    return None


def applies_to_both(spec: ItemSpec, said: str, quiet: DescribedVideo) -> Fault | None:
    """In a matched pair, a rule must not be about anything in the video that keeps to it."""
    if spec.style == "rule" and any(mentions(said, thing) for thing in quiet.things):
        return Fault("applies-to-both", "the rule names a thing in the clip that keeps it")
    return None
