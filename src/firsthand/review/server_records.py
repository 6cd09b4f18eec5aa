"""The report's record of an item, with what the review page needs in order to act on it."""

from collections.abc import Sequence
from functools import partial
from urllib.parse import urlencode

from firsthand.data_cards.item_records import Listed, item_record
from firsthand.media.item_clips import shown_name
from firsthand.review.actions import review_states, stamps
from firsthand.review.server_clips import why_no_clip
from firsthand.review.server_index import ItemBrief, ItemIndex
from firsthand.schemas import Clip, Item
from firsthand.sources.selection_edits import editable_values
from firsthand.verify import judge, out_of_date
from firsthand.workspace import Workspace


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
    rulings = workspace.ballots.rulings_on(ids)

    found = {}
    for item in workspace.items.some(ids):
        key, entry = (item.id, item.revision), judged.get(item.id)
        record = item_record(
            item,
            entry.votes if entry else workspace.ballots.votes(item.id)[key],
            weighed.get(key, entry.verdict) if entry else None,
            partial(_address, workspace, item),
            ruling=rulings.get(key),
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
            "fields": editable_values(item),
            "span": _span(workspace, item.clip),
        }
    return found


def _address(workspace: Workspace, item: Item, clip: Clip) -> Listed:
    if reason := why_no_clip(workspace, clip):
        return {"absent": reason}
    turn = item.clips.index(clip) if clip in item.clips else 0
    # `cut` is not read. It gives a changed clip a new address, so that players load it afresh.
    cut = shown_name(clip, workspace.footage.treatment).removesuffix(".mp4")[-8:]
    return {"clip": "clip?" + urlencode({"id": item.id, "turn": turn, "cut": cut})}


def _span(workspace: Workspace, clip: Clip) -> Listed:
    recording = workspace.footage.get(clip.recording or "")
    duration = recording.info.duration if recording else None
    return {"start": clip.start, "end": clip.end, "duration": duration}
