"""Verdicts, agreement and annotator quality, from the stored votes."""

from typing import TYPE_CHECKING

from firsthand.lazy import lazy_exports
from firsthand.verify.first_votes import first_round
from firsthand.verify.item_history import Story, show
from firsthand.verify.item_verdicts import Judged, current_items, judge
from firsthand.verify.outdated_items import OutOfDate, keep, out_of_date, redraft
from firsthand.verify.verdicts import VERDICTS, decide, settled
from firsthand.verify.workspace_status import Status, status

# These load NumPy, for which `status` has no time, so they are imported on first use.
_LAZY = {
    **dict.fromkeys(["Quality", "quality"], "annotator_quality"),
    **dict.fromkeys(
        ["GroupAgreement", "Measured", "Suspect", "Times", "Verified", "summarise", "verify"],
        "vote_summary",
    ),
    "measure_votes": "vote_file",
}
if TYPE_CHECKING:
    from firsthand.verify.annotator_quality import Quality, quality
    from firsthand.verify.vote_file import measure_votes
    from firsthand.verify.vote_summary import (
        GroupAgreement,
        Measured,
        Suspect,
        Times,
        Verified,
        summarise,
        verify,
    )
else:
    __getattr__ = lazy_exports(__name__, **_LAZY)


__all__ = [
    "VERDICTS",
    "GroupAgreement",
    "Judged",
    "Measured",
    "OutOfDate",
    "Quality",
    "Status",
    "Story",
    "Suspect",
    "Times",
    "Verified",
    "current_items",
    "decide",
    "first_round",
    "judge",
    "keep",
    "measure_votes",
    "out_of_date",
    "quality",
    "redraft",
    "settled",
    "show",
    "status",
    "summarise",
    "verify",
]
