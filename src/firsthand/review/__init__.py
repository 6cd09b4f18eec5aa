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
from firsthand.review.drafts import (
    CallHistory,
    DropPage,
    DroppedDraft,
    ModelCall,
    Redrafted,
    Rescued,
    dropped_drafts,
    prompts_of,
    prompts_of_drop,
    redraft_with_note,
    rescue,
)
from firsthand.review.outcomes import NeedsConfirmation, Outcome
from firsthand.sources.selection_edits import editable_values
from firsthand.workspace import BuilderAction, ItemChanged

__all__ = [
    "BuilderAction",
    "CallHistory",
    "DropPage",
    "DroppedDraft",
    "ItemChanged",
    "ModelCall",
    "NeedsConfirmation",
    "Outcome",
    "Redrafted",
    "Rescued",
    "consequences",
    "drop",
    "dropped_drafts",
    "edit",
    "editable_values",
    "keep",
    "prompts_of",
    "prompts_of_drop",
    "recent_actions",
    "redraft",
    "redraft_with_note",
    "rescue",
    "review_states",
    "stamps",
    "undo",
]
