"""The workspace's footage as screened and transcribed clips, and a clip with its captions."""

import math
from collections import Counter, deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field

from firsthand.construct.captions import span_name, subject
from firsthand.construct.recordings import REMEDIES, nothing_to_build, usable_recordings
from firsthand.construct.scheduler import RecipeRun
from firsthand.construct.spreading import STRETCH_SECONDS, Spread, SpreadVideo
from firsthand.media.clip_cache import HEARD
from firsthand.media.python_environments import NotSetUp
from firsthand.media.sound_and_motion import Signal
from firsthand.media.spans import Span, shared
from firsthand.media.workers import Interrupted, run_jobs
from firsthand.models import Footage
from firsthand.recipes.sound.audio_analysis import AnalysisJob, AudioAnalysis, analyse
from firsthand.recipes.sound.clip_facts import MOST_LISTED, ClipFacts, facts_of, register, shape
from firsthand.recipes.sound.usable_spans import RejectedSpan, summary, too_short, trim
from firsthand.schemas import Caption, FirsthandError, Origin, Recording, digest
from firsthand.workspace import Drop

_REMEDIES = REMEDIES | {"no-sound": "the footage has no audio track; add videos with sound"}
_ITEMS_A_LONG_CLIP, _FEWEST_LONG_CLIPS = 16, 4


class SoundClip(NamedTuple):
    """A span of footage that passed screening, with what was measured in it."""

    footage: Footage
    facts: ClipFacts

    @property
    def name(self) -> str:
        return subject(self.footage)

    @property
    def minutes(self) -> int:
        """Those that are started. Each allows `sound.per_task` questions of a task."""
        return math.ceil(self.footage.seconds / 60)

    @property
    def of_long_recording(self) -> bool:
        return self.footage.recording.info.duration > self.facts.settings.max_seconds


def long_clips_to_search(run: RecipeRun) -> float:
    """How many clips of long recordings a run tries for one sort of question before it turns to
    another. Mono footage has no sides, for one, and hours of it must not be read to learn that."""
    if run.limit and run.workspace.settings.construction.spread:
        return max(_FEWEST_LONG_CLIPS, run.limit / _ITEMS_A_LONG_CLIP)
    return math.inf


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


def measured_captions(facts: ClipFacts) -> list[SoundCaption]:
    """The loudest sounds and each stretch of speech, in order, with only what was measured."""
    timed = [(said.start, said.end, "speech", said.text) for said in facts.speech]
    for sound in sorted(facts.sounds, key=lambda sound: -sound.level)[:MOST_LISTED]:
        pitch, side = register(sound), facts.side(sound.balance)
        loudness = f"{'clear' if facts.clear(sound) else 'faint'} ({sound.rise:.0f} dB)"
        traits = loudness, shape(sound), pitch and f"{pitch} in pitch", side and f"from the {side}"
        timed.append((sound.start, sound.end, ", ".join(filter(None, traits)), ""))
    unknown = dict.fromkeys(("source", "place", "cause", "visual_context"), "")
    return [
        SoundCaption(start=start, end=end, character=like, speech=said, count=1, **unknown)
        for start, end, like, said in sorted(timed)
    ]


def measured_lines(facts: ClipFacts) -> list[str]:
    """The measured captions, as a writer or a judge is told them."""
    return [
        f"{sound.start:.2f} to {sound.end:.2f} s: {sound.character}"
        + (f': "{sound.speech}"' if sound.speech else "")
        for sound in measured_captions(facts)
    ]


class CaptionedClip(NamedTuple):
    """A clip with captions of what is done in it and what is heard, timed from its start.

    `heard` is whether `sounds` were written by a model that can hear. If not, they are measured.
    """

    clip: SoundClip
    interactions: list[Caption]
    sounds: list[SoundCaption]
    heard: bool
    origin: Origin


