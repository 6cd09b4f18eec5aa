"""Has the writer turn a seed into a video script, working backwards from the intervention."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pydantic import BaseModel, Field

from firsthand.construct.captions import equal_parts
from firsthand.construct.drafter import Drafter, Step
from firsthand.recipes.decision.checks import warning_word
from firsthand.recipes.decision.seeds import Seed, Sentence
from firsthand.schemas import VIDEO_FAULTS, Fault, Origin, Record


class Reasoning(BaseModel):
    """The fields are in the order in which they are worked out. For a seed that needs no help,
    the issue is the one that does not arise, and the signal shows that it does not."""

    issue: Sentence
    steps: list[Sentence] = Field(min_length=1, max_length=4)
    action: Sentence
    signal: Sentence
    thing: Sentence
    activity: Sentence
    claim: Sentence


class Beat(BaseModel):
    start: float
    end: float
    shows: Sentence


class Shots(BaseModel):
    setting: Sentence
    objects: list[Sentence] = Field(min_length=1, max_length=6)
    beats: list[Beat] = Field(min_length=2, max_length=6)
    signal_time: float


class Script(Record):
    """`avoid` holds the faults that reviewers found in earlier videos of the seed."""

    reasoning: Reasoning
    shots: Shots
    avoid: tuple[str, ...] = ()
    origin: Origin

    @property
    def seconds(self) -> float:
        return self.shots.beats[-1].end


class Revision(NamedTuple):
    """A script that must change, and why: reviewers' tags and comments, or a filter's reason."""

    script: Script
    tags: Sequence[str] = ()
    comments: Sequence[str] = ()
    filtered: str = ""


async def write_script(drafter: Drafter, seed: Seed) -> Script | None:
    """Reason from the intervention to the action and its visible signal, then write the shots."""
    if not (reasoned := await drafter.draft(reasoning_step(seed))):
        return None
    return await _script(drafter, seed, seed.id, reasoned[0], seed.origin.then(reasoned[1]), None)


async def revise(drafter: Drafter, seed: Seed, take: str, revision: Revision) -> Script | None:
    """New shots for the next take, from the same reasoning."""
    old = revision.script
    return await _script(drafter, seed, take, old.reasoning, old.origin, revision)


async def _script(
    drafter: Drafter,
    seed: Seed,
    subject: str,
    reasoning: Reasoning,
    origin: Origin,
    revision: Revision | None,
) -> Script | None:
    seconds = drafter.settings.decision.seconds
    if not drafter.writer.can.plan:
        shots = plain_shots(seed, reasoning, seconds)
    elif drafted := await drafter.draft(shots_step(seed, subject, reasoning, seconds, revision)):
        shots, origin = drafted[0], origin.then(drafted[1])
    else:
        return None
    avoid = (*revision.script.avoid, *revision.tags) if revision else ()
    return Script(reasoning=reasoning, shots=shots, avoid=tuple(sorted(set(avoid))), origin=origin)


def reasoning_step(seed: Seed) -> Step[Reasoning, Reasoning]:
    def accept(reply: Reasoning) -> Reasoning | Fault:
        return warning_word(reply.activity, "the activity") or reply

    values = {"scene": seed.scene, "event": seed.event, "need": seed.need}
    return Step("decision_reasoning", "writer", seed.id, Reasoning, values, accept, about=())


def shots_step(
    seed: Seed, subject: str, reasoning: Reasoning, seconds: int, revision: Revision | None = None
) -> Step[Shots, Shots]:
    def accept(reply: Shots) -> Shots | Fault:
        beats = reply.beats
        joined = all(first.end == second.start for first, second in pairwise(beats))
        whole = beats[0].start == 0 and beats[-1].end == seconds
        if not (joined and whole and all(beat.start < beat.end for beat in beats)):
            return Fault("bad-beats", f"the beats must run from 0 to {seconds} s with no gap")
        if not 0 < reply.signal_time < seconds:
            return Fault("time-outside-clip", f"the signal must come between 0 and {seconds} s")
        if revision and reply == revision.script.shots:
            return Fault("not-revised", "the script is the same as the one that failed")
        return reply

    values = {
        "scene": seed.scene,
        "event": seed.event,
        "need": seed.need,
        "action": reasoning.action,
        "signal": reasoning.signal,
        "seconds": seconds,
        "earlier": revision.script.shots.model_dump_json() if revision else None,
        "faults": [VIDEO_FAULTS.get(tag, tag) for tag in revision.tags] if revision else [],
        "comments": list(revision.comments) if revision else [],
        "filtered": revision.filtered if revision else "",
    }
    return Step(
        "decision_script",
        "writer",
        subject,
        Shots,
        values,
        accept,
        about=(),
        stand_in=lambda _: plain_shots(seed, reasoning, seconds),
    )


def plain_shots(seed: Seed, reasoning: Reasoning, seconds: int) -> Shots:
    """A small model cannot keep time, so its reasoning is laid out in three equal beats."""
    shown = reasoning.activity, reasoning.action, reasoning.signal
    spans = equal_parts(0, seconds, len(shown))
    beats = [Beat(start=a, end=b, shows=text) for (a, b), text in zip(spans, shown, strict=True)]
    return Shots(
        setting=seed.scene, objects=[reasoning.thing], beats=beats, signal_time=beats[-1].start
    )
