"""The sound recipe (EgoSound): open questions about what is heard."""

from firsthand.recipes.sound.recipe import Sound
from firsthand.recipes.sound.transcript import Transcript, transcribe
from firsthand.recipes.sound.usable_spans import Screening, screen

__all__ = ["Screening", "Sound", "Transcript", "screen", "transcribe"]
