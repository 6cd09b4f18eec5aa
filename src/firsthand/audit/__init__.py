"""Find what can be solved without watching, and repair it."""

from firsthand.audit.audit_run import audit
from firsthand.audit.audited_items import AuditInput, from_files, from_workspace
from firsthand.audit.findings import Audit, Finding, Giveaway, Group, Part, Trial
from firsthand.audit.model_trials import Tried, footage_of, try_model
from firsthand.audit.probes import PROBES
from firsthand.audit.repair_loop import (
    PRUNED,
    OptionChange,
    RepairedGroup,
    RepairResult,
    apply,
    repair_and_prune,
)
from firsthand.audit.set_remnants import remnants

__all__ = [
    "PROBES",
    "PRUNED",
    "Audit",
    "AuditInput",
    "Finding",
    "Giveaway",
    "Group",
    "OptionChange",
    "Part",
    "RepairResult",
    "RepairedGroup",
    "Trial",
    "Tried",
    "apply",
    "audit",
    "footage_of",
    "from_files",
    "from_workspace",
    "remnants",
    "repair_and_prune",
    "try_model",
]
