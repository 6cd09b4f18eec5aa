"""What a writer is told of a question's clip: its captions and narration."""

from collections.abc import Sequence

from firsthand.construct.captions import scenes_in
from firsthand.construct.clip_checks import seen_in
from firsthand.construct.drafter import Drafter
from firsthand.schemas import Caption, Clip, Item
from firsthand.schemas.item_rules import names_any_option

_NEARBY = 30.0  # seconds
_MOST_NEARBY, _MOST_WITHIN = 20, 40
_MOST_OF_A_CLIP = 12


def notes_nearby(drafter: Drafter, question: Item) -> list[str]:
    """What happens in the clip and just before it."""
    clip, footage = question.clip, drafter.workspace.footage
    captions = _captions(drafter, clip, before=_NEARBY)
    seen = [c.text for c in captions if c.end > clip.start - _NEARBY and c.start < (clip.end or 0)]
    # A set's speaker carries these notes, so the judge may read them too.
    barred = drafter.barred if drafter.writer.hosted or drafter.judges else ()
    seen += footage.narration(clip.video, clip.start - _NEARBY, clip.end, without=barred)
    return [*seen, *_own_narration(question)][-_MOST_NEARBY:]


def notes_within(drafter: Drafter, question: Item) -> list[str]:
    """What happens in the clip itself. What lies outside it can ground no answer."""
    clip, footage = question.clip, drafter.workspace.footage
    end = float("inf") if clip.end is None else clip.end
    notes = [c.text for c in _captions(drafter, clip) if clip.start <= c.start and c.end <= end]
    notes += footage.narration(clip.video, clip.start, clip.end, without=drafter.barred)
    notes += _own_narration(question)
    return [" ".join(note.split()) for note in notes[-_MOST_WITHIN:]]


def notes_of_clips(drafter: Drafter, siblings: Sequence[Item]) -> list[list[str]]:
    """What happens in each clip that a dialogue is played over. Where no judge would catch a leak,
    the notes that name an option are kept back."""
    each = []
    for item in {item.clip: item for item in siblings}.values():
        clip, footage = item.clip, drafter.workspace.footage
        end = float("inf") if clip.end is None else clip.end
        notes = [c.text for c in _captions(drafter, clip) if c.end > clip.start and c.start < end]
        notes += footage.narration(clip.video, clip.start, clip.end, without=drafter.barred)
        if drafter.judges and (seen := seen_in(drafter.workspace, clip)):
            notes = [seen]  # it is of this very clip, which captions only overlap
        notes = [" ".join(note.split()) for note in [*notes, *_own_narration(item)]]
        told = (note for note in notes if drafter.judges or not names_any_option(note, item))
        each.append([note.removesuffix(".") + "." for note in told][-_MOST_OF_A_CLIP:])
    return each


def scene_of(drafter: Drafter, question: Item) -> str:
    """The place and the task, as the watcher noted them. It may name an option, so it is told only
    where a judge would catch a leak."""
    clip = question.clip
    if not (drafter.judges and clip.recording):
        return ""
    end = float("inf") if clip.end is None else clip.end
    return next(iter(scenes_in(drafter.workspace, clip.recording, clip.start, end)), "")


def _captions(drafter: Drafter, clip: Clip, before: float = 0.0) -> list[Caption]:
    """Those of the windows around the clip. An hour has too many to read for each item."""
    if not clip.recording:
        return []
    return drafter.workspace.footage.captions(clip.recording, clip.start - before, clip.end)


def _own_narration(question: Item) -> list[str]:
    """The lines in the `narration` column of an imported question."""
    lines: list[str] = []
    for column, value in question.extra.items():
        if column.casefold() == "narration":
            lines += map(str, value) if isinstance(value, list) else str(value).splitlines()
    return lines
