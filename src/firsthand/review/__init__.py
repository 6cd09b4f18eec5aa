"""The builder's look at drafts, before people spend time on them."""

from typing import TYPE_CHECKING

from firsthand.lazy import lazy_exports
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
from firsthand.review.trial_picks import (
    Picking,
    PicksChanged,
    end_picking,
    next_pair,
    pick_draft,
    undo_pick,
)
from firsthand.review.trial_results import TrialComparison, compare_trials
from firsthand.sources.selection_edits import editable_values
from firsthand.workspace import BuilderAction, ItemChanged

# These load Flask or the recipes' machinery, so they are imported on first use.
_LAZY = {
    "ReviewServer": "server",
    **dict.fromkeys(
        ["dropped_drafts", "prompts_of", "prompts_of_drop", "redraft_with_note", "rescue"], "drafts"
    ),
}
if TYPE_CHECKING:
    from firsthand.review.drafts import (
        dropped_drafts,
        prompts_of,
        prompts_of_drop,
        redraft_with_note,
        rescue,
    )
    from firsthand.review.server import ReviewServer
else:
    __getattr__ = lazy_exports(__name__, **_LAZY)


__all__ = [
    "BuilderAction",
    "ItemChanged",
    "NeedsConfirmation",
    "Outcome",
    "Picking",
    "PicksChanged",
    "ReviewServer",
    "TrialComparison",
    "compare_trials",
    "consequences",
    "drop",
    "dropped_drafts",
    "edit",
    "editable_values",
    "end_picking",
    "keep",
    "next_pair",
    "pick_draft",
    "prompts_of",
    "prompts_of_drop",
    "recent_actions",
    "redraft",
    "redraft_with_note",
    "rescue",
    "review_states",
    "stamps",
    "undo",
    "undo_pick",
]
