"""Chooses siblings among the moments that share a question."""

from collections.abc import Iterator, Sequence

from firsthand.construct.matched.moments import Moment
from firsthand.media.spans import Span

LOOK_AHEAD = 200  # moments; it keeps the time linear, and siblings near each other
_AT_A_TIME = 1000  # moments, so that no set of bits grows with the recording

Use = tuple[str, str, Span]
"""A recording, a type of question, and the line that answers it. None is asked twice."""
Match = tuple[Moment, ...]
FreeMoment = tuple[int, Moment, Sequence[Use]]
"""A moment that is in no set yet, after its place among all those of its question."""


def greedy_matches(free: Sequence[FreeMoment], options: int, taken: set[Use]) -> list[Match]:
    """Each free moment, with the nearest ones after it that suit it and each other. What they use
    is added to `taken`."""
    found: list[Match] = []
    for start in range(0, len(free), _AT_A_TIME):
        size = options // len(free[0][1].answers)
        found += _matches(free[start : start + _AT_A_TIME + LOOK_AHEAD], size, taken)
    return found


def _matches(free: Sequence[FreeMoment], size: int, taken: set[Use]) -> Iterator[Match]:
    """Sets of moments are held as the bits of an int, so all are compared with one at once."""
    places, moments, uses = zip(*free, strict=True)
    clashes = _clashes(moments)
    # For narration, moments that do not clash suit each other.
    has_more_rules = any(own.timeline.raw or own.later is not None for own in moments)
    left = (1 << len(free)) - 1
    for first in range(min(_AT_A_TIME, len(free) - size + 1)):
        chosen, chosen_bits = [first], 1 << first
        left &= ~chosen_bits
        if not taken.isdisjoint(uses[first]):
            continue
        candidates, too_far = left & ~clashes[first], places[first] + LOOK_AHEAD
        while 0 < size - len(chosen) <= candidates.bit_count():
            nearest = candidates & -candidates
            candidates ^= nearest
            number = nearest.bit_length() - 1
            if places[number] >= too_far:
                break
            if clashes[number] & chosen_bits or not taken.isdisjoint(uses[number]):
                continue
            if not has_more_rules or _joins(moments[number], [moments[n] for n in chosen]):
                chosen.append(number)
                chosen_bits |= nearest
                candidates &= ~clashes[number]
        if len(chosen) == size:
            left &= ~chosen_bits
            taken.update(*(uses[number] for number in chosen))
            yield tuple(moments[number] for number in chosen)


def _clashes(moments: Sequence[Moment]) -> list[int]:
    """For each moment, the bits of those whose answers it plainly fails to rule out: their things
    are named near its clip, or a vague line there has their verbs. See `Moment.rules_out`."""
    with_name: dict[str, int] = {}
    with_verb: dict[str, int] = {}
    for number, moment in enumerate(moments):
        bit = 1 << number
        for answer in moment.answers:
            for name in answer.names:
                with_name[name] = with_name.get(name, 0) | bit
            for verb in answer.action.verbs:
                with_verb[verb] = with_verb.get(verb, 0) | bit
    clashes = []
    for moment in moments:
        bits = 0
        if not moment.timeline.checked:
            for name in moment.named:
                if name in with_name:
                    bits |= with_name[name]
            for action in moment.near:
                if action.vague:
                    for verb in action.verbs:
                        bits |= with_verb.get(verb, 0)
        clashes.append(bits)
    return clashes


def _joins(moment: Moment, chosen: Sequence[Moment]) -> bool:
    if moment.later is None:
        return all(map(moment.suits, chosen))
    in_order = moment.goes_on_to(chosen) and chosen[0].goes_on_to([*chosen[1:], moment])
    return in_order and all(map(moment.suits, chosen))
