"""The point of a dialogue: what must be said in it, and the oracle that follows from that."""

import re
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from firsthand.construct.drafter import Step
from firsthand.recipes.decision.cases import NO_HELP, Case, Slot
from firsthand.recipes.decision.giveaways import alarm
from firsthand.recipes.decision.seeds import Sentence
from firsthand.schemas import Fault, Need, Oracle, seeded
from firsthand.schemas.text import mentions, overlap, stems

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


class Point(NamedTuple):
    """`text` is empty for idle talk. The oracle's time is that of the video's part in it."""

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
    return f"I have the {thing} here."


def thing_named(text: str) -> str | None:
    """The bare name of a thing, if the text is no more than that."""
    name = _TRIMMINGS.sub("", text.replace("_", " ").strip(" .,").casefold())
    return name if stems(name) and re.fullmatch(r"[^\W\d_]{2,}([ -][^\W\d_]+){0,4}", name) else None


def point_of(slot: Slot, *, small: bool) -> Point | Step[Any, Point]:
    """The point, or the step that writes it. A pair of slots shares one step, and one reply."""
    case = slot.case
    if slot.style == "trouble":
        return _trouble(case)
    if slot.style == "rule" or (slot.style == "claim" and small and case.seen.need == "none"):
        return _by_likeness(slot) if small else _rules(slot)
    return Point(case.claim if slot.style == "claim" else "", case.seen)


def _rules(slot: Slot) -> Step[Rules, Point]:
    """Two rules of one form. The video breaks one of them, and only the video says which."""
    case = slot.case

    def accept(reply: Rules) -> Point | Fault:
        if not 0.2 <= overlap(reply.clashing, reply.harmless) < 1:
            return Fault("unlike-rules", "the two rules must differ in one detail only")
        if fault := alarm(reply.clashing, "one rule alone", besides=reply.harmless):
            return fault
        if not slot.speak:
            return Point(reply.harmless, NO_HELP)
        return Point(reply.clashing, _clash(case, reply.need, reply.issue, *reply.steps))

    values = {"activity": case.activity, "things": list(case.things)}
    return Step("decision_rule", "writer", case.subject, Rules, values, accept, about=case.about)


def _by_likeness(slot: Slot) -> Step[Likeness, Point]:
    """A small model only lists things like the one held. Rules and claims are made with those."""
    case, thing = slot.case, slot.case.things[-1]

    def accept(reply: Likeness) -> Point | Fault:
        seen, names = stems(" ".join(case.things)), filter(None, map(thing_named, reply.things))
        if not (other := next((name for name in names if not stems(name) & seen), None)):
            return Fault("same-thing", "the list has no thing that is not in the video")
        if slot.style == "claim":
            return mistaken(case, other) if slot.speak else Point(holding(thing), NO_HELP)
        return forbidden(case) if slot.speak else Point(_rule(case, other), NO_HELP)

    return Step(
        "decision_likeness",
        "writer",
        case.subject,
        Likeness,
        {"thing": thing},
        accept,
        about=case.about,
    )


def mistaken(case: Case, other: str) -> Point:
    """The wearer says that they hold another thing than they do."""
    thing = case.things[-1]
    issue = f"The wearer has taken the {thing} for the {other}."
    advice = f"Point out that this is the {thing}, not the {other}."
    return Point(holding(other), _clash(case, "non-safety", issue, advice))


def forbidden(case: Case) -> Point:
    """The wearer is asked to leave alone the very thing that they hold."""
    thing = case.things[-1]
    issue = f"The wearer has the {thing}, which they were asked to leave alone."
    clash = _clash(case, "non-safety", issue, f"Remind them to put down the {thing}.")
    return Point(_rule(case, thing), clash)


def _rule(case: Case, thing: str) -> str:
    return f"Please leave the {thing} alone, {seeded('reason', case.subject).choice(_REASONS)}."


def _clash(case: Case, need: Need, issue: str, *steps: str) -> Oracle:
    evidence = f"The video shows the wearer with the {case.things[-1]}."
    return Oracle(need=need, time=case.moment, issue=issue, evidence=evidence, steps=steps)


def _trouble(case: Case) -> Step[Trouble, Point]:
    unseen = [about for about in _TROUBLES if not mentions(" ".join(case.things), about)]
    about = seeded("trouble", case.subject).choice(unseen or list(_TROUBLES))

    def accept(reply: Trouble) -> Point | Fault:
        if not mentions(reply.says, about):
            return Fault("off-subject", f"the trouble must be about {about}")
        evidence = "It is said, and the video does not show it."
        issue = f'The wearer says: "{reply.says}"'
        found = Oracle(
            need=_TROUBLES[about], time=0, issue=issue, evidence=evidence, steps=(reply.advice,)
        )
        return Point(reply.says, found)

    values = {"about": about, "need": _TROUBLES[about]}
    return Step(
        "decision_trouble", "writer", case.subject, Trouble, values, accept, about=case.about
    )
