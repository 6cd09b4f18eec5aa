"""A line of narration as an action in time, with the classes that its file gives it."""

from dataclasses import dataclass, replace
from functools import lru_cache

from firsthand.construct.matched.narration_parser import Parsed, parse
from firsthand.schemas import Caption, NarrationLine

_AROUND_A_POINT = 1.0
_SAY_NOTHING = frozenset(["handle", "touch", "reach", "use"])


@dataclass(slots=True)
class Action(Parsed):
    """A parsed line, with the file's classes added to its sets. `start` and `end` are when it can
    be seen. Two lines may speak of the same thing or verb if those sets meet.

    An action with no `wording` is never asked about, but its words still rule out options.
    """

    line: NarrationLine
    start: float
    end: float
    clear: bool = True
    foreseeable: bool = True

    @property
    def span(self) -> tuple[float, float]:
        """As its line gives it."""
        return self.line.span

    def is_like(self, other: "Action") -> bool:
        return not (self.things.isdisjoint(other.things) or self.verbs.isdisjoint(other.verbs))


def action_of(line: NarrationLine) -> Action:
    start, end = line.start, line.end
    if end is None or end == start:
        start, end = max(0.0, start - _AROUND_A_POINT), start + _AROUND_A_POINT
    own = _with_classes(line.text, line.verb, line.nouns)
    sets = own.verbs, own.things, own.places, own.handled, own.mentions
    return Action(own.wording, *sets, own.vague, line, start, end)


@lru_cache(maxsize=2**16)
def _with_classes(text: str, verb: str | None, classes: tuple[str, ...]) -> Parsed:
    parsed = parse(text)
    if verb:
        parsed.verbs |= {f"verb class {verb}"}
    if nouns := [f"noun class {name}" for name in classes]:
        parsed.things = parsed.things.union(nouns[:1])
        parsed.places = parsed.places and parsed.places.union(nouns[1:])
        parsed.mentions = parsed.mentions.union(nouns)
    return parsed


def action_seen(caption: Caption, *, checked: bool) -> Action:
    """What the watcher was not sure of is asked about only if the item will be `checked`, on frames
    that lie closer together. That check is not paid for where the verb says nothing."""
    action = action_of(NarrationLine(caption.start, caption.text, caption.end))
    asked = action.verbs.isdisjoint(_SAY_NOTHING) if checked else caption.clear
    wording, foreseeable = action.wording if asked else None, caption.foreseeable and caption.clear
    return replace(action, wording=wording, clear=caption.clear, foreseeable=foreseeable)
