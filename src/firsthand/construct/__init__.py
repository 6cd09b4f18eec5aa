"""The runner of recipes, and the steps that recipes share."""

from firsthand.construct.dry_run import Preview, preview
from firsthand.construct.item_costs import ItemCost
from firsthand.construct.recipe import Constructed
from firsthand.construct.registry import RECIPES
from firsthand.construct.runner import construct
from firsthand.construct.trial_records import PromptTrial, list_trials, trial_items
from firsthand.construct.trial_samples import new_trial_sample

__all__ = [
    "RECIPES",
    "Constructed",
    "ItemCost",
    "Preview",
    "PromptTrial",
    "construct",
    "list_trials",
    "new_trial_sample",
    "preview",
    "trial_items",
]
