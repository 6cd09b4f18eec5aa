"""A drafted question and answer, held against the signal."""

from firsthand.audit.open_answers import gist
from firsthand.recipes.sound import claims
from firsthand.recipes.sound.facts import LEFT, MIDDLE, Facts
from firsthand.recipes.sound.leads import SPATIAL, Lead
from firsthand.schemas import Fault, Item
from firsthand.schemas.text import stems, words

_SLACK = 0.3


def signal_fault(item: Item, lead: Lead, facts: Facts) -> Fault | None:
    return (
        _wording_fault(item, lead) or _measure_fault(item, lead, facts) or _side(item, lead, facts)
    )


def _wording_fault(item: Item, lead: Lead) -> Fault | None:
    if not item.question.endswith("?"):
        return Fault("not-a-question", "the question must end with a question mark")
    if words(item.answer)[:1] in ([], ["yes"], ["no"]):
        return Fault("yes-or-no", "the question must be open, and not one of yes or no")
    given = f"{lead.question} {lead.answer}"
    if claims.names_apparatus(f"{item.question} {item.answer}") > claims.names_apparatus(given):
        return Fault("names-the-notes", "speak of the clip, and not of notes, frames or units")
    if claims.claims_listening(item.answer) > claims.claims_listening(given):
        return Fault("claims-to-hear", "state what is so, and not what you heard")
    if lead.word and lead.word not in words(item.question):
        return Fault("other-question", f'the question must be about the word "{lead.word}"')
    told = any(claims.named(item.question, quality) == {quality} for quality in lead.qualities)
    timed = lead.times and any(abs(t - lead.times[0]) < 0.1 for t in _new_times(item, lead))
    if told or timed or (stems(item.answer) and stems(item.answer) <= stems(item.question)):
        return Fault("answer-given-away", "the question holds its answer")
    return None


def _new_times(item: Item, lead: Lead) -> set[float]:
    return set(claims.times_in(item.question)) - set(claims.times_in(lead.question))


def _measure_fault(item: Item, lead: Lead, facts: Facts) -> Fault | None:
    if lead.number is not None:
        # A count holds for its range alone.
        if set(claims.times_in(item.question)) != set(claims.times_in(lead.question)):
            return Fault("other-question", "keep the question's range of time, and add none")
        if gist(item) != gist(item.model_copy(update={"answer": lead.answer})):
            return Fault(
                "count-not-measured", f"the answer must start with the count, {lead.number}"
            )
    if lead.times:
        tolerance = facts.settings.time_tolerance
        near = [
            [abs(said - measured) <= tolerance for measured in lead.times]
            for said in claims.times_in(item.answer)
        ]
        if not (any(row[0] for row in near) and all(map(any, near))):
            detail = f"the answer must give {lead.times[0]:.1f} s, in digits, and no other time"
            return Fault("time-not-measured", detail)
    for quality in lead.qualities:
        if claims.named(item.answer, quality) != {quality}:
            code = "side-not-measured" if lead.task == SPATIAL else "quality-not-measured"
            return Fault(code, f'the answer must say "{quality}", and none of its opposites')
    return None


def _side(item: Item, lead: Lead, facts: Facts) -> Fault | None:
    """In any task, a side that is asked or told must be one that was measured."""
    text = f"{item.question} {item.answer}"
    if not (lead.task == SPATIAL or claims.gives_direction(text)):
        return None
    sides = claims.named(item.answer, LEFT) or claims.named(item.question, LEFT)
    measured = facts.sides_in((lead.span[0] - _SLACK, lead.span[1] + _SLACK))
    if sides - {MIDDLE} - measured or (claims.gives_direction(text) and not facts.stereo):
        return Fault("side-not-measured", "the channels do not show that, so name no side")
    return None
