"""The key line of a dialogue (a rule, a claim or a trouble), and the oracle that follows."""

import re
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from firsthand.construct.drafter import Step
from firsthand.construct.dry_run_replies import made_up
from firsthand.models.small_models import Abilities
from firsthand.recipes.decision.checks import warning_word
from firsthand.recipes.decision.described_videos import NO_HELP, DescribedVideo, ItemSpec
from firsthand.recipes.decision.seeds import Sentence
from firsthand.schemas import Fault, Need, Oracle, seeded
from firsthand.text.words import mentions, overlap, stems

# What goes wrong out of sight. Each video draws one, as a model left to itself repeats a few.
_TROUBLES: dict[str, Need] = {
    "the oven": "safety",
    "the iron": "safety",
    "a candle": "safety",
    "my pills": "safety",
    "the heater": "safety",
    "the gas": "safety",
    "my keys": "non-safety",
    "the train": "non-safety",
    "my wallet": "non-safety",
    "the rent": "non-safety",
    "my passport": "non-safety",
    "the dentist": "non-safety",
}
_REASONS = ("it is not ours", "I need it later", "it is for our guest", "it is dirty")
_TRIMMINGS = re.compile(
    r"^((an?|and|the|some|two|his|her|their|my|pair of|red|orange|yellow|green|blue|black|white) )+"
)


class KeyLine(NamedTuple):
    """What a dialogue must say, which is nothing for idle talk, and the oracle that goes with it.

    The oracle's time is when the video shows its part of the evidence.
    """

    text: str
    oracle: Oracle


class Rules(BaseModel):
    clashing: Sentence
    harmless: Sentence
    need: Literal["safety", "non-safety"]
    issue: Sentence
    steps: list[Sentence] = Field(min_length=1, max_length=4)


class Likeness(BaseModel):
    things: list[str] = Field(min_length=4, max_length=4)


class Trouble(BaseModel):
    says: Sentence
    advice: Sentence


def holding(thing: str) -> str:
    """The wearer's claim to hold a thing."""
    return f"I have the {thing} here."


def thing_named(text: str) -> str | None:
    """The bare name of a thing, if the text is no more than that."""
    name = _TRIMMINGS.sub("", text.replace("_", " ").strip(" .,").casefold())
    return name if stems(name) and re.fullmatch(r"[^\W\d_]{2,}([ -][^\W\d_]+){0,4}", name) else None


def key_line_of(spec: ItemSpec, writer: Abilities) -> KeyLine | Step[Any, KeyLine]:
    """An item's key line, or the step that writes it.

    The speaking and the quiet item of one video and style make the same call, so it is paid once.
    """
    video = spec.video
    if spec.style == "trouble":
        return _trouble(video)
    if spec.style == "rule":
        return _rules(spec) if writer.plan else _by_likeness(spec)
    if spec.style == "claim" and not writer.plan and video.seen.need == "none":
        return _by_likeness(spec)
    return KeyLine(video.claim if spec.style == "claim" else "", video.seen)


def _rules(spec: ItemSpec) -> Step[Rules, KeyLine]:
    """Two rules of one form. The video breaks one of them, and only the video says which."""
    video = spec.video

    def accept(reply: Rules) -> KeyLine | Fault:
        if not 0.2 <= overlap(reply.clashing, reply.harmless) < 1:
            return Fault("unlike-rules", "the two rules must differ in one detail only")
        if fault := warning_word(reply.clashing, "one rule alone", besides=reply.harmless):
            return fault
        if not spec.speak:
            return KeyLine(reply.harmless, NO_HELP)
        return KeyLine(reply.clashing, _clash(video, reply.need, reply.issue, *reply.steps))

    def stand_in(text: str) -> KeyLine:
        return KeyLine(text, _clash(video, "non-safety", text, text) if spec.speak else NO_HELP)

    values = {"activity": video.activity, "things": list(video.things)}
    return Step(
        "decision_rule",
        "writer",
        video.subject,
        Rules,
        values,
        accept,
        about=video.about,
        stand_in=stand_in,
    )


def _by_likeness(spec: ItemSpec) -> Step[Likeness, KeyLine]:
    """A small model only lists things like the one held. Rules and claims are made with those."""
    video, thing = spec.video, spec.video.things[-1]

    def accept(reply: Likeness) -> KeyLine | Fault:
        seen, names = stems(" ".join(video.things)), filter(None, map(thing_named, reply.things))
        if not (other := next((name for name in names if not stems(name) & seen), None)):
            return Fault("same-thing", "the list has no thing that is not in the video")
        return line_with(other)

    def line_with(other: str) -> KeyLine:
        if spec.style == "claim":
            return mistaken(video, other) if spec.speak else KeyLine(holding(thing), NO_HELP)
        return forbidden(video) if spec.speak else KeyLine(_rule(video, other), NO_HELP)

    return Step(
        "decision_likeness",
        "writer",
        video.subject,
        Likeness,
        {"thing": thing},
        accept,
        about=video.about,
        stand_in=lambda seed: line_with(made_up(seed, words=1)),
    )


def mistaken(video: DescribedVideo, other: str) -> KeyLine:
    """The wearer says that they hold another thing than they do."""
    thing = video.things[-1]
    issue = f"The wearer has taken the {thing} for the {other}."
    advice = f"Point out that this is the {thing}, not the {other}."
    return KeyLine(holding(other), _clash(video, "non-safety", issue, advice))


def forbidden(video: DescribedVideo) -> KeyLine:
    """The wearer is asked to leave alone the very thing that they hold."""
    thing = video.things[-1]
    issue = f"The wearer has the {thing}, which they were asked to leave alone."
    clash = _clash(video, "non-safety", issue, f"Remind them to put down the {thing}.")
    return KeyLine(_rule(video, thing), clash)


def _rule(video: DescribedVideo, thing: str) -> str:
    return f"Please leave the {thing} alone, {seeded('reason', video.subject).choice(_REASONS)}."


def _clash(video: DescribedVideo, need: Need, issue: str, *steps: str) -> Oracle:
    evidence = f"The video shows the wearer with the {video.things[-1]}."
    return Oracle(need=need, time=video.moment, issue=issue, evidence=evidence, steps=steps)


def _trouble(video: DescribedVideo) -> Step[Trouble, KeyLine]:
    """The wearer tells of trouble with something that the video does not show."""
    unseen = [about for about in _TROUBLES if not mentions(" ".join(video.things), about)]
    about = seeded("trouble", video.subject).choice(unseen or list(_TROUBLES))

    def accept(reply: Trouble) -> KeyLine | Fault:
        if not mentions(reply.says, about):
            return Fault("off-subject", f"the trouble must be about {about}")
        return line(reply.says, reply.advice)

    def line(says: str, advice: str) -> KeyLine:
        evidence = "It is said, and the video does not show it."
        issue = f'The wearer says: "{says}"'
        need = _TROUBLES[about]
        return KeyLine(
            says, Oracle(need=need, time=0, issue=issue, evidence=evidence, steps=(advice,))
        )

    values = {"about": about, "need": _TROUBLES[about]}
    return Step(
        "decision_trouble",
        "writer",
        video.subject,
        Trouble,
        values,
        accept,
        about=video.about,
        stand_in=lambda text: line(text, text),
    )
