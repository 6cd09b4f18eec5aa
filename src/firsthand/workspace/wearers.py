"""Who wore the camera in each video. One person's recordings are kept in one split."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PureWindowsPath

from firsthand.schemas import Item
from firsthand.workspace.database import Database

WEARER = "wearer"
"""The column that names one in a file, and that holds a pseudonym in a release."""
_TOPIC = "wearers"


def wearer_in(item: Item) -> str | None:
    """What the item's own `wearer` column says."""
    for column, value in item.extra.items():
        if column.strip().casefold() == WEARER and isinstance(value, str | int | float):
            return str(value).strip().removesuffix(".0") or None
    return None


def put_wearer(db: Database, wearer: str, video: str, recording: str | None = None) -> str | None:
    """Note the wearer of a recording, or of whichever video has this name, now or later.
    Returns the wearer that was noted there before."""
    key = f"recording:{recording}" if recording else f"video:{_path(video).as_posix()}"
    before = db.noted(_TOPIC, key)
    db.note(_TOPIC, key, wearer)
    return before


class Wearers:
    """The wearers as they are noted now. Where two notes cover a video, the later one holds.
    Names that differ only in case are one person."""

    def __init__(self, db: Database) -> None:
        spellings: dict[str, str] = {}
        self._notes = {
            key: (number, spellings.setdefault(name.casefold(), name))
            for number, (key, name) in enumerate(db.notes(_TOPIC).items())
        }
        self.names = list(spellings.values())
        self._files: defaultdict[str | None, list[str]] = defaultdict(list)
        self._found: dict[tuple[str, str | None], str | None] = {}
        if self._notes:
            for path, recording in db.run("SELECT path, recording FROM files"):
                self._files[recording].append(path)

    def of(self, video: str, recording: str | None = None) -> str | None:
        """The wearer of a video, by its name and, if its footage is added, its recording's id."""
        if (video, recording) not in self._found:
            paths = self._files.get(recording) or [video]
            keys = [f"video:{name}" for path in paths for name in _names(path)]
            noted = [self._notes[k] for k in (*keys, f"recording:{recording}") if k in self._notes]
            self._found[video, recording] = max(noted)[1] if noted else None
        return self._found[video, recording]

    def by_recording(self) -> dict[str, str]:
        """The wearer of each recording that has one, by the recording's id."""
        return {id_: name for id_ in self._files if id_ and (name := self.of("", id_))}


def _path(video: str) -> PureWindowsPath:
    return PureWindowsPath(video.casefold())  # which takes either kind of slash


def _names(video: str) -> Iterator[str]:
    """What a table may call the file: with any number of its folders, and without its suffix."""
    path = _path(video)
    for first in range(len(path.parts)):
        tail = PureWindowsPath(*path.parts[first:])
        yield from (tail.as_posix(), tail.as_posix().removesuffix(tail.suffix))
