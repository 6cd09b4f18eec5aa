"""The videos, and the span of each, that `construct --video --from --to` confines a run to."""

import math
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from firsthand.schemas import Clip, FirsthandError, Item, Record, Recording
from firsthand.sources.add_result import some
from firsthand.workspace import Workspace
from firsthand.workspace.footage import narrated_as

_TIME = re.compile(r"\d+(:[0-5]?\d){0,2}(\.\d+)?")
_SLACK = 0.01  # the edges of windows and clips are rounded


class FootageChoice(Record):
    """With no `videos` it has them all, and with no `end` it runs to the end of each."""

    videos: tuple[str, ...] = ()
    start: float = 0.0
    end: float | None = None

    @property
    def is_everything(self) -> bool:
        return not self.videos and not self.start and self.end is None

    def has_video(self, name: str, recording: Recording | None = None) -> bool:
        """Whether a glob matches the video's name, or the name or path of its recording."""
        names = (name, recording.name, recording.path) if recording else (name,)
        return not self.videos or any(_matches(glob, own) for glob in self.videos for own in names)

    def has_span(self, start: float, end: float | None) -> bool:
        """Whether all of this span is chosen. With no `end`, it runs to the end of its video."""
        ends_in_time = self.end is None or (end is not None and end <= self.end + _SLACK)
        return start >= self.start - _SLACK and ends_in_time

    def has_clip(self, clip: Clip, recording: Recording | None = None) -> bool:
        end = recording.info.duration if recording and clip.end is None else clip.end
        return self.has_video(clip.video, recording) and self.has_span(clip.start, end)

    def has_any(self, items: Iterable[Item], workspace: Workspace) -> bool:
        """Whether one of their clips is chosen, as it must be for a run to top up their set."""
        return self.is_everything or any(
            self.has_clip(item.clip, workspace.footage.get(item.clip.recording or ""))
            for item in items
        )

    def part_of(self, start: float, end: float) -> tuple[float, float]:
        """What is chosen of a span. If nothing is, it does not end after it starts."""
        return max(start, self.start), end if self.end is None else min(end, self.end)

    def flags(self) -> list[str]:
        """The words that make this choice on the command line."""
        words = [word for glob in self.videos for word in ("--video", glob)]
        if self.start:
            words += ["--from", clock_time(self.start)]
        return words if self.end is None else [*words, "--to", clock_time(self.end)]


def chosen_footage(
    workspace: Workspace,
    videos: str | Sequence[str],
    start: float | str | None,
    end: float | str | None,
) -> FootageChoice:
    """The choice, unless a glob matches no video or the span is empty."""
    choice = FootageChoice(
        videos=(videos,) if isinstance(videos, str) else tuple(videos),
        start=0.0 if start is None else _seconds("--from", start),
        end=None if end is None else _seconds("--to", end),
    )
    if choice.end is not None and choice.end <= choice.start:
        raise FirsthandError(
            f"--to {clock_time(choice.end)} is not after --from {clock_time(choice.start)}."
        )
    if choice.is_everything:
        return choice
    known = _known_videos(workspace)
    for glob in choice.videos:
        if not any(FootageChoice(videos=(glob,)).has_video(*video) for video in known):
            there = some([name for name, _ in known]) or "none"
            raise FirsthandError(f"--video {glob!r} matches no video. The workspace has: {there}.")
    lengths = []
    for name, recording in (video for video in known if choice.has_video(*video)):
        length = recording.info.duration if recording else _narrated_length(workspace, name)
        if length > choice.start:
            return choice
        lengths.append((length, name))
    if lengths:
        ends = some([f"{name} at {clock_time(round(at))}" for at, name in sorted(lengths)[::-1]])
        raise FirsthandError(f"--from {clock_time(choice.start)} is after the videos end: {ends}.")
    return choice


def clock_time(seconds: float) -> str:
    """As h:mm:ss, with any fraction of a second."""
    minutes, rest = divmod(round(seconds, 3), 60)
    return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{rest:06.3f}".rstrip("0").rstrip(".")


def _seconds(flag: str, time: float | str) -> float:
    seconds = math.nan if isinstance(time, str) else float(time)
    if isinstance(time, str) and _TIME.fullmatch(time.strip()):
        parts = reversed(time.split(":"))
        seconds = sum(float(part) * 60**place for place, part in enumerate(parts))
    if not 0 <= seconds < math.inf:
        raise FirsthandError(f"{flag} {time!r} is no time. Give seconds, m:ss or h:mm:ss.")
    return seconds


def _matches(glob: str, name: str) -> bool:
    """In any letter case, with or without the suffix, and with as many folders as the glob has."""
    wanted, path = (PurePosixPath(own.replace("\\", "/").casefold()) for own in (glob, name))
    tail = "/".join(path.parts[-len(wanted.parts) :]).replace("//", "/")
    spellings = tail, tail.removesuffix(path.suffix)
    return any(own == str(wanted) or fnmatchcase(own, str(wanted)) for own in spellings)


def _known_videos(workspace: Workspace) -> list[tuple[str, Recording | None]]:
    """Recordings, and then the videos that only narration or items name."""
    withdrawn, recordings = workspace.footage.withdrawn(), workspace.footage.all().values()
    known: list[tuple[str, Recording | None]] = [
        (own.name, own) for own in recordings if own.id not in withdrawn
    ]
    added = {name for own in recordings for name in narrated_as(own.name)}
    sql = (
        "SELECT DISTINCT json_extract(body, '$.clip.video') FROM items "
        "WHERE json_extract(body, '$.clip.recording') IS NULL"
    )
    named = [*workspace.footage.narrated(), *(name for (name,) in workspace.db.run(sql))]
    return known + [(n, None) for n in dict.fromkeys(named) if n and n.casefold() not in added]


def _narrated_length(workspace: Workspace, name: str) -> float:
    """A video that has neither footage nor narration may be of any length."""
    lines = workspace.footage.narration_lines(name)
    return max((line.end or line.start for line in lines), default=math.inf)
