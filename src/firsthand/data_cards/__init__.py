"""A release's data card and Croissant file, and a workspace's HTML report and paper tables."""

from importlib import import_module
from typing import TYPE_CHECKING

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

    def __getattr__(name):
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)


__all__ = ["Edition", "PaperFiles", "Reported", "render_card", "report", "write_paper"]
