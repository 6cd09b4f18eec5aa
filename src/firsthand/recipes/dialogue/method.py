"""The dialogue recipe: five relations between what is said and what is seen (EgoArgus, A.1-A.3).

Each function turns one source question into the items of a scenario. No writer of dialogue is
told the answer, since one that knows it leaks it. A draft that fails its `audit` is revised.
"""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from firsthand.construct.blind_trials import Trial, from_dialogue
from firsthand.construct.drafter import Drafter, together
from firsthand.models import CallFailed, Stopped
from firsthand.recipes.dialogue import steps
from firsthand.recipes.dialogue.multimodal_options import (
    SecondNeed,
    choose_pattern,
    cross,
    from_one_side,
    need_spoken,
)
from firsthand.recipes.dialogue.twins import keep_second_need, twin_of
from firsthand.recipes.dialogue.utterances import UtterancePool, utterance_step
from firsthand.schemas import Fault, Item, Origin, Utterance, scenarios


class Context(NamedTuple):
    drafter: Drafter
    utterances: UtterancePool


async def multimodal(context: Context, question: Item) -> list[Item]:
    """Choose a pattern, cross two needs with what the video shows, and have people say the first.

    Whatever a model can answer from the options, the words or the video alone is revised.
    """
    drafter = context.drafter
    if drafter.writer.small:
        return await _clue(drafter, question)
    if not (chosen := await drafter.draft(choose_pattern(drafter, question))):
        return []
    pattern, choosing = chosen
    if pattern == "none":
        fault = Fault("no-pattern", "no dialogue could be made necessary to this question")
        drafter.drop(question.content(), "pattern", question.id, fault, "")
        return []
    if not (crossed := await drafter.draft(cross(drafter, question, pattern), audit=from_one_side)):
        return []
    (first, second), crossing = crossed
    written = await drafter.draft(steps.multimodal(question.id, first), audit=from_dialogue)
    if written:
        keep_second_need(drafter.workspace, written[0], second)
    return _made(question, written, choosing.then(crossing))


async def twin(drafter: Drafter, first: Item, second: SecondNeed) -> list[Item]:
    """Have the watcher confirm the second need's answer, then have people say that need."""
    planned = twin_of(first, second)
    try:
        confirmed = await drafter.screen.solved(Trial(need_spoken(planned), "full"))
    except (CallFailed, Stopped):
        return []
    if confirmed is False:
        fault = Fault("twin-not-confirmed", "given the second need, the watcher answers otherwise")
        drafter.drop(planned.content(), "twin", planned.id, fault, planned.model_dump_json())
        return []
    written = await drafter.draft(steps.multimodal(planned.id, planned), audit=from_dialogue)
    if not written:
        return []
    origin = first.origin.then(written[1]).model_copy(update={"parent": first.origin.parent})
    return [written[0].model_copy(update={"origin": origin})]


async def contradictory(context: Context, question: Item) -> list[Item]:
    """Pick a wrong option, and have people assert it."""
    drafter = context.drafter
    return _made(question, await drafter.draft(steps.contradictory(drafter, question)))


async def distractors(context: Context, question: Item) -> list[Item]:
    """On-topic and off-topic talk over one question: both or neither, so that they compare."""
    drafter = context.drafter
    on, off = await together(
        [_on_topic(drafter, question), history(context, question, scenarios.OFF_TOPIC)]
    )
    if on and off:
        return on + off
    if not drafter.caller.stopped:
        for item in on + off:
            fault = Fault("partner-dropped", "on-topic and off-topic items come in pairs")
            drafter.drop(item.content(), item.group, question.id, fault, item.model_dump_json())
    return []


async def text_grounded(context: Context, question: Item) -> list[Item]:
    """Ask for the intent of a history's last line, over a clip that has nothing to do with it."""
    return await history(context, question, scenarios.TEXT_GROUNDED)


Builder = Callable[[Context, Item], Awaitable[list[Item]]]
BUILDERS: dict[tuple[str, ...], Builder] = {
    (scenarios.MULTIMODAL,): multimodal,
    (scenarios.CONTRADICTORY,): contradictory,
    (scenarios.ON_TOPIC, scenarios.OFF_TOPIC): distractors,
    (scenarios.TEXT_GROUNDED,): text_grounded,
}


async def _clue(drafter: Drafter, question: Item) -> list[Item]:
    """All that a small writer can do: a need that points to the answer, and talk that says it."""
    if not (found := await drafter.draft(steps.constraint(drafter, question))):
        return []
    planned, origin = found
    step = steps.multimodal(question.id, planned, small=True)
    return _made(question, await drafter.draft(step), origin)


async def _on_topic(drafter: Drafter, question: Item) -> list[Item]:
    return _made(question, await drafter.draft(steps.on_topic(drafter, question)))


async def history(
    context: Context, question: Item, scenario: str, intent: str | None = None
) -> list[Item]:
    """Grow the question's utterance into a history. Both of its uses share the paid replies.
    The utterance has the `intent`, if one is given."""
    drafter = context.drafter
    utterance, origin = context.utterances.take(question, intent), Origin()
    if not isinstance(utterance, Utterance):
        drafted = await drafter.draft(utterance_step(question, utterance, drafter.settings.seed))
        if not drafted:
            return []
        utterance, origin = drafted
    step = steps.history(drafter, question, utterance, scenario)
    return _made(question, await drafter.draft(step), origin)


def _made(
    question: Item, draft: tuple[Item, Origin] | None, earlier: Origin | None = None
) -> list[Item]:
    if not draft:
        return []
    item, last = draft
    asked = Origin() if item.scenario == scenarios.TEXT_GROUNDED else question.origin
    origin = asked.then(earlier or Origin()).then(last)
    origin = origin.model_copy(update={"parent": question.content()})
    return [item.model_copy(update={"origin": origin})]
