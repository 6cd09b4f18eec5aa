"""The workspace's footage as screened and transcribed clips, and a clip with its captions."""

from collections import Counter, deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from typing import NamedTuple

from pydantic import BaseModel, Field

from firsthand.construct.captions import span_name, subject
from firsthand.construct.drafter import Drafter
from firsthand.construct.recordings import usable_recordings
from firsthand.media.clip_cache import HEARD
from firsthand.media.environments import NotSetUp
from firsthand.media.measurements import Signal
from firsthand.media.workers import Interrupted, run_jobs
from firsthand.models import Footage
from firsthand.recipes.sound.audio_analysis import AnalysisJob, AudioAnalysis, analyse
from firsthand.recipes.sound.clip_facts import ClipFacts, facts_of
from firsthand.recipes.sound.usable_spans import RejectedSpan, summary, too_short, trim
from firsthand.schemas import Caption, FirsthandError, Origin, Progress, Recording, digest
from firsthand.workspace import Drop


class SoundClip(NamedTuple):
    footage: Footage
    facts: ClipFacts

    @property
    def name(self) -> str:
        return subject(self.footage)


class SoundCaption(BaseModel):
    """A field that the listener cannot fill is empty."""

    start: float = Field(description="Seconds from the start of the clip")
    end: float
    source: str
    character: str
    count: int
    place: str
    cause: str
    visual_context: str
    speech: str


class CaptionedClip(NamedTuple):
    """Times count from the clip's start. `heard` is whether a model that hears wrote `sounds`."""

    clip: SoundClip
    interactions: list[Caption]
    sounds: list[SoundCaption]
    heard: bool
    origin: Origin


class ClipSource:
    """A `dry` one keeps nothing, records no drop, and transcribes nothing anew."""

    def __init__(self, drafter: Drafter, skipped: Counter[str], progress: Progress) -> None:
        self._drafter, self._workspace, self._skipped = drafter, drafter.workspace, skipped
        self._settings, self._progress = drafter.settings.sound, progress
        usable = list(usable_recordings(drafter, skipped))
        self.recordings = [
            (recording, path) for recording, path in usable if recording.info.has_audio
        ]
        self.rejected: Counter[str] = Counter()
        skipped.update(["no-sound"] * (len(usable) - len(self.recordings)))

    def each(self, *, dry: bool = False) -> Generator[SoundClip, None, None]:
        """A clip from each recording in turn, so that a pilot is varied. Close it to end the
        workers, which keep a few recordings ahead."""
        queue: deque[Iterator[SoundClip]] = deque()
        with suppress(Interrupted), closing(self._by_recording(dry)) as by_recording:
            for clips in map(iter, by_recording):
                if clip := next(clips, None):
                    queue.append(clips)
                    yield clip
        while queue and not self._drafter.caller.stopped:
            if clip := next(queue[0], None):
                queue.rotate(-1)
                yield clip
            else:
                queue.popleft()

    def _by_recording(self, dry: bool) -> Generator[list[SoundClip], None, None]:
        """Each recording's clips. The workers get only those that no earlier run has kept."""
        settings, media, caller = self._settings, self._workspace.media, self._drafter.caller
        jobs = {
            recording.id: AnalysisJob(recording.id, path.absolute(), settings, media / HEARD, dry)
            for recording, path in self.recordings
            if recording.info.duration >= settings.min_seconds
        }
        due = {id_: job for id_, job in jobs.items() if not job.is_kept()}
        where = self._drafter.settings.workers, self._workspace.root
        fresh = run_jobs(analyse, [*due.values()], *where, self._progress, lambda: caller.stopped)
        with closing(fresh):
            for recording, _ in self.recordings:
                if caller.stopped:
                    return
                if job := jobs.get(recording.id):
                    self._progress(f"Screening {recording.name}")
                    analysis = next(fresh) if recording.id in due else analyse(job, self._progress)
                    yield self._clips_of(recording, job, analysis)
                else:
                    short = too_short(0, recording.info.duration, settings)
                    self._reject(recording, short, None, dry)

    def _clips_of(
        self, recording: Recording, job: AnalysisJob, analysis: AudioAnalysis | FirsthandError
    ) -> list[SoundClip]:
        if isinstance(analysis, NotSetUp):
            raise analysis
        if isinstance(analysis, FirsthandError):
            end = recording.info.duration
            damaged = RejectedSpan(start=0, end=end, reason="unreadable", detail=str(analysis))
            self._reject(recording, damaged, None, job.dry)
            return []
        if not job.dry:
            job.keep(analysis)
        (screening, transcript), settings = analysis, self._settings
        shown, signal, clips = self._drafter.settings.construction, screening.signal, []
        for part in (*screening.rejected, *trim(screening, transcript, settings)):
            if isinstance(part, RejectedSpan):
                self._reject(recording, part, signal, job.dry)
            else:
                footage = Footage(recording, job.path, *part, shown.frames, shown.frame_size)
                clips.append(SoundClip(footage, facts_of(part, signal, transcript, settings)))
        return clips

    def _reject(
        self, recording: Recording, span: RejectedSpan, signal: Signal | None, dry: bool
    ) -> None:
        """Not through the drafter, which gives up on a run after too many of its drops."""
        self.rejected[span.reason] += 1
        if dry:
            return
        name = span_name(recording.id, span.start, span.end)
        measured = f"{recording.name}, {summary(signal, span.start, span.end)}" if signal else None
        key = digest("screening", name, span.reason)
        self._drafter.drops[key] = span.reason
        drop = Drop("screening", name, span.reason, span.detail, measured or recording.name)
        self._workspace.items.drop(key, drop)
