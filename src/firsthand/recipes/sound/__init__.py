"""The sound recipe (EgoSound): open questions about what is heard."""

from typing import TYPE_CHECKING

from firsthand.lazy import lazy_exports

if TYPE_CHECKING:
    from firsthand.recipes.sound.recipe import Sound
    from firsthand.recipes.sound.transcript import Transcript, transcribe
    from firsthand.recipes.sound.usable_spans import Screening, screen

__all__ = ["Screening", "Sound", "Transcript", "screen", "transcribe"]
__getattr__ = lazy_exports(
    __name__,
    Sound="recipe",
    Transcript="transcript",
    transcribe="transcript",
    Screening="usable_spans",
    screen="usable_spans",
)
