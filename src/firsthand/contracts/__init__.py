"""Contract tests for plug-ins. Each raises `AssertionError` with what is wrong, so it can be called
from any test runner."""

from firsthand.contracts.formats import check_format
from firsthand.contracts.kinds import check_kind
from firsthand.contracts.probes import check_probe
from firsthand.contracts.providers import check_provider
from firsthand.contracts.recipes import check_recipe

__all__ = [
    "check_format",
    "check_kind",
    "check_probe",
    "check_provider",
    "check_recipe",
]
