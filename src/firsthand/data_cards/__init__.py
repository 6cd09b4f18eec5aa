"""A release's data card and Croissant file, and a workspace's HTML report and paper tables."""

from typing import TYPE_CHECKING

from firsthand.lazy import lazy_exports

# These load SciPy and the audit, for which `review` has no time, so they are imported on first use.
_LAZY = {
    **dict.fromkeys(["Edition", "render_card"], "card"),
    **dict.fromkeys(["PaperFiles", "write_paper"], "paper"),
    **dict.fromkeys(["Reported", "report"], "workspace_report"),
}
if TYPE_CHECKING:
    from firsthand.data_cards.card import Edition, render_card
    from firsthand.data_cards.paper import PaperFiles, write_paper
    from firsthand.data_cards.workspace_report import Reported, report
else:
    __getattr__ = lazy_exports(__name__, **_LAZY)


__all__ = ["Edition", "PaperFiles", "Reported", "render_card", "report", "write_paper"]
