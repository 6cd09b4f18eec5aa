"""Which stretches of a recording are silent, noisy or still (EgoSound, section 3.1)."""

from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from statistics import fmean

from firsthand.media.measurements import Signal, measure
from firsthand.media.spans import Span
from firsthand.schemas import Record
from firsthand.workspace.sound_settings import SoundSettings


class Rejected(Record):
    """A span that gives no questions. `detail` holds the measurement and its threshold."""

    start: float
    end: float
    reason: str
    detail: str


class Screening(Record):
    signal: Signal
    usable: tuple[Span, ...]
    rejected: tuple[Rejected, ...]


def screen(path: Path, settings: SoundSettings) -> Screening:
    """Reads the file once, and writes nothing."""
    return sift(measure(path, settings.event_db, settings.silence_db), settings)


def sift(signal: Signal, settings: SoundSettings) -> Screening:
    faults = sorted(_faults(signal, settings), key=lambda fault: fault.start)
    usable, scraps, start = [], [], 0.0
    for end, resume in [*((f.start, f.end) for f in faults), (signal.duration, signal.duration)]:
        if end - start >= settings.min_seconds:
            usable.append((start, end))
        elif end > start:
            scraps.append(too_short(start, end, settings))
        start = max(start, resume)
    return Screening(signal=signal, usable=tuple(usable), rejected=(*faults, *scraps))


def too_short(start: float, end: float, settings: SoundSettings) -> Rejected:
    detail = f"it lasts {end - start:.1f} s, under sound.min_seconds = {settings.min_seconds:g}"
    return Rejected(start=start, end=end, reason="too-short", detail=detail)


def _faults(signal: Signal, settings: SoundSettings) -> Iterator[Rejected]:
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
                yield Rejected(start=first, end=end, reason=reason, detail=detail)
            first = last


def summary(signal: Signal, start: float, end: float) -> str:
    """All that was measured of a span, for the record of a drop."""
    first = min(int(start), len(signal.peak) - 1)
    span = slice(first, max(first + 1, round(end)))
    sounds = sum(start <= onset.start < end for onset in signal.onsets)
    return (
        f"{start:g} to {end:g} s: peak {max(signal.peak[span]):g} dB, background "
        f"{fmean(signal.background[span]):.1f} dB, motion {fmean(signal.motion[span]):.3f}, "
        f"onsets {sounds}"
    )
