"""Versioned releases: writing, checking, comparing and uploading them."""

from firsthand.release.checking import Checked, Finding, check
from firsthand.release.clips import Clips, cut_clips
from firsthand.release.comparing import diff
from firsthand.release.evidence import AuditFailed
from firsthand.release.export import Exported, export
from firsthand.release.uploading import Uploaded, upload
from firsthand.release.versions import find_release
from firsthand.release.withdrawing import Withdrawn, withdraw_recording
from firsthand.release.writing import Released, release

__all__ = [
    "AuditFailed",
    "Checked",
    "Clips",
    "Exported",
    "Finding",
    "Released",
    "Uploaded",
    "Withdrawn",
    "check",
    "cut_clips",
    "diff",
    "export",
    "find_release",
    "release",
    "upload",
    "withdraw_recording",
]
