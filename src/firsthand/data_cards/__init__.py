"""What a release says about itself, and the report that a team reads."""

from firsthand.data_cards.card import Edition, render_card
from firsthand.data_cards.report_data import Reported, report

__all__ = ["Edition", "Reported", "render_card", "report"]
