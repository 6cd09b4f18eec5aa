"""Which clips go into the report, within its budget, and why the others do not."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from firsthand.media import CLIPS
from firsthand.media.edited_clip_layout import kept
from firsthand.media.item_clips import shown_clip, shown_name
from firsthand.media.python_environments import NotSetUp
from firsthand.schemas import Clip, FirsthandError, Item, Progress
from firsthand.schemas.sets import set_key
from firsthand.sources.video_lookup import spans_of
from firsthand.verify import Judged
from firsthand.workspace import Workspace

MEGABYTE = 1_000_000
ABSENCES = {
    "local-only": "the footage is marked local_only",
    "not-added": "the footage has not been added",
    "missing": "the footage has moved or changed since it was added",
    "unreadable": "the footage could not be cut",
    "not-set-up": "the face detector or a voice is missing (run `firsthand doctor --fetch`)",
    "over-budget": "the size budget (--clip-mb) left no room",
    "not-wanted": "clips were turned off (--clip-mb 0)",
    "withdrawn": "withdrawn items are shown without footage",
}
"""Why an item has no clip. The errors behind these are not quoted, as they hold local paths."""

# A clip's size is known only once it is cut. These two keep us from cutting hours of footage
# that has no chance: we stop after a few cuts in vain, and real footage is never this light.
_CUTS_IN_VAIN = 3
_LEAST_BYTES_A_SECOND = 10_000


@dataclass
class Embedded:
    """`places` gives each clip's place in `files`, or else a key of `ABSENCES`. By item id, `shown`
    and `absent` give the same for the item's first clip.

    `size` is the bytes that the clips take in the page.
    """

    files: list[Path] = field(default_factory=list)
    places: dict[Clip, int | str] = field(default_factory=dict)
    shown: dict[str, int] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)
    size: int = 0


def embed(
    workspace: Workspace,
    judged: Sequence[Judged],
    suspects: Collection[str],
    megabytes: float,
    progress: Progress,
    questions: Sequence[Item] = (),
) -> Embedded:
    """The source `questions` get what room is left, and are in neither `shown` nor `absent`."""
    found, recordings = Embedded(), workspace.footage.all()
    barred, in_vain = workspace.local_recordings(), 0
    treatment_of = {id_: recording.treatment for id_, recording in recordings.items()}.get
    if megabytes:
        workspace.require_treated_sources()

    @cache
    def locate(recording: str) -> Path | None:
        try:
            return workspace.footage.locate(recording)
        except (FirsthandError, OSError):
            return None

    def fetch(clip: Clip, room: float) -> Path | str:
        """The clip's file, or the reason why there is none."""
        nonlocal in_vain
        if any(span.recording not in recordings for span in spans_of(clip)):
            return "not-added"
        if not barred.isdisjoint(clip.recordings):
            return "local-only"
        if not megabytes:
            return "not-wanted"
        path = workspace.media / CLIPS / shown_name(clip, treatment_of)
        if path in embedded:
            return path
        if not path.is_file():
            kept_seconds = sum(
                s.end - s.start for s in kept(clip.start, clip.end or 0, _cuts(clip))
            )
            if in_vain >= _CUTS_IN_VAIN or kept_seconds * _LEAST_BYTES_A_SECOND > room:
                return "over-budget"
            if not all(map(locate, clip.recordings)):
                return "missing"
            progress(f"Cutting clips: {found.size / MEGABYTE:.1f} of at most {megabytes:g} MB")
            try:
                shown_clip(
                    workspace.media, clip, workspace.footage.locate, treatment_of=treatment_of
                )
            except NotSetUp:
                return "not-set-up"
            except (FirsthandError, OSError):
                return "unreadable"
            in_vain += _in_base64(path) > room
        return path if _in_base64(path) <= room else "over-budget"

    embedded: dict[Path, int] = {}
    items = _most_wanted_first(judged, suspects)
    for item in [*items, *questions]:
        for clip in (clip for clip in item.clips if clip not in found.places):
            file = fetch(clip, megabytes * MEGABYTE - found.size)
            if isinstance(file, Path) and file not in embedded:
                embedded[file] = len(found.files)
                found.files.append(file)
                found.size += _in_base64(file)
            found.places[clip] = embedded[file] if isinstance(file, Path) else file
    for item in items:
        if isinstance(first := found.places[item.clip], str):
            found.absent[item.id] = first
        else:
            found.shown[item.id] = first
    return found


def _cuts(clip: Clip) -> tuple[tuple[float, float], ...]:
    return clip.edit.cuts if clip.edit else ()


def _in_base64(clip: Path) -> int:
    return 4 * math.ceil(clip.stat().st_size / 3)


def _most_wanted_first(judged: Sequence[Judged], suspects: Collection[str]) -> list[Item]:
    """The order in which items get a clip: the disputed, their siblings, a row from each group
    that has none yet, the suspects, and the rest. A row is a matched set or a lone item. At each
    step the groups take turns.
    """
    rows: defaultdict[tuple[str, str], list[Item]] = defaultdict(list)
    for item, _, _ in judged:
        key = set_key(item)
        rows[("set", key) if key else ("item", item.id)].append(item)
    disputed = {entry.item.id for entry in judged if entry.verdict.name == "disputed"}

    def calm(row: list[Item]) -> tuple[bool, bool]:
        return all(i.id not in disputed for i in row), all(i.id not in suspects for i in row)

    turns: Counter[str] = Counter()
    places: dict[str, tuple[int, ...]] = {}
    for row in sorted(rows.values(), key=calm):
        (undisputed, trusted), turn = calm(row), turns[row[0].group]
        turns[row[0].group] += 1
        for item in row:
            step = (item.id not in disputed, undisputed, undisputed and turn > 0)
            places[item.id] = (*step, undisputed and trusted, turn, len(places))
    return sorted((entry.item for entry in judged), key=lambda item: places[item.id])
