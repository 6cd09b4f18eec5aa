"""Find what can be solved without watching, and mend it."""

from firsthand.audit.auditing import audit
from firsthand.audit.benchmark import Benchmark, from_files, from_workspace
from firsthand.audit.findings import Audit, Finding, Giveaway, Group, Part, Trial
from firsthand.audit.mending import PRUNED, Change, Mended, Outcome, apply, mend
from firsthand.audit.probes import PROBES
from firsthand.audit.remnants import remnants
from firsthand.audit.trials import Tried, footage_of, try_model

__all__ = [
    "PROBES",
    "PRUNED",
    "Audit",
    "Benchmark",
    "Change",
    "Finding",
    "Giveaway",
    "Group",
    "Mended",
    "Outcome",
    "Part",
    "Trial",
    "Tried",
    "apply",
    "audit",
    "footage_of",
    "from_files",
    "from_workspace",
    "mend",
    "remnants",
    "try_model",
]
