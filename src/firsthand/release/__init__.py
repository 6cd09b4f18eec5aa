"""Versioned releases: writing, checking, comparing and uploading them."""

from firsthand.release.audit_files import AuditFailed
from firsthand.release.clips import Clips, cut_clips
from firsthand.release.hub_upload import Uploaded, upload
from firsthand.release.integrity_check import Checked, ReleaseFault, check
from firsthand.release.item_export import Exported, export
from firsthand.release.recording_withdrawal import Withdrawn, withdraw_recording
from firsthand.release.version_diff import diff
from firsthand.release.versions import find_release
from firsthand.release.writer import Released, release

__all__ = [
    "AuditFailed",
    "Checked",
    "Clips",
    "Exported",
    "ReleaseFault",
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