class ClipSource:
    """Makes clips of the workspace's recordings. `rejected` counts the spans left out, by reason.

    In a dry run it screens the footage, but transcribes nothing anew and caches nothing.
    """

    def __init__(self, run: RecipeRun) -> None:
        self._drafter, self._workspace = run.drafter, run.workspace
        self._settings, self._progress = run.workspace.settings.sound, run.progress
        self.rejected: Counter[str] = Counter()
        self._skipped = run.skipped
        usable = list(usable_recordings(run.drafter, run.skipped))
        self._recordings = [(own, path) for own, path in usable if own.info.has_audio]
        if without_sound := len(usable) - len(self._recordings):
            run.skipped["no-sound"] += without_sound
        if not self._recordings:
            raise nothing_to_build((_REMEDIES[why] for why in run.skipped), "videos with sound")

    def clips(self) -> Generator[SoundClip, None, None]:
        """A clip from each stretch in turn, so that a pilot is varied. Close it to end the
        workers, which keep a few stretches ahead.

        A stretch of a long recording is dear to analyse and may hold many clips, so those that
        have been analysed each give one more before the next is.
        """
        queue: deque[Iterator[SoundClip]] = deque()
        of_long_recordings: list[Iterator[SoundClip]] = []
        with suppress(Interrupted), closing(self._by_stretch()) as by_stretch:
            for job, clips in by_stretch:
                if clip := next(clips, None):
                    queue.append(clips)
                    yield clip
                    yield from filter(None, (next(own, None) for own in of_long_recordings))
                    if math.isfinite(job.end):
                        of_long_recordings.append(clips)
        while queue and not self._drafter.caller.stopped:
            if clip := next(queue[0], None):
                queue.rotate(-1)
                yield clip
            else:
                queue.popleft()

    def _stretches(self, recording: Recording, path: Path) -> list[tuple[Recording, AnalysisJob]]:
        """A long recording is analysed a longest clip at a time, unless it has been whole."""
        settings, drafter, seconds = self._settings, self._drafter, recording.info.duration
        cache = self._workspace.media / HEARD
        whole = AnalysisJob(recording.id, path.absolute(), settings, cache, drafter.dry)
        count = math.ceil(seconds / max(settings.max_seconds, STRETCH_SECONDS))
        if count == 1 or not drafter.settings.construction.spread or whole.is_kept():
            return [(recording, whole)]
        starts = [math.floor(seconds * n / count) for n in range(count)]
        return [
            (recording, whole._replace(start=start, end=end))
            for start, end in zip(starts, [*starts[1:], seconds], strict=True)
            if shared((start, end), drafter.choice.part_of(0, seconds))
        ]

    def _by_stretch(self) -> Generator[tuple[AnalysisJob, Iterator[SoundClip]], None, None]:
        """Each stretch's clips. The workers get only those that no earlier run has kept."""
        settings, media, caller = self._settings, self._workspace.media, self._drafter.caller
        stretches = Spread(self._workspace).over(
            (SpreadVideo.of(own), self._stretches(own, path)) for own, path in self._recordings
        )
        jobs = (job for own, job in stretches if own.info.duration >= settings.min_seconds)
        due = {(job.recording, job.start): job for job in jobs if not job.is_kept()}
        # A cluster must see this folder, which a dry run's temporary `root` would not be.
        where = self._drafter.settings.workers, media.parent
        fresh = run_jobs(analyse, [*due.values()], *where, self._progress, lambda: caller.stopped)
        with closing(fresh):
            for recording, job in stretches:
                if caller.stopped:
                    return
                if recording.info.duration < settings.min_seconds:
                    self._reject(recording, too_short(0, recording.info.duration, settings))
                    continue
                self._progress(f"Screening {recording.name}")
                is_due = (job.recording, job.start) in due
                analysis = next(fresh) if is_due else analyse(job, self._progress)
                clips = self._clips_of(recording, job, analysis)
                yield job, filter(self._can_be_seen, clips)

    def _can_be_seen(self, clip: SoundClip) -> bool:
        """A blurred or repeated picture may have new sounds, and `screen` has judged its motion."""
        return self._drafter.window_screen.passes(clip.footage, self._skipped, only=["dark"])

    def _clips_of(
        self, recording: Recording, job: AnalysisJob, analysis: AudioAnalysis | FirsthandError
    ) -> list[SoundClip]:
        if isinstance(analysis, NotSetUp):
            raise analysis
        if isinstance(analysis, FirsthandError):
            end = min(job.end, recording.info.duration) - job.start
            damaged = RejectedSpan(start=0, end=end, reason="unreadable", detail=str(analysis))
            self._reject(recording, damaged, offset=job.start)
            return []
        if not job.dry:
            job.keep(analysis)
        (screening, transcript), settings = analysis, self._settings
        shown, signal, clips = self._drafter.settings.construction, screening.signal, []
        for part in (*screening.rejected, *trim(screening, transcript, settings)):
            if isinstance(part, RejectedSpan):
                self._reject(recording, part, signal, job.start)
            elif span := self._chosen(part, job.start):
                footage = Footage(recording, job.path, *span, shown.frames, shown.frame_size)
                own = span[0] - job.start, span[1] - job.start
                clips.append(SoundClip(footage, facts_of(own, signal, transcript, settings)))
        return clips

    def _chosen(self, part: Span, offset: int) -> Span | None:
        """A clip of a stretch in the recording's time, cut to `--from` and `--to`."""
        span = (round(offset + part[0], 3), round(offset + part[1], 3)) if offset else part
        if self._drafter.choice.has_span(*span):
            return span
        start, end = self._drafter.choice.part_of(*span)
        return (start, end) if end - start >= self._settings.min_seconds else None

    def _reject(
        self,
        recording: Recording,
        span: RejectedSpan,
        signal: Signal | None = None,
        offset: int = 0,
    ) -> None:
        """Record a drop directly: the drafter's drops count toward giving up on the run.
        The times of `span` and `signal` count from `offset`."""
        self.rejected[span.reason] += 1
        name = span_name(recording.id, offset + span.start, offset + span.end)
        measured = signal and f"{recording.name}, {summary(signal, span.start, span.end, offset)}"
        key = digest("screening", name, span.reason)
        self._drafter.drops[key] = span.reason
        drop = Drop("screening", name, span.reason, span.detail, measured or recording.name)
        self._workspace.items.drop(key, drop)
