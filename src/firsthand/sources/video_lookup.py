"""Find the footage that an item's `video` names."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import TypeVar

from firsthand.schemas import Clip, Item, Recording, form_faults, question_id
from firsthand.schemas.footage import Inset
from firsthand.sources.cells import BadRow

# Source benchmarks round their times, so a span may overhang the picture by this much.
_OVERHANG = 1.0
S = TypeVar("S", Clip, Inset)


def videos_under(folder: Path, skip: Iterable[Path] = ()) -> Iterator[Path]:
    """The video files at any depth, in name order, without hidden files and `skip` folders."""
    from firsthand.media import VIDEO_SUFFIXES  # reading items must not load PyAV

    skipped = set(skip)
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and Path(parent, name) not in skipped
        )
        for name in sorted(names):
            if name[0] != "." and Path(name).suffix.lower() in VIDEO_SUFFIXES:
                yield Path(parent, name)


def file_name(video: str) -> str:
    """The last part of a path that was written on any system."""
    return PurePosixPath(video.replace("\\", "/")).name


def _parts(path: str) -> tuple[str, ...]:
    return PurePosixPath(path.replace("\\", "/").casefold()).parts


class NameIndex:
    """Files by name, with or without the suffix, in any letter case."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths: defaultdict[str, dict[Path, None]] = defaultdict(dict)
        for path in paths:
            self.add(path)

    def add(self, path: Path) -> None:
        for name in {path.name.casefold(), path.stem.casefold()}:
            self._paths[name][path] = None

    def find(self, video: str) -> list[Path]:
        """The files of that name. Where `video` names folders too, those that match the most."""
        named = self._paths.get(file_name(video).casefold(), {})
        folders = _parts(video)[:-1][::-1]

        def shared(path: Path) -> int:
            pairs = zip(folders, _parts(str(path))[:-1][::-1], strict=False)
            return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

        best = max(map(shared, named), default=0)
        return [path for path in named if shared(path) == best]


def spans_of(clip: Clip) -> list[Clip | Inset]:
    """The clip, and its inset if it has one."""
    return [clip, clip.edit.inset] if clip.edit and clip.edit.inset else [clip]


def unlinked(item: Item) -> list[str]:
    """The names of the videos that the item shows, insets too, whose footage is not added."""
    return [span.video for clip in item.clips for span in spans_of(clip) if not span.recording]


def linked(
    item: Item,
    *recordings: Recording | None,
    find_inset: Callable[[Inset], Recording | None] | None = None,
) -> Item:
    """The item, with each of its clips tied to its recording, or to none where that is None.

    Raises BadRow if a span or a time is not inside its recording.
    """

    def tied(clip: Clip, recording: Recording | None) -> Clip:
        if find_inset and clip.edit and (inset := clip.edit.inset):
            edit = clip.edit.model_copy(update={"inset": _tied(inset, find_inset(inset))})
            clip = clip.model_copy(update={"edit": edit})
        return _tied(clip, recording)

    clips = [tied(*pair) for pair in zip(item.clips, recordings, strict=True)]
    own = item.question_id == question_id(item.clip, item.question) and not item.origin.recipe
    asked = question_id(clips[0], item.question) if own else item.question_id
    turns = (t.model_copy(update={"clip": c}) for t, c in zip(item.turns, clips, strict=False))
    item = item.model_copy(update={"clip": clips[0], "question_id": asked, "turns": tuple(turns)})
    for fault in form_faults(item):
        if fault.code == "time-outside-clip":  # only now is the end of a whole recording known
            raise BadRow(*fault)
    return item


def _tied(span: S, recording: Recording | None) -> S:
    if recording is None:
        return span.model_copy(update={"recording": None})
    duration = round(recording.info.duration, 3)
    end = duration if span.end is None else span.end
    if span.start >= min(end, duration) or end > duration + _OVERHANG:
        raise BadRow(
            "span-outside-video",
            f"the span {span.start:g} to {end:g} s is outside {recording.name}, "
            f"which lasts {duration:g} s; correct start and end",
        )
    return span.model_copy(
        update={"video": recording.name, "recording": recording.id, "end": min(end, duration)}
    )
