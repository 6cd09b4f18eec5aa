"""Whether the intents of unmatched text-grounded items are drawn by lot, or dealt in turn.

Dealing uses each intent equally often, but one item's answer then tells the next one's. So they
are drawn if answers are to be withheld, except in a workspace that holds replies from an earlier
firsthand, as those are for the dealt ones.
"""

from collections.abc import Iterable

from firsthand.schemas import Item
from firsthand.schemas.scenarios import TEXT_GROUNDED
from firsthand.workspace.database import Database

MAY_DRAW = "workspace", "may-draw-intents"
DRAWN = "intents-drawn"
"""The topic under which the ids of such source questions are noted."""


def dealt_in_turn(db: Database, unmatched: Iterable[Item]) -> list[str]:
    """The ids of those of these drafted items whose answer is an intent that was dealt."""
    drawn = db.notes(DRAWN)
    asking = (item.id for item in unmatched if item.scenario == TEXT_GROUNDED)
    return [id_ for id_ in asking if id_.rpartition(".")[0] not in drawn]
