"""Has the watcher describe the user's own footage, which has no script."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field

from firsthand.construct.captions import equal_parts, subject
from firsthand.construct.drafter import Drafter, Step, together
from firsthand.construct.dry_run_replies import made_up
from firsthand.construct.recordings import usable_windows
from firsthand.construct.spreading import Spread
from firsthand.models import Footage
from firsthand.recipes.decision.checks import warning_word
from firsthand.recipes.decision.described_videos import NO_HELP, DescribedVideo, LoggedAct
from firsthand.recipes.decision.seeds import Sentence
from firsthand.recipes.decision.steps.key_lines import holding, thing_named
from firsthand.schemas import Fault, Need, Oracle, Origin

_SHORTEST = 2.0  # seconds, for two lines of talk


class Sighting(BaseModel):
    activity: Sentence
    things: list[Sentence] = Field(max_length=6)
    need: Need
    time: float
    issue: str
    evidence: str
    steps: list[Sentence] = Field(max_length=4)
    claim: Sentence


class SeenAct(BaseModel):
    time: float
    text: Sentence


class TimedSighting(Sighting):
    log: list[SeenAct] = Field(max_length=12)
    in_view: list[Sentence] = Field(max_length=12)


class Held(BaseModel):
    the_person_is_holding: str  # the key starts the sentence, which keeps a small model short


def own_windows(
    drafter: Drafter, without: Collection[str], skipped: Counter[str], at_once: int = 1
) -> list[Footage]:
    """Unscreened windows, spread `at_once` at a time. `without` names recordings and windows."""
    passed = set(without)

    def in_runs(windows: list[Footage]) -> list[list[Footage]]:
        clips = [clip for window in windows for clip in _clips(drafter, window, passed)]
        return [clips[n : n + at_once] for n in range(0, len(clips), at_once)]

    usable = usable_windows(drafter, skipped, _SHORTEST, passed)
    runs = Spread(drafter.workspace).over((video, in_runs(own)) for video, own in usable)
    return [window for run in runs for window in run if subject(window) not in passed]


def _clips(drafter: Drafter, window: Footage, passed: Collection[str]) -> list[Footage]:
    """A window in parts so short that their frames time an act, unless it is in use whole."""
    if not drafter.watcher.can.notice_problems or subject(window) in passed:
        return [window]
    count = math.ceil(window.seconds / drafter.settings.decision.clip_seconds)
    if count == 1 or drafter.is_paid_for(_whole(drafter, window, timed=False)):
        return [window]
    return [
        replace(window, start=a, end=b) for a, b in equal_parts(window.start, window.end, count)
    ]


def _watch_steps(drafter: Drafter, window: Footage) -> list[Step[Any, DescribedVideo]]:
    """One step for the window, or for a small model, which only names things, one a frame.

    A description with no log, which an earlier release paid for, is still used.
    """
    if drafter.watcher.can.notice_problems:
        untimed = _whole(drafter, window, timed=False)
        return [untimed if drafter.is_paid_for(untimed) else _whole(drafter, window, timed=True)]
    parts = equal_parts(window.start, window.end, window.frames)
    return [_single(window, replace(window, start=a, end=b, frames=1)) for a, b in parts]


def was_watched(drafter: Drafter, window: Footage) -> bool:
    """Whether the watcher's description of the window is in the cache."""
    return drafter.is_paid_for(_watch_steps(drafter, window)[-1])


async def watch(drafter: Drafter, window: Footage) -> DescribedVideo | None:
    """The window as the watcher describes it. None if that is dropped, or nothing happens."""
    drafts = await together(drafter.draft(step) for step in _watch_steps(drafter, window))
    if drafter.caller.stopped or not drafts[-1]:
        return None
    (video, origin), found = drafts[-1], [draft[0] for draft in drafts if draft]
    if not video.things:
        idle = Fault("nothing-happens", "the wearer handles nothing, and nothing is amiss")
        drafter.drop(f"decision-{window.key}", "decision_watch", video.subject, idle, "")
        return None
    first = next(part for part in found if part.things == video.things)
    things = tuple(thing for part in found for thing in part.things)
    return replace(video, things=things, moment=first.moment, origin=origin)


def window_video(
    window: Footage, seen: Oracle, activity: str, claim: str, things: list[str], moment: float
) -> DescribedVideo:
    known = seen, activity, claim, tuple(things), moment, Origin()
    recording = window.recording
    whole = window.seconds > recording.info.duration - 0.01
    return DescribedVideo(
        subject(window), window.clip, recording.source, *known, place=recording.id, whole=whole
    )


def _whole(drafter: Drafter, window: Footage, *, timed: bool) -> Step[Sighting, DescribedVideo]:
    def accept(reply: Sighting) -> DescribedVideo | Fault:
        acts, in_view = (reply.log, reply.in_view) if isinstance(reply, TimedSighting) else ([], [])
        log = sorted(LoggedAct(act.time, act.text) for act in acts)
        times = [reply.time, *(act.time for act in log)]
        if not 0 <= min(times) <= max(times) <= round(window.seconds, 3):
            return Fault("time-outside-clip", f"the time must be from 0 to {window.seconds:g} s")
        if not (timed and drafter.judges) and (
            fault := warning_word(reply.activity, "the activity")
        ):
            return fault
        seen = NO_HELP
        if reply.need != "none":
            if not (
                reply.issue.strip() and reply.evidence.strip() and reply.steps and reply.things
            ):
                return Fault("malformed", "help needs things, an issue, its evidence and a step")
            seen = Oracle(**reply.model_dump(include=set(Oracle.model_fields)))
        video = window_video(window, seen, reply.activity, reply.claim, reply.things, reply.time)
        return logged(video, log, in_view) if log else video

    def logged(video: DescribedVideo, log: list[LoggedAct], in_view: list[str]) -> DescribedVideo:
        return replace(video, log=tuple(log), in_view=tuple(in_view), footage=window)

    def stand_in(text: str) -> DescribedVideo:
        video = window_video(window, NO_HELP, text, text, [made_up(text, words=1)], 0)
        return logged(video, [LoggedAct(window.seconds / 2, text)], [])

    values = {"seconds": window.seconds, "timed": timed}
    return Step(
        "decision_watch",
        "watcher",
        subject(window),
        TimedSighting if timed else Sighting,
        values,
        accept,
        window,
        about=(),
        stand_in=stand_in,
    )


def _single(window: Footage, part: Footage) -> Step[Held, DescribedVideo]:
    def accept(reply: Held) -> DescribedVideo | Fault:
        if not (thing := thing_named(reply.the_person_is_holding)):
            return Fault("malformed", "a thing must be named in a few words")
        return holds(thing)

    def holds(thing: str) -> DescribedVideo:
        activity, moment = f"The wearer holds the {thing}.", round(part.start - window.start, 3)
        things = [] if thing in ("nothing", "none") else [thing]
        return window_video(window, NO_HELP, activity, holding(thing), things, moment)

    return Step(
        "decision_frame",
        "watcher",
        subject(part),
        Held,
        {},
        accept,
        part,
        about=(),
        stand_in=lambda seed: holds(made_up(seed, words=1)),
    )
