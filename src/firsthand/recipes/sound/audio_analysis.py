"""The worker job that screens and transcribes one recording, and the cache of its results."""

import math
from pathlib import Path
from typing import NamedTuple, TypeVar

from firsthand.media.sound_and_motion import Signal, measure
from firsthand.media.spans import Span
from firsthand.recipes.sound.transcript import Transcript, transcribe
from firsthand.recipes.sound.usable_spans import MARGIN, Screening, screen_signal
from firsthand.schemas import Progress, Record, digest
from firsthand.workspace.folder import write_whole
from firsthand.workspace.sound_settings import SoundSettings

R = TypeVar("R", bound=Record)
_METHOD = 1  # raise it when a change to the measuring should void what is kept
_SPEECH_SETTINGS = {"transcriber", "whisper", "language", "aligner"}


class AudioAnalysis(NamedTuple):
    screening: Screening
    transcript: Transcript


class AnalysisJob(NamedTuple):
    """A recording to analyse. `folder` is the cache, and a `dry` job transcribes nothing anew.

    With `start` and `end` it is one stretch of a long recording, whose times count from `start`.
    """

    recording: str
    path: Path
    settings: SoundSettings
    folder: Path
    dry: bool
    start: int = 0
    end: float = math.inf

    def is_kept(self) -> bool:
        signal = _read(Signal, self.signal_file())
        return bool(signal and self.transcript_file(screen_signal(signal, self.settings)).exists())

    def keep(self, analysis: AudioAnalysis) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        for file, record in (
            (self.signal_file(), analysis.screening.signal),
            (self.transcript_file(analysis.screening), analysis.transcript),
        ):
            if not file.exists():
                write_whole(file, record.model_dump_json())

    def signal_file(self) -> Path:
        # A signal that was kept without outlines is measured again. Its transcript still serves.
        return self._file("signal", (self.settings.event_db, self.settings.silence_db, "outlines"))

    def transcript_file(self, screening: Screening) -> Path:
        speech = self.settings.model_dump(include=_SPEECH_SETTINGS)
        return self._file("transcript", (speech, _spans(screening)))

    def _file(self, kind: str, key: object) -> Path:
        stretch = "" if math.isinf(self.end) else f"-{self.start}-{self.end:.0f}"
        return self.folder / f"{self.recording}{stretch}-{kind}-{digest(_METHOD, key)}.json"


def analyse(job: AnalysisJob, progress: Progress) -> AudioAnalysis:
    """Screen and transcribe the recording, or read either from the cache. It writes nothing."""
    settings, start = job.settings, job.start
    signal = _read(Signal, job.signal_file()) or measure(
        job.path, settings.event_db, settings.silence_db, start, job.end
    )
    screening = screen_signal(signal, settings)
    transcript = _read(Transcript, job.transcript_file(screening))
    if not (transcript or job.dry):
        spans = [(start + first, start + last) for first, last in _spans(screening)]
        transcript = transcribe(job.path, settings, spans, progress).timed_from(start)
    return AudioAnalysis(screening, transcript or Transcript())


def _spans(screening: Screening) -> list[Span]:
    """With a margin, a word that runs over the edge of a usable stretch is still heard whole."""
    return [(max(0.0, start - MARGIN), end + MARGIN) for start, end in screening.usable]


def _read(kind: type[R], file: Path) -> R | None:
    return kind.model_validate_json(file.read_bytes()) if file.exists() else None
