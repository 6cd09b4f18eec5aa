"""`report --paper`: the report's figures as LaTeX tables and vector charts."""

from firsthand.data_cards.paper.writer import PaperFiles, write_paper

__all__ = ["PaperFiles", "write_paper"]
