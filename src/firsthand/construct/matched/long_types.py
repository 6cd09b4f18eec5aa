"""The types of question that reach across minutes.

Their answers rest on what did not happen in the rest of the clip, so they are asked only of
narration. Captions leave too much out.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from firsthand.construct.matched import verbs
from firsthand.construct.matched.action_wording import Wording
from firsthand.construct.matched.actions import Action
from firsthand.construct.matched.matcher import QuestionType
from firsthand.construct.matched.moments import (
    MARGIN,
    Moment,
    RightAnswer,
    on_step,
    plain_actions,
    start_by_lot,
)
from firsthand.construct.matched.nouns import names_in
from firsthand.construct.matched.question_types import deed, place, text_and_gist, thing
from firsthand.construct.matched.timelines import Timeline
from firsthand.media.spans import Span
from firsthand.schemas.synonyms import meaning_key
from firsthand.text.words import words
from firsthand.workspace.question_type_settings import LAST_PLACE, WHICH_FIRST

_EARLIEST, _LATEST = 0.1, 0.7  # the shares of the clip between which the answer lies
_CLEARLY_LATER = 5.0  # seconds
_ANSWERS_A_CLIP = 12  # any denser, and the same minutes would be watched over and over
_RESTING_PLACES = frozenset(
    words(
        "table counter countertop worktop workbench bench desk floor ground shelf rack stand "
        "drawer cupboard cabinet wardrobe locker fridge refrigerator freezer sink dishwasher oven "
        "microwave hob stove cooker board tray bin sofa couch chair stool bed box toolbox basket "
        "bag hook windowsill drainer"
    )
)
"""Salt that is put in a pan, or on the dough, is used there and not left there."""
_MOVES = verbs.alike("take") | verbs.alike("put")
_UNSAID = [
    (verbs.alike("wash"), names_in("tap and sponge and soap and cloth")),
    (verbs.alike("cut"), names_in("knife")),
    (verbs.alike("stir"), names_in("spoon")),
]
"""What an action may use, though its line does not say so."""


def last_places(timeline: Timeline, length: float) -> Iterator[Moment]:
    """A thing is put somewhere, and nothing that follows in the clip can have moved it.

    Each is offered twice. Narration seldom leaves one thing in four places, so the question may
    also name the place and ask for the thing.
    """
    left = list(_left_alone(timeline, length))
    for action, said, clip in left:
        question, answers = f"Where did I last leave {said.thing}?", (place(action),)
        yield Moment(LAST_PLACE, question, (), timeline, *clip, answers, action.places, ())
    for action, said, (start, end) in left:
        link, _, where = meaning_key(said.where).partition(" ")
        question, answers = (
            f"Which of these did I leave {link} the {where}?",
            (_distinct(thing, action),),
        )
        seen = timeline.during(start - MARGIN, end + MARGIN)
        puts = [other for other in seen if not other.verbs.isdisjoint(verbs.alike("put"))]
        named = answers[0].names.union(*map(_involved, puts))
        vague = [other for other in puts if other.vague]
        yield Moment(LAST_PLACE, question, (), timeline, start, end, answers, named, vague)


def _left_alone(timeline: Timeline, length: float) -> Iterator[tuple[Action, Wording, Span]]:
    for action, said in () if timeline.raw else plain_actions(timeline):
        if action.places and said.where.rpartition(" ")[2].casefold() in _RESTING_PLACES:
            since = timeline.during(action.start, action.end + length)
            moved = (a.start for a in since if a is not action and _may_move(a, action))
            until = next(moved, timeline.end + MARGIN) - MARGIN
            if clip := _clip_within(timeline, length, action, 0.0, until):
                yield action, said, clip


def firsts(timeline: Timeline, length: float) -> Iterator[Moment]:
    """An action that is the first in its clip to involve its thing. Another is a false option if
    its own thing is not involved until clearly later.

    They come from the last to the first, as a clip must go on to show a sibling's answer.
    """
    due = timeline.end
    for action, _ in [] if timeline.raw else reversed(list(plain_actions(timeline))):
        if action.start > due:
            continue
        before = reversed(timeline.during(action.start - length * _LATEST - MARGIN, action.start))
        like_it = (a.end for a in before if _may_involve(a, action))
        since = next(like_it, -MARGIN) + MARGIN
        if not (clip := _clip_within(timeline, length, action, since, timeline.end)):
            continue
        settled = action.end + _CLEARLY_LATER
        near = timeline.during(clip[0] - MARGIN, settled)
        if any(_may_involve(a, action) for a in near if a.start <= action.start and a != action):
            continue
        due, answer = action.start - length / _ANSWERS_A_CLIP, _distinct(deed, action)
        named = answer.names.union(*map(_involved, near))
        rest = [a for a in timeline.during(settled, clip[1]) if settled <= a.start]
        later = frozenset(
            text_and_gist(a.wording)[1] for a in rest if a.wording and a.end <= clip[1]
        )
        question = "Which of these did I do first?"
        yield Moment(
            WHICH_FIRST, question, (), timeline, *clip, (answer,), named, near, later=later
        )


def long_types(seconds: float) -> dict[str, QuestionType]:
    """Their rows in the table of question types, for clips of this length."""
    seconds = on_step(seconds)
    return {
        LAST_PLACE: QuestionType(last_places, seconds=seconds, pooled=True, settled=True),
        WHICH_FIRST: QuestionType(firsts, seconds=seconds, settled=True),
    }


def _clip_within(
    timeline: Timeline, length: float, action: Action, since: float, until: float
) -> Span | None:
    """A clip between these times, with the action at a place drawn by lot, well before its end."""
    earliest = -on_step(-max(0.0, since, action.end - length * _LATEST))
    latest = on_step(min(action.start - length * _EARLIEST, min(until, timeline.end) - length))
    if earliest > latest:
        return None
    start = start_by_lot(earliest, latest, action.start, action.end)
    return start, start + length


def _distinct(answer_of: Callable[[Action], RightAnswer], action: Action) -> RightAnswer:
    """Every word of its thing counts, or "the cereal" could stand beside "the cereal box"."""
    answer = answer_of(action)
    return replace(answer, names=answer.names.union(thing(action).gist.split()))


def _involved(action: Action) -> frozenset[str]:
    for doing, tools in _UNSAID:
        if not doing.isdisjoint(action.verbs):
            return action.mentions | tools
    return action.mentions


def _may_involve(other: Action, action: Action) -> bool:
    """Whether the other action may be done to this one's thing, or with it."""
    could_be_it = other.vague and not other.verbs.isdisjoint(action.verbs)
    return could_be_it or not _involved(other).isdisjoint(action.things)


def _may_move(other: Action, placing: Action) -> bool:
    """Whether it may move the thing that was placed, or the tray or box that holds it."""
    moves = not other.verbs.isdisjoint(_MOVES)
    carries_off = moves and (other.vague or not other.things.isdisjoint(placing.places))
    return carries_off or not _involved(other).isdisjoint(placing.things)
