"""From the usable stretches of a recording to clips that are rich in events."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean

from firsthand.media.spans import Span, merged, shared
from firsthand.recipes.sound.screening import Rejected, Screening, too_short
from firsthand.recipes.sound.transcribing import Transcript, Word
from firsthand.workspace.sound_settings import SoundSettings

MARGIN = 1.0
"""Seconds kept before a clip's first event and after its last."""


def trim(
    screening: Screening, transcript: Transcript, settings: SoundSettings
) -> Iterator[Span | Rejected]:
    """Clips, and the spans that were tried and found wanting. No clip's edge is inside a word."""
    onsets = [(onset.start, onset.end) for onset in screening.signal.onsets]
    words = [(word.start, word.end) for word in transcript.words]
    for usable in screening.usable:
        events = sorted(e for e in onsets + words if usable[0] <= e[0] < usable[1])
        if not events:
            detail = f"no sound rises sound.event_db = {settings.event_db:g} over the background"
            yield Rejected(start=usable[0], end=usable[1], reason="uneventful", detail=detail)
        taken = usable[0]
        for bout in merged(events, settings.longest_gap):
            start, end = _with_room(bout, (taken, usable[1]), settings.min_seconds)
            start, end = _off_words(start, end, words)
            taken = max(taken, end)
            for clip in _parts(start, end, events, words, settings) if end > start else ():
                yield _fault(*clip, onsets, transcript, settings) or clip


def intelligible(words: Sequence[Word], settings: SoundSettings) -> bool:
    return bool(words) and fmean(word.confidence for word in words) >= settings.min_confidence


def words_in(span: Span, words: Sequence[Word]) -> list[Word]:
    return [word for word in words if span[0] <= word.start and word.end <= span[1]]


def _with_room(bout: Span, within: Span, shortest: float) -> Span:
    start, end = bout[0] - MARGIN, bout[1] + MARGIN
    length = max(end - start, shortest)
    start = max(within[0], min((start + end - length) / 2, within[1] - length))
    end = min(within[1], start + length)
    # A scrap is not worth cutting off.
    return (
        within[0] if start - within[0] < MARGIN else round(start, 2),
        within[1] if within[1] - end < MARGIN else round(end, 2),
    )


def _off_words(start: float, end: float, words: Sequence[Span]) -> Span:
    for first, last in words:
        start = last if first < start < last else start
    for first, last in reversed(words):
        end = first if first < end < last else end
    return start, end


def _parts(
    start: float, end: float, events: Sequence[Span], words: Sequence[Span], settings: SoundSettings
) -> Iterator[Span]:
    """Each cut is in the longest pause of the second half of what a clip may hold."""
    busy = merged(events, 0)
    pauses = [(before[1], after[0]) for before, after in pairwise(busy)]
    while end - start > settings.max_seconds:
        last = min(start + settings.max_seconds, end - settings.min_seconds)
        reach = min(last, start + settings.max_seconds / 2), last
        pause = max(pauses, key=lambda pause: shared(pause, reach), default=(0.0, 0.0))
        if shared(pause, reach):
            last = (max(pause[0], reach[0]) + min(pause[1], reach[1])) / 2
        _, cut = _off_words(start, round(last, 2), words)
        if cut > start:
            yield start, cut
        start = cut if cut > start else _off_words(last, end, words)[0]
    if end > start:
        yield start, end


def _fault(
    start: float,
    end: float,
    onsets: Sequence[Span],
    transcript: Transcript,
    settings: SoundSettings,
) -> Rejected | None:
    seconds = round(end - start, 6)
    if seconds < settings.min_seconds - 0.011:  # edges are rounded to the hundredth
        return too_short(start, end, settings)
    rate = 60 * sum(start <= onset[0] < end for onset in onsets) / seconds
    if rate < settings.min_events_per_minute:
        detail = (
            f"it has {rate:.1f} sounds a minute, under sound.min_events_per_minute = "
            f"{settings.min_events_per_minute:g}"
        )
        return Rejected(start=start, end=end, reason="uneventful", detail=detail)
    unclear = sum(
        overlap / seconds
        for span in transcript.voiced
        if (overlap := shared(span, (start, end)))
        and not intelligible(words_in(span, transcript.words), settings)
    )
    if unclear > settings.max_unclear:
        detail = (
            f"{unclear:.2f} of it is speech whose words have a confidence under "
            f"{settings.min_confidence:g}, over sound.max_unclear = {settings.max_unclear:g}"
        )
        return Rejected(start=start, end=end, reason="unintelligible", detail=detail)
    return None
