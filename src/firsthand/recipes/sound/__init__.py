"""The sound recipe (EgoSound): open questions about what is heard."""

from firsthand.recipes.sound.running import Sound
from firsthand.recipes.sound.screening import Screening, screen
from firsthand.recipes.sound.transcribing import Transcript, transcribe

__all__ = ["Screening", "Sound", "Transcript", "screen", "transcribe"]
