"""Why a local model fails: layer probes, attention reweighting and preference alignment.

Importing this package loads no torch, so the report reads saved results without it.
"""

from firsthand.diagnose.attention_sweep import sweep_attention
from firsthand.diagnose.layer_probes import probe_layers
from firsthand.diagnose.preference_alignment import align
from firsthand.diagnose.results import (
    Alignment,
    Diagnosed,
    Diagnosis,
    Probes,
    Sweep,
    Training,
    saved_diagnoses,
)

__all__ = [
    "Alignment",
    "Diagnosed",
    "Diagnosis",
    "Probes",
    "Sweep",
    "Training",
    "align",
    "probe_layers",
    "saved_diagnoses",
    "sweep_attention",
]
