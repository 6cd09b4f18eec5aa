"""The builder's look at drafts, before people spend time on them."""

from firsthand.review.actions import (
    consequences,
    drop,
    edit,
    keep,
    recent_actions,
    redraft,
    review_states,
    stamps,
    undo,
)
from firsthand.review.outcomes import NeedsConfirmation, Outcome
from firsthand.sources.selection_edits import editable_values
from firsthand.workspace import BuilderAction, ItemChanged

__all__ = [
    "BuilderAction",
    "ItemChanged",
    "NeedsConfirmation",
    "Outcome",
    "consequences",
    "drop",
    "edit",
    "editable_values",
    "keep",
    "recent_actions",
    "redraft",
    "review_states",
    "stamps",
    "undo",
]
