"""A release's data card and Croissant file, and a workspace's HTML report."""

from firsthand.data_cards.card import Edition, render_card
from firsthand.data_cards.workspace_report import Reported, report

__all__ = ["Edition", "Reported", "render_card", "report"]
