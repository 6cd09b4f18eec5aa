"""Narration as a table: EPIC-KITCHENS' annotations, or any file of video, start, end and text."""

import re
from typing import Any

from firsthand.schemas import NarrationLine
from firsthand.schemas.item import MAX_TEXT
from firsthand.sources import cells
from firsthand.sources.ego4d_narration import spelled_out

REQUIRED = ("video", "start", "text")
NAMES = {
    "video": ("video", "video_id", "video_uid", "video_name", "video_path", "file", "filename"),
    "start": (
        *("start", "start_timestamp", "start_time", "start_sec", "start_seconds", "start_s"),
        *("start_(s)", "begin", "timestamp_sec", "timestamp", "time"),
    ),
    "end": (
        *("end", "stop_timestamp", "end_timestamp", "end_time", "end_sec", "end_seconds", "end_s"),
        *("end_(s)", "stop", "stop_time", "stop_sec"),
    ),
    "duration": ("duration", "duration_sec", "duration_seconds", "duration_s", "duration_(s)"),
    "text": ("text", "narration", "narration_text", "caption", "description", "action"),
}
"""What each column may be called, the most usual name first."""
WEARER_NAMES = ("wearer", "wearer_id", "participant_id")
_EPIC = {"participant_id", "start_timestamp", "stop_timestamp", "narration"}


def columns_in(names: set[str]) -> dict[str, str]:
    """The file's name for each of the columns that it has."""
    found = {role: [name for name in own if name in names] for role, own in NAMES.items()}
    return {role: own[0] for role, own in found.items() if own}


def usual_source(names: set[str]) -> str | None:
    return "EPIC-KITCHENS" if names >= _EPIC else None


def read_line(fields: dict[str, Any], columns: dict[str, str]) -> tuple[str, NarrationLine]:
    """One row's video and line. Raises ValueError."""
    cells.require(fields, *(columns[role] for role in REQUIRED))
    video, text = (cells.text(fields[columns[role]], columns[role]) for role in ("video", "text"))
    start = cells.seconds(fields[columns["start"]], columns["start"])
    end = cells.time(fields, columns["end"]) if "end" in columns else None
    if "duration" in columns and "end" not in columns:
        lasts = cells.time(fields, columns["duration"])
        end = None if lasts is None else round(start + lasts, 3)
    if end is not None and end < start:
        raise ValueError(f"it ends at {end:g} s, before its start at {start:g} s; correct one")
    if len(text) > MAX_TEXT:
        raise ValueError(f"the text is over the limit of {MAX_TEXT:,} characters")
    (video + text).encode()  # text that cannot be stored, such as half a surrogate pair, ends here
    verb, noun = _class(fields, "verb_class"), _class(fields, "noun_class")
    nouns = [noun] if noun else []
    nouns += re.findall(r"\w+", str(fields.get("all_noun_classes", "")))
    text = spelled_out(text) if text.startswith("#") else " ".join(text.split())
    return video, NarrationLine(start, text, end, verb, tuple(dict.fromkeys(nouns)))


def _class(fields: dict[str, Any], column: str) -> str | None:
    """A table with gaps in it often has its whole numbers saved as "2.0"."""
    return cells.text(fields[column], column).removesuffix(".0") if column in fields else None
