"""A line of narration as an action in time, with the classes that its file gives it."""

from typing import NamedTuple

from firsthand.construct.matched.phrases import Wording
from firsthand.construct.matched.sentences import parse
from firsthand.schemas import NarrationLine

_AROUND_A_POINT = 1.0


class Action(NamedTuple):
    """`start` and `end` are when it can be seen. The other fields are those of `Parsed`, with the
    file's classes added. Two lines may speak of the same thing or verb if those sets meet.

    An action with no `wording` is never asked about, but its words still rule out options.
    """

    line: NarrationLine
    start: float
    end: float
    wording: Wording | None
    verbs: frozenset[str]
    things: frozenset[str]
    places: frozenset[str]
    handled: frozenset[str]
    mentions: frozenset[str]
    vague: bool

    @property
    def span(self) -> tuple[float, float]:
        """As its line gives it."""
        return self.line.span

    def is_like(self, other: "Action") -> bool:
        return bool(self.verbs & other.verbs and self.things & other.things)


def action_of(line: NarrationLine) -> Action:
    start, end = line.start, line.end
    if end is None or end == start:
        start, end = max(0.0, start - _AROUND_A_POINT), start + _AROUND_A_POINT
    action = Action(line, start, end, *parse(line.text))
    if not (line.verb or line.nouns):
        return action
    nouns = [f"noun class {name}" for name in line.nouns]
    return action._replace(
        verbs=action.verbs.union([f"verb class {line.verb}"] if line.verb else []),
        things=action.things.union(nouns[:1]),
        places=action.places and action.places.union(nouns[1:]),
        mentions=action.mentions.union(nouns),
    )
