"""The builder's look at drafts, before people spend time on them."""

from importlib import import_module
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from firsthand.review.server import ReviewServer
else:

    def __getattr__(name):
        """The server is imported on first use, so that commands do not wait for Flask."""
        if name != "ReviewServer":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f"{__name__}.server").ReviewServer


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
    "edit",
    "editable_values",
    "end_picking",
    "keep",
    "next_pair",
    "pick_draft",
    "recent_actions",
    "redraft",
    "review_states",
    "stamps",
    "undo",
    "undo_pick",
]
