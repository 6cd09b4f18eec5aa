"""Readers for the files that users bring."""

from firsthand.sources.add_files import FORMATS, add
from firsthand.sources.add_result import Added, Refusal
from firsthand.sources.item_edits import edit, withdraw
from firsthand.sources.item_file import ITEM_FORMATS, ItemFile, Malformed, read_items
from firsthand.sources.item_writer import write_items
from firsthand.sources.predictions import Prediction, read_predictions

__all__ = [
    "FORMATS",
    "ITEM_FORMATS",
    "Added",
    "ItemFile",
    "Malformed",
    "Prediction",
    "Refusal",
    "add",
    "edit",
    "read_items",
    "read_predictions",
    "withdraw",
    "write_items",
]
