"""A release's data card and Croissant file, and a workspace's HTML report and paper tables."""

from firsthand.data_cards.card import Edition, render_card
from firsthand.data_cards.paper import PaperFiles, write_paper
from firsthand.data_cards.workspace_report import Reported, report

__all__ = ["Edition", "PaperFiles", "Reported", "render_card", "report", "write_paper"]
