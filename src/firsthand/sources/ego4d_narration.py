"""Ego4D's narration file, which is too large to hold and so is read a video at a time."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, islice, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO

import ijson

from firsthand.schemas import FirsthandError
from firsthand.sources import cells
from firsthand.sources.table import Row
from firsthand.workspace.file_limits import MAX_DEPTH, MIB, TOO_DEEP, TooLarge

_PASSES = ("narration_pass_1", "narration_pass_2")
_EVENTS_TO_TELL = 20_000
_MAX_VIDEO, _CHUNK = 32 * MIB, MIB // 4
# Every call of ijson needs this. Its C code crashes on an integer that is too long for Python.
_MACHINE_NUMBERS = {"use_float": True}
_STEPS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_UNSURE = re.compile(r"(?i)(?:\b(?:an?|the)\s+)?#\s?unsure\b")
_WEARER = re.compile(r"(?i:#\s?c(?:\s*c)?\b)|(?<![\w#-])C(?![\w-])")
_TAG = re.compile(r"(?i)#\s?(?:o|summary)\b")
_LEADS_ON = re.compile(
    r"(?i)\b(?:an?|the|in|into|on|at|to|from|with|of|and|up|c\s+\w+|cc\s+\w+)\s*$"
)


def is_narration(path: Path) -> bool:
    """Whether the file starts as an object of videos, one of which has a pass of narration."""
    depth = 0
    with path.open("rb") as file, suppress(ijson.JSONError, ValueError):
        events = ijson.basic_parse(io.BytesIO(file.read(_CHUNK)), **_MACHINE_NUMBERS)
        for event, value in islice(events, _EVENTS_TO_TELL):
            if depth == 0 and event != "start_map":
                break
            if depth == 2 and event == "map_key" and value in _PASSES:
                return True
            depth += _STEPS.get(event, 0)
    return False


class _Guarded:
    """The file, whose bytes are checked before ijson builds anything of them: it has no limits,
    and takes quadratic memory over nesting. `held` counts the bytes of the present video."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._depth, self.held = file, 0, 0
        self._events = ijson.sendable_list()
        self._parser = ijson.basic_parse_coro(self._events, **_MACHINE_NUMBERS)

    def read(self, size: int) -> bytes:
        if data := self._file.read(size):
            self._parser.send(data)
            steps = map(_STEPS.get, map(itemgetter(0), self._events), repeat(0))
            depths = list(accumulate(steps, initial=self._depth))
            self._events.clear()
            self._depth, self.held = depths[-1], self.held + len(data)
            place = f"before byte {self._file.tell():,}"
            if max(depths) > MAX_DEPTH:
                raise FirsthandError(f"{TOO_DEEP} {place}. Give Ego4D's narration.json.")
            if self.held > _MAX_VIDEO:
                raise FirsthandError(f"a video {place} is {TooLarge(_MAX_VIDEO)}. Take it out.")
        return data


def read_videos(path: Path) -> Iterator[Row]:
    """A row for each video, with its `lines`."""
    narrated = False
    for video, entry in videos(path):
        place = f"video {video[:60]}"
        try:
            lines = lines_of(entry)
        except ValueError as error:
            yield Row(place, {}, str(error))
        else:
            narrated |= bool(lines)
            yield Row(place, {"video": video, "lines": lines})
    if not narrated:
        raise FirsthandError("no video in it has narration. Give Ego4D's narration.json.")


def videos(path: Path) -> Iterator[tuple[str, Any]]:
    """Each video's uid with its entry."""
    with path.open("rb") as file:
        guarded = _Guarded(file)
        try:
            for video in ijson.kvitems(guarded, "", buf_size=_CHUNK, **_MACHINE_NUMBERS):
                guarded.held = 0
                yield video
        except (ijson.JSONError, ValueError):
            raise FirsthandError(
                f"not valid JSON before byte {file.tell():,}. If it is cut off, download it again."
            ) from None


def lines_of(entry: Any) -> list[tuple[float, str]]:
    """The lines of both passes, in order of time. Raises ValueError.

    Summaries are left out: each tells of minutes, and so of what follows a clip.
    """
    if not isinstance(entry, dict):
        raise ValueError(f"expected an object with {' or '.join(_PASSES)}")
    lines = set()
    for name in _PASSES:
        if not isinstance(narrated := entry.get(name) or {}, dict):
            raise ValueError(f"{name} must be an object with narrations")
        for line in cells.records(narrated.get("narrations") or [], "narrations"):
            if said := spelled_out(cells.text(line.get("narration_text", ""), "narration_text")):
                lines.add((_time(line.get("timestamp_sec", "")), said))
    return sorted(lines)


def _time(value: object) -> float:
    if isinstance(value, float | int) and value <= cells.LATEST_TIME:
        return round(max(value, 0), 3)  # a line may be timed just before the first frame
    return cells.seconds(value, "timestamp_sec")


def spelled_out(line: str) -> str:
    """A line without Ego4D's tags: C wears the camera, and #unsure stands for an unknown thing."""

    def unsure(tag: re.Match[str]) -> str:
        # After a finished sentence, the tag only says that the narrator had doubts.
        stands_for_a_word = tag[0][0] != "#" or _LEADS_ON.search(line[: tag.start()][-40:])
        return "something" if stands_for_a_word else ""

    said = _TAG.sub("", _WEARER.sub("the camera wearer", _UNSURE.sub(unsure, line)))
    said = " ".join(said.split())
    return said[:1].upper() + said[1:]
