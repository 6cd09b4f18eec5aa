"""Reads the times, sides and qualities that a question or an answer claims of a sound."""

import re

_SIDE_ONLY = r"(?! (?:hands?(?! side)|arm|foot|leg|ear|after|before|at|away|in|on|by|the|next)\b)"
_SCALES = (
    {
        "left": rf"left{_SIDE_ONLY}",
        "right": rf"right{_SIDE_ONLY}",
        "middle": "middle|cent(?:re|er|ral)|neither side|straight ahead",
    },
    {
        "louder": "louder|stronger",
        "quieter": "quieter|softer|fainter|weaker",
        "steady": "same|steady|constant",
    },
    {"low": "low(?:er)?|deep(?:er)?", "high": "high(?:er)?|shrill"},
    {"before": "before|earlier", "after": "after(?:wards?)?|later"},
)
_TIME = re.compile(r"(?<![\d.:])(?:(\d{1,3}):(?=\d\d))?(\d{1,6}(?:\.\d{1,6})?)(?!\d)")
_ONE_SIDE = r"(?:left|right)(?:-hand| hand)?(?: side)?"
_FROM_A_SIDE = re.compile(
    rf"\bfrom (?:the|my|your|their|her|his)(?: [\w'\u2019]+s)? {_ONE_SIDE}\b(?! hand)"
    r"|\b(?:which|what) side\b.*\b(?:sound|noise|voice|heard?|comes?)\b|\bleft or (?:the )?right\b",
    re.IGNORECASE,
)
_LISTENING = re.compile(r"\bI (?:can |could )?(?:hear|heard|listen(?:ed)?)\b")
_APPARATUS = re.compile(
    r"\b(?:captions?|transcript|measurements?|onsets?|dB(?:FS)?|k?Hz|frames)\b", re.IGNORECASE
)


def times_in(text: str) -> list[float]:
    """Seconds that are written in digits: "from 4.5 s to 1:02" gives 4.5 and 62."""
    return [60 * int(minutes or 0) + float(seconds) for minutes, seconds in _TIME.findall(text)]


def named(text: str, quality: str) -> set[str]:
    """Which of a quality and its opposites the text names: left, right or middle for "left"."""
    (scale,) = (scale for scale in _SCALES if quality in scale)
    return {name for name, said in scale.items() if re.search(rf"(?i)\b(?:{said})\b", text)}


def qualities_in(text: str) -> set[str]:
    """All that the text names of what can be measured: a side, loudness and so on."""
    return {name for scale in _SCALES for name in named(text, next(iter(scale)))}


def gives_direction(text: str) -> bool:
    """Whether it asks or tells which side a sound comes from. A left hand is no direction."""
    return bool(_FROM_A_SIDE.search(text))


def claims_listening(text: str) -> bool:
    return bool(_LISTENING.search(text))


def names_apparatus(text: str) -> bool:
    """Whether it speaks of notes or units that someone who only watches the clip would lack."""
    return bool(_APPARATUS.search(text))
