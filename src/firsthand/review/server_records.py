"""The report's record of an item, with what the review page needs in order to act on it."""

from collections.abc import Sequence
from functools import partial
from urllib.parse import urlencode

from firsthand.data_cards.item_records import Listed, item_record
from firsthand.media.item_clips import shown_name
from firsthand.review.actions import review_states, stamps
from firsthand.review.server_clips import why_no_clip
from firsthand.review.server_index import ItemBrief, ItemIndex
from firsthand.schemas import LETTERS, Clip, Item
from firsthand.sources.item_edits import timed_line
from firsthand.sources.kind_columns import columns_of
from firsthand.verify import judge, out_of_date
from firsthand.workspace import Workspace

_ARGUMENTS = {"also": "alternatives", "step": "steps"}
"""The arguments of `edit` whose flags have other names."""


def records(
    workspace: Workspace, index: ItemIndex, briefs: Sequence[ItemBrief]
) -> dict[str, Listed]:
    """The present record of each of these items, by its id.

    Args:
        workspace: The request's workspace.
        index: Remembers the verdicts that are slow to work out.
        briefs: The items.
    """
    recipes = {brief.id: brief.recipe for brief in briefs}
    ids = list(recipes)
    # Read first, so that a stamp never vouches for a change that the page was not shown.
    seen, states = stamps(workspace, ids), review_states(workspace, ids)
    judged = {entry.item.id: entry for entry in judge(workspace, "majority", only=recipes)}
    by_model = workspace.settings.annotate.method == "model"
    weighed = index.weighed_verdicts(workspace) if by_model else {}
    reasons = workspace.items.withdrawn(among=ids)
    outdated = {stale.item: stale for stale in out_of_date(workspace, among=ids)}

    found = {}
    for item in workspace.items.some(ids):
        key, ballots = (item.id, item.revision), workspace.ballots
        entry = judged.get(item.id)
        record = item_record(
            item,
            entry.votes if entry else ballots.votes(item.id)[key],
            weighed.get(key, entry.verdict) if entry else None,
            partial(_address, workspace, item),
            ruling=ballots.rulings(item.id).get(key),
        )
        if item.id in reasons:
            record |= {"verdict": "withdrawn", "reason": reasons[item.id]}
        if item.id in outdated:
            record["out_of_date"] = outdated[item.id].cause
        found[item.id] = record | {
            "revision": item.revision,
            "stamp": seen[item.id],
            "state": states[item.id],
            "recipe": recipes[item.id],
            "fields": _editable(item),
            "span": _span(workspace, item.clip),
        }
    return found


def _address(workspace: Workspace, item: Item, clip: Clip) -> Listed:
    if reason := why_no_clip(workspace, clip):
        return {"absent": reason}
    turn = item.clips.index(clip) if clip in item.clips else 0
    # `cut` is not read. It gives a changed clip a new address, so that players load it afresh.
    return {"clip": "clip?" + urlencode({"id": item.id, "turn": turn, "cut": shown_name(clip)[:8]})}


def _span(workspace: Workspace, clip: Clip) -> Listed:
    recording = workspace.footage.get(clip.recording or "")
    duration = recording.info.duration if recording else None
    return {"start": clip.start, "end": clip.end, "duration": duration}


def _editable(item: Item) -> Listed:
    """What `edit` takes for this item, by the names of its arguments, with the present values."""
    fields: Listed = {"dialogue": "\n".join(map(timed_line, item.dialogue))}
    if item.turns:
        turns = [
            {
                "question": turn.question,
                "answer": turn.answers[0],
                "alternatives": turn.answers[1:],
                "key_points": turn.key_points,
                "start": turn.clip.start,
                "end": turn.clip.end,
            }
            for turn in item.turns
        ]
        return fields | {"goal": item.goal, "turns": turns}
    fields |= {"question": item.question, "start": item.clip.start, "end": item.clip.end}
    if item.options:
        fields["options"] = {LETTERS[n]: option.text for n, option in enumerate(item.options)}
    of_kind = {
        "answer": item.letters(item.answer),
        "lure": item.lure and item.letter(item.lure),
        "alternatives": item.alternatives,
        **dict(item.oracle or {}),
    }
    names = (_ARGUMENTS.get(flag, flag) for flag in columns_of(item.kind).editable)
    return fields | {name: of_kind[name] for name in names if name in of_kind}
