"""Finds the spans of a recording that are worth asking about (EgoSound, section 3.1).

`screen` rejects silent, noisy and still stretches, and `trim` cuts the rest into eventful clips.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from statistics import fmean

from firsthand.media.sound_and_motion import Signal, measure
from firsthand.media.spans import Span, merged, shared
from firsthand.recipes.sound.transcript import Transcript, Word
from firsthand.schemas import Record
from firsthand.workspace.sound_settings import SoundSettings

MARGIN = 1.0
"""Seconds kept before a clip's first event and after its last."""


class RejectedSpan(Record):
    """A span that gives no questions. `detail` holds the measurement and its threshold."""

    start: float
    end: float
    reason: str
    detail: str


class Screening(Record):
    """What `screen` found: the measurements, and the spans in seconds that pass and that fail."""

    signal: Signal
    usable: tuple[Span, ...]
    rejected: tuple[RejectedSpan, ...]


def screen(path: Path, settings: SoundSettings) -> Screening:
    """Measure a video's sound and motion, and find its usable stretches. It writes nothing.

    Args:
        path: A video file with an audio track.
        settings: The thresholds, such as `workspace.settings.sound`.
    """
    return screen_signal(measure(path, settings.event_db, settings.silence_db), settings)


def screen_signal(signal: Signal, settings: SoundSettings) -> Screening:
    faults = sorted(_bad_stretches(signal, settings), key=lambda fault: fault.start)
    usable, scraps, start = [], [], 0.0
    for end, resume in [*((f.start, f.end) for f in faults), (signal.duration, signal.duration)]:
        if end - start >= settings.min_seconds:
            usable.append((start, end))
        elif end > start:
            scraps.append(too_short(start, end, settings))
        start = max(start, resume)
    return Screening(signal=signal, usable=tuple(usable), rejected=(*faults, *scraps))


def too_short(start: float, end: float, settings: SoundSettings) -> RejectedSpan:
    detail = f"it lasts {end - start:.1f} s, under sound.min_seconds = {settings.min_seconds:g}"
    return RejectedSpan(start=start, end=end, reason="too-short", detail=detail)


def _bad_stretches(signal: Signal, settings: SoundSettings) -> Iterator[RejectedSpan]:
    """A fault counts if it lasts for `longest_gap`, or for all of a shorter recording."""
    checks: dict[str, tuple[list[bool], Callable[[slice], str]]] = {
        "silent": (
            [level < settings.silence_db for level in signal.peak],
            lambda span: (
                f"the sound peaks at {max(signal.peak[span]):g} dB, under "
                f"sound.silence_db = {settings.silence_db:g}"
            ),
        ),
        "noisy": (
            [level > settings.noise_db for level in signal.background],
            lambda span: (
                f"the background is at {fmean(signal.background[span]):.1f} dB, over "
                f"sound.noise_db = {settings.noise_db:g}"
            ),
        ),
        "static": (
            [share < settings.min_motion for share in signal.motion],
            lambda span: (
                f"at most {max(signal.motion[span]):g} of the picture changes, under "
                f"sound.min_motion = {settings.min_motion:g}"
            ),
        ),
    }
    for reason, (failing, describe) in checks.items():
        first = 0
        for fails, run in groupby(failing):
            last = first + len(list(run))
            if fails and last - first >= min(settings.longest_gap, len(failing)):
                end = last if last < len(failing) else signal.duration
                detail = describe(slice(first, last))
                yield RejectedSpan(start=first, end=end, reason=reason, detail=detail)
            first = last


def summary(signal: Signal, start: float, end: float, offset: int = 0) -> str:
    """All that was measured of a span, for the record of a drop. The signal begins at `offset`."""
    first = min(int(start), len(signal.peak) - 1)
    span = slice(first, max(first + 1, round(end)))
    sounds = sum(start <= onset.start < end for onset in signal.onsets)
    return (
        f"{offset + start:g} to {offset + end:g} s: peak {max(signal.peak[span]):g} dB, "
        f"background {fmean(signal.background[span]):.1f} dB, "
        f"motion {fmean(signal.motion[span]):.3f}, onsets {sounds}"
    )


def trim(
    screening: Screening, transcript: Transcript, settings: SoundSettings
) -> Iterator[Span | RejectedSpan]:
    """Clips, and the spans that are rejected. No clip's edge is inside a word."""
    onsets = [(onset.start, onset.end) for onset in screening.signal.onsets]
    words = [(word.start, word.end) for word in transcript.words]
    for usable in screening.usable:
        events = sorted(e for e in onsets + words if usable[0] <= e[0] < usable[1])
        if not events:
            detail = f"no sound rises sound.event_db = {settings.event_db:g} over the background"
            yield RejectedSpan(start=usable[0], end=usable[1], reason="uneventful", detail=detail)
        taken = usable[0]
        for bout in merged(events, settings.longest_gap):
            start, end = _padded(bout, (taken, usable[1]), settings.min_seconds)
            start, end = _between_words(start, end, words)
            taken = max(taken, end)
            for clip in _parts(start, end, events, words, settings) if end > start else ():
                yield _clip_fault(*clip, onsets, transcript, settings) or clip


def intelligible(words: Sequence[Word], settings: SoundSettings) -> bool:
    return bool(words) and fmean(word.confidence for word in words) >= settings.min_confidence


def words_in(span: Span, words: Sequence[Word]) -> list[Word]:
    return [word for word in words if span[0] <= word.start and word.end <= span[1]]


def _padded(bout: Span, within: Span, shortest: float) -> Span:
    start, end = bout[0] - MARGIN, bout[1] + MARGIN
    length = max(end - start, shortest)
    start = max(within[0], min((start + end - length) / 2, within[1] - length))
    end = min(within[1], start + length)
    # A scrap is not worth cutting off.
    return (
        within[0] if start - within[0] < MARGIN else round(start, 2),
        within[1] if within[1] - end < MARGIN else round(end, 2),
    )


def _between_words(start: float, end: float, words: Sequence[Span]) -> Span:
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
        _, cut = _between_words(start, round(last, 2), words)
        if cut > start:
            yield start, cut
        start = cut if cut > start else _between_words(last, end, words)[0]
    if end > start:
        yield start, end


def _clip_fault(
    start: float,
    end: float,
    onsets: Sequence[Span],
    transcript: Transcript,
    settings: SoundSettings,
) -> RejectedSpan | None:
    seconds = round(end - start, 6)
    if seconds < settings.min_seconds - 0.011:  # edges are rounded to the hundredth
        return too_short(start, end, settings)
    rate = 60 * sum(start <= onset[0] < end for onset in onsets) / seconds
    if rate < settings.min_events_per_minute:
        detail = (
            f"it has {rate:.1f} sounds a minute, under sound.min_events_per_minute = "
            f"{settings.min_events_per_minute:g}"
        )
        return RejectedSpan(start=start, end=end, reason="uneventful", detail=detail)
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
        return RejectedSpan(start=start, end=end, reason="unintelligible", detail=detail)
    return None
