"""A recording's transcript: what is said in it, word by word."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from firsthand.media import whisper
from firsthand.media.spans import Span
from firsthand.media.voice_activity import Passage, voiced_passages
from firsthand.schemas import Progress, Record, quiet
from firsthand.workspace.sound_settings import SoundSettings

_SLACK = 0.1


class Word(Record):
    start: float
    end: float
    text: str
    confidence: float


class Transcript(Record):
    """`voiced` is where someone speaks, whether or not any words were made out."""

    voiced: tuple[Span, ...] = ()
    words: tuple[Word, ...] = ()

    def timed_from(self, start: float) -> "Transcript":
        def moved(word: Word) -> Word:
            times = {"start": round(word.start - start, 2), "end": round(word.end - start, 2)}
            return word.model_copy(update=times)

        return Transcript(
            voiced=tuple((first - start, last - start) for first, last in self.voiced),
            words=tuple(map(moved, self.words)),
        )


def transcribe(
    path: Path,
    settings: SoundSettings,
    spans: Iterable[Span] = ((0.0, float("inf")),),
    progress: Progress = quiet,
) -> Transcript:
    """Transcribe a recording. Whisper is neither fetched nor run unless a voice is detected.

    Args:
        path: A video file with an audio track.
        settings: Names the transcriber, its model and the language.
        spans: The start and end, in seconds, of each part to transcribe. By default all of it.
        progress: Is called with each line of progress.
    """
    passages = voiced_passages(path, spans)
    if (first := next(passages, None)) is None:
        return Transcript()
    places: list[tuple[float, list[Span]]] = []

    def noted() -> Iterator[Passage]:
        for passage in chain([first], passages):
            progress(f"Transcribing {path.name} from {passage.start:.0f} s")
            places.append((passage.start, passage.voiced))
            yield passage

    model = whisper.weights(settings.whisper, progress)
    if settings.transcriber == "whisperx":
        heard = whisper.by_whisperx(noted(), model, settings.language, settings.aligner, progress)
    else:
        heard = list(whisper.by_whisper(noted(), model, settings.language))
    words = (placed(found, *place) for found, place in zip(heard, places, strict=True))
    return Transcript(
        voiced=tuple(span for _, voiced in places for span in voiced),
        words=tuple(chain.from_iterable(words)),
    )


def placed(heard: Iterable[whisper.Heard], offset: float, voiced: Sequence[Span]) -> Iterator[Word]:
    """Whisper's words, each cut to the voiced span that it overlaps most, or dropped if none does.

    Whisper stretches a word over the pause beside it, and writes words where there are none.
    """
    for start, end, text, confidence in heard:
        start, end = start + offset, end + offset
        first, last = max(voiced, key=lambda span: min(end, span[1]) - max(start, span[0]))
        if text.strip() and min(end, last) - max(start, first) > -_SLACK:
            start, end = (round(min(max(time, first), last), 2) for time in (start, end))
            yield Word(start=start, end=end, text=text.strip(), confidence=round(confidence, 2))
