"""The keyless demo: drawn clips, small local models, Label Studio and simulated votes."""

from firsthand.demo.pipeline import GUESSERS_NOTICE, NOTICE, SCORES_NOTICE, Demo, demo

__all__ = ["GUESSERS_NOTICE", "NOTICE", "SCORES_NOTICE", "Demo", "demo"]
