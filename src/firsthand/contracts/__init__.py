"""Contract tests for plug-ins. Each raises `AssertionError` with what is wrong, so it can be called
from any test runner."""

from firsthand.contracts.kinds import check_kind
from firsthand.contracts.probes import check_probe

__all__ = [
    "check_kind",
    "check_probe",
]
