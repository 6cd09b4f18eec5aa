"""The clip check: a model that is not told the answer must find it in the clip as cut."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, TypeVar

from pydantic import BaseModel, Field

from firsthand.construct.drafter import Drafter, Step
from firsthand.models import Footage
from firsthand.schemas import LETTERS, Clip, Fault, Item, digest
from firsthand.workspace import Role, Workspace

_FLAWS = {
    "begun": Fault("already-visible", "the next action has begun before the clip ends"),
    "guess": Fault("not-foreseeable", "nothing in the clip calls for the next action"),
    "hard-to-see": Fault("hard-to-see", "a viewer cannot make the answer out"),
    "vague": Fault("vague-option", "the answer is vague, or misnames what is there"),
}
CHECK_FAULTS = (
    "not-seen-in-clip",
    "not-in-narration",
    "second-answer",
    *(fault.code for fault in _FLAWS.values()),
)
_SEEN = "seen-in-clips"
_AROUND_ANSWER = 2.0  # seconds
_INSIDE_A_CUT = 0.05  # seconds; the frame at the end itself is no part of the clip


class NotesCheck(BaseModel):
    seen: str
    best: str = Field(description="An option's letter, or none")
    also_right: list[str]


class ClipCheck(NotesCheck):
    flaw: Literal["none", "begun", "guess", "hard-to-see", "vague"] = "none"


C = TypeVar("C", bound=NotesCheck)


def checks_clips(drafter: Drafter) -> bool:
    """Whether the watcher will check the items whose footage it may see."""
    return drafter.settings.construction.screen and drafter.watcher.can.take_trials


def whole_footage(drafter: Drafter, item: Item) -> Footage | None:
    """The item's clip, or the span of all its turns, if a large watcher may see it."""
    if item.turns:
        span = item.clip.model_copy(update={"end": item.clips[-1].end})
        item = item.model_copy(update={"clip": span})
    footage = drafter.screen.footage(item)
    if not footage or drafter.barred & {item.source, footage.recording.source}:
        return None
    return footage


def clip_footage(drafter: Drafter, item: Item) -> Footage | None:
    """The item's clip, if a large watcher may see it. A short clip gets fewer frames than a window
    does: 4 for two seconds, and 8 for eight."""
    if not (footage := whole_footage(drafter, item)):
        return None
    footage = replace(footage, frames=min(footage.frames, 2 + math.ceil(0.75 * footage.seconds)))
    return edge_to_edge(footage) if drafter.watcher.sees == "frames" else footage


def edge_to_edge(footage: Footage) -> Footage:
    """A wider span, whose first and last frames are the first and last moments of this one.

    Frames are taken from the middles of equal parts, which leaves a clip's ends unseen. That is
    where the action before or after it shows, and makes a second option right.
    """
    first, last = footage.start + _INSIDE_A_CUT, footage.end - _INSIDE_A_CUT
    if footage.frames < 2 or last <= first:
        return footage
    start = max(0.0, first - (last - first) / (footage.frames - 1) / 2)
    end = end_for_last_frame(start, last, footage.frames)
    return replace(footage, start=round(start, 3), end=end)


def end_for_last_frame(start: float, last: float, frames: int) -> float:
    """Where a span from `start` must end for the last of its frames to be taken at `last`."""
    return round(start + (last - start) * frames / (frames - 0.5), 3)


def check_step(
    drafter: Drafter, item: Item, *, ahead: bool = False
) -> Step[ClipCheck, ClipCheck] | None:
    """None unless there is footage, and a large watcher that may see it and the item. `ahead` says
    that it asks what follows the clip, if it is of no matched type that does."""
    if not checks_clips(drafter):
        return None
    if not (footage := clip_footage(drafter, _as_checked(drafter, item))):
        return None
    ahead = ahead or drafter.settings.looks_ahead(item.task)
    alone = len({turn.speaker for turn in item.dialogue}) == 1
    said = [("The wearer" if alone else turn.speaker, turn.text) for turn in item.dialogue]
    values = {"said": said, "ahead": ahead}
    return _check("clip_check", ClipCheck, item, values, footage)


def _as_checked(drafter: Drafter, item: Item) -> Item:
    """A few frames of minutes would miss the answer, so only the seconds around it are checked."""
    if not (item.answer_span and drafter.settings.looks_far_back(item.task)):
        return item
    start, end = item.answer_span
    span = {"start": max(item.clip.start, start - _AROUND_ANSWER), "end": end + _AROUND_ANSWER}
    return item.model_copy(update={"clip": item.clip.model_copy(update=span)})


def notes_check_step(item: Item, notes: Mapping[str, list[str]]) -> Step[NotesCheck, NotesCheck]:
    """The writer answers from the lines `before`, `during` and `after` the clip."""
    return _check("narration_check", NotesCheck, item, notes, None)


def _check(
    prompt: str, schema: type[C], item: Item, values: Mapping[str, object], footage: Footage | None
) -> Step[C, C]:
    options = [(item.letter(option.id), option.text) for option in item.options]
    return Step(
        prompt,
        "watcher" if footage else "writer",
        item.id,
        schema,
        {**values, "question": item.question, "options": options},
        lambda check: check,
        footage,
        about=[item],
        stand_in=lambda text: schema(seen=text, best=item.letter(item.answer), also_right=[]),
        in_english=True,
        may_decline=False,  # "none" says as much
    )


def letter_in(reply: str) -> str:
    """The option's letter, from a field that holds "b", "(B)" or "B. The jug"."""
    return reply.strip(" ()").partition(".")[0].upper()


def check_fault(item: Item, check: NotesCheck, role: Role) -> Fault | None:
    """The model was not told the answer. It must find that one and no other, and see no flaw."""
    answer, offered = item.letter(item.answer), set(LETTERS[: len(item.options)])
    if (best := letter_in(check.best)) != answer:
        code = "not-seen-in-clip" if role == "watcher" else "not-in-narration"
        if best not in {*offered, "NONE"}:
            return Fault(
                code, f"the {role}'s `best` is {check.best[:40]!r}, not an option's letter"
            )
        return Fault(code, f"the {role} answers otherwise: {check.seen}")
    if isinstance(check, ClipCheck) and (flaw := _FLAWS.get(check.flaw)):
        return Fault(flaw.code, f"{flaw.detail}: {check.seen}")
    if offered.intersection(map(letter_in, check.also_right)) - {answer}:
        return Fault("second-answer", f"the {role} finds another option right: {check.seen}")
    return None


def note_seen(workspace: Workspace, clip: Clip, check: NotesCheck) -> None:
    """Keep what the watcher saw, so that later steps need no frames. The first account stands,
    since their requests are built from it."""
    if isinstance(check, ClipCheck) and not seen_in(workspace, clip):
        workspace.db.note(_SEEN, _key(clip), check.seen)


def seen_in(workspace: Workspace, clip: Clip) -> str | None:
    """What a clip check saw in this very clip, if there has been one."""
    return workspace.db.noted(_SEEN, _key(clip))


def _key(clip: Clip) -> str:
    return digest(clip.recording, clip.start, clip.end)
