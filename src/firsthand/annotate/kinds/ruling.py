"""What the adjudicators' forms have in common."""

from collections.abc import Mapping

from firsthand.annotate.form import Reading
from firsthand.annotate.form_values import Controls
from firsthand.annotate.task_html import REJECT, REWRITE
from firsthand.schemas import Item
from firsthand.sources.item_edits import revised


def ruled(controls: Controls, choice: str, time: float | None = None) -> Reading:
    """An answer picked, or the item rejected."""
    action = {"action": REJECT} if choice == REJECT else {"action": "pick", "answer": choice}
    return Reading(action | {"time": time, "comment": controls.text("comment")})


def rewritten(controls: Controls, item: Item, changes: Mapping[str, object]) -> Reading:
    changed = revised(item, "adjudicator", **changes)
    if changed.content() == item.content():
        raise ValueError("the rewrite changes nothing")
    return Reading({"action": REWRITE, "comment": controls.text("comment")}, changed)
