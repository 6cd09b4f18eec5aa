"""The nested parts of an item file's row: clips with their edits, and turns.

Each reader raises ValueError with the cause and remedy.
"""

from typing import Any

from firsthand.schemas import Clip, EpisodeTurn
from firsthand.schemas.footage import Edit, Inset
from firsthand.sources import cells
from firsthand.sources.cells import BadRow, Fields


def _span(fields: Fields) -> Fields:
    return {
        "video": cells.text(fields["video"], "video"),
        "start": cells.time(fields, "start") or 0,
        "end": cells.time(fields, "end"),
    }


def clip(fields: Fields, recording: str | None = None) -> Clip:
    edit = _edit(cells.named(fields["edit"], "edit")) if "edit" in fields else None
    return Clip(**_span(fields), recording=recording, edit=edit)


def _edit(fields: Fields) -> Edit:
    cuts = fields.get("cuts", [])
    if not isinstance(cuts, list) or any(type(c) is not list or len(c) != 2 for c in cuts):
        raise ValueError("cuts must be a list of [start, end]")
    fields["cuts"] = [[cells.seconds(time, "a cut") for time in cut] for cut in cuts]
    if any(end <= start for start, end in fields["cuts"]):
        raise BadRow("empty-span", "a cut must end after it starts")
    if "inset" in fields:
        inset = cells.named(fields["inset"], "inset")
        if "video" not in inset:
            raise ValueError("the inset needs a video")
        fields["inset"] = Inset(**inset | _span(inset))
    return Edit(**fields)


def turns(value: Any, video: Any = None) -> tuple[EpisodeTurn, ...]:
    """`video` is that of the turns which name none."""
    found = []
    for number, given in enumerate(cells.records(value, "turns"), 1):
        turn = ({} if video is None else {"video": video}) | given
        if not {"video", "question"} <= turn.keys():
            raise ValueError(f"turn {number} needs a video and a question")
        if not (answers := _replies(turn.get("answers", turn.get("answer", [])), "answers")):
            raise BadRow("no-answer", f"turn {number} has no answer; fill it in")
        points = cells.lines(turn.get("key_points", []), "key_points")
        found.append(
            EpisodeTurn(
                clip=clip(turn, turn.get("recording")),
                question=cells.text(turn["question"], "question"),
                answers=answers,
                key_points=tuple(map(cells.reply, points)),
                proposed=_replies(turn.get("proposed", []), "proposed"),
            )
        )
    return tuple(found)


def _replies(value: Any, column: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(cells.reply, cells.texts(value, column))))
