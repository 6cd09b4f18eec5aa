"""Timed dialogues. Their writer is never told whether the assistant should speak."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from firsthand.construct.dialogue_lines import SPEAKERS, ShortExchange, turns
from firsthand.construct.drafter import Drafter, Step
from firsthand.recipes.decision.cases import Slot
from firsthand.recipes.decision.giveaways import giveaway
from firsthand.recipes.decision.points import Point
from firsthand.schemas import Fault, Item, Oracle, Turn, seeded
from firsthand.schemas.text import stems, words

_ELSEWHERE = (
    "a film",
    "a song",
    "a holiday",
    "a cousin",
    "a neighbour",
    "a birthday",
    "the weather",
    "a concert",
    "the weekend",
    "a wedding",
    "a museum",
    "an old friend",
)
_LONGEST_LINE = 30  # words


class TwoLines(BaseModel):
    lines: list[str] = Field(min_length=2, max_length=2)


async def write_item(drafter: Drafter, slot: Slot, point: Point | Step[Any, Point]) -> Item | None:
    small, origin = drafter.writer.small, slot.case.origin
    if isinstance(point, Step):
        if not (pointed := await drafter.draft(point)):
            return None
        point, origin = pointed[0], origin.then(pointed[1])
    if not (drafted := await drafter.draft(talk_step(slot, point, small=small))):
        return None
    return slot.item(*drafted[0], origin.then(drafted[1]))


def talk_step(
    slot: Slot, point: Point, *, small: bool
) -> Step[TwoLines | ShortExchange, tuple[tuple[Turn, ...], Oracle]]:
    """Length, subject and times are drawn by lot, alike for both answers."""
    lot = seeded("talk", slot.id)
    count, about = 2 if small else lot.choice((2, 3)), lot.choice(_ELSEWHERE)
    times = [
        round(slot.case.seconds * (n + lot.uniform(0.1, 0.5)) / count, 1) for n in range(count)
    ]
    # A rule comes before the act that may break it. The wearer's own word comes last.
    key = 0 if slot.style == "rule" else count - 1

    def accept(reply: TwoLines | ShortExchange) -> tuple[tuple[Turn, ...], Oracle] | Fault:
        if isinstance(said := turns(reply.lines), Fault):
            return said
        if len(said) != count or any(len(words(turn.text)) > _LONGEST_LINE for turn in said):
            return Fault("wrong-length", f"it must be {count} lines of one short sentence each")
        if stems(point.text) - stems(said[key].text):  # one word can decide the answer
            return Fault("point-not-made", f"line {key + 1} must keep all of the given words")
        text = " ".join(turn.text for turn in said)
        if fault := giveaway(slot, text, point.text, slot.case.seen.issue):
            return fault
        oracle = point.oracle
        if slot.case.seen.need == "none" and oracle.time is not None:  # it takes the speech too
            oracle = oracle.model_copy(update={"time": max(oracle.time, times[key])})
        return _timed(said, times), oracle

    values = {
        "style": slot.style,
        "point": point.text,
        "count": count,
        "activity": "" if slot.style in ("elsewhere", "trouble") else slot.case.activity,
        "about": about,
    }
    schema = TwoLines if small else ShortExchange
    return Step("decision_talk", "writer", slot.id, schema, values, accept, about=slot.case.about)


def _timed(said: Sequence[Turn], times: Sequence[float]) -> tuple[Turn, ...]:
    """The wearer always speaks last."""
    return tuple(
        Turn(speaker=SPEAKERS[(len(said) - 1 - n) % 2], text=turn.text, time=time)
        for n, (turn, time) in enumerate(zip(said, times, strict=True))
    )
