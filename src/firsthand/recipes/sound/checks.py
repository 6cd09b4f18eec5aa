"""Checks of a drafted question and answer against what was measured in the clip."""

from firsthand.construct.clip_notes import notes_of_clips
from firsthand.construct.drafter import Drafter
from firsthand.construct.meaning_checks import MeaningCheck
from firsthand.recipes.sound.claims_in_text import (
    claims_listening,
    gives_direction,
    named,
    names_apparatus,
    qualities_in,
    times_in,
)
from firsthand.recipes.sound.clip_facts import LEFT, MIDDLE, ClipFacts
from firsthand.recipes.sound.clips import CaptionedClip, measured_lines
from firsthand.recipes.sound.question_templates import COUNTING, LENGTH, SPATIAL, TemplateQuestion
from firsthand.schemas import Fault, Item
from firsthand.schemas.short_answers import answer_gist
from firsthand.text.words import is_question, stems, words

_SLACK = 0.3
_RULES = {
    "needs-no-sound": "The question needs the sound. Someone who only watches, or only reads it, "
    "could not be confident of the answer. To ask what is seen at a stated time needs no sound, "
    "nor does an answer that describes what goes on for most of the clip. The answer must not be "
    "what most people would guess from the question and the scene.",
    "several-answers": "The question picks out each sound or word beyond doubt, and asks one plain "
    "thing, so that careful listeners would all give this answer.",
    "answer-not-noted": "The question and the answer are natural, and say nothing that the notes "
    "do not bear out.",
}


def meaning_check(item: Item, captioned: CaptionedClip) -> MeaningCheck:
    """What the judge is asked of a worded question, from the notes on its clip."""
    facts = captioned.clip.facts
    lines = [f"Notes on a clip of {facts.seconds:.1f} s.", "Seen:"]
    lines += [f"{c.start:.1f} to {c.end:.1f} s: {c.text}" for c in captioned.interactions]
    lines += ["Measured in its sound:", *measured_lines(facts)]
    if captioned.heard:
        lines += ["A listener's notes:", *(sound.model_dump_json() for sound in captioned.sounds)]
    lines += ["", f"Question: {item.question}", f"Answer: {item.answer}"]
    return MeaningCheck("\n".join(lines), _RULES)


def redraft_meaning(drafter: Drafter, item: Item) -> MeaningCheck:
    """The same of a redraft. The earlier draft, which was held to the measurements, stands for
    them."""
    earlier, (seen,) = drafter.workspace.items.find(item.id), notes_of_clips(drafter, [item])
    lines = ["Notes on a clip.", "Seen:", *seen, "Known of its sound:"]
    lines += [earlier.question, earlier.answer, ""]
    lines += [f"Question: {item.question}", f"Answer: {item.answer}"]
    return MeaningCheck("\n".join(lines), _RULES)


def redraft_fault(before: Item, after: Item) -> Fault | None:
    """A redraft must keep what was measured: the times, the sides and the other qualities."""
    old, new = f"{before.question} {before.answer}", f"{after.question} {after.answer}"
    if not is_question(after.question):
        return Fault("not-a-question", "the question must end with a question mark")
    if words(after.answer)[:1] in (["yes"], ["no"]):
        return Fault("yes-or-no", "the question must be open, and not one of yes or no")
    if names_apparatus(new) > names_apparatus(old):
        return Fault("names-the-notes", "speak of the clip, and not of notes, frames or units")
    if claims_listening(after.answer) > claims_listening(before.answer):
        return Fault("claims-to-hear", "state what is so, and not what you heard")
    if set(times_in(after.question)) != set(times_in(before.question)):
        return Fault("other-question", "keep the question's times, and add none")
    if set(times_in(after.answer)) != set(times_in(before.answer)):
        return Fault("time-not-measured", "keep the answer's numbers, in digits, and add none")
    if qualities_in(after.answer) != qualities_in(before.answer):
        return Fault("quality-not-measured", "the answer must name the same sides and qualities")
    if stems(after.answer) and stems(after.answer) <= stems(after.question):
        return Fault("answer-given-away", "the question holds its answer")
    return None


def signal_fault(item: Item, template: TemplateQuestion, facts: ClipFacts) -> Fault | None:
    """The first way in which a worded item departs from its template or from the measurements."""
    return (
        _wording_fault(item, template)
        or _measure_fault(item, template, facts)
        or _side_fault(item, template, facts)
    )


def _wording_fault(item: Item, template: TemplateQuestion) -> Fault | None:
    if not item.question.endswith("?"):
        return Fault("not-a-question", "the question must end with a question mark")
    if words(item.answer)[:1] in ([], ["yes"], ["no"]):
        return Fault("yes-or-no", "the question must be open, and not one of yes or no")
    given = f"{template.question} {template.answer}"
    if names_apparatus(f"{item.question} {item.answer}") > names_apparatus(given):
        return Fault("names-the-notes", "speak of the clip, and not of notes, frames or units")
    if claims_listening(item.answer) > claims_listening(given):
        return Fault("claims-to-hear", "state what is so, and not what you heard")
    if template.word and template.word not in words(item.question):
        return Fault("other-question", f'the question must be about the word "{template.word}"')
    told = any(named(item.question, quality) == {quality} for quality in template.qualities)
    timed = template.times and any(
        abs(t - template.times[0]) < 0.1 for t in _new_times(item, template)
    )
    if told or timed or (stems(item.answer) and stems(item.answer) <= stems(item.question)):
        return Fault("answer-given-away", "the question holds its answer")
    return None


def lost_times(item: Item, template: TemplateQuestion) -> set[float]:
    """The times by which the template points at a sound, and the worded question does not."""
    return set(times_in(template.question)) - set(times_in(item.question))


def pointer_fault(item: Item, template: TemplateQuestion) -> Fault | None:
    """Without a listener's notes, only one of the template's cues may take a time's place."""
    if template.task != COUNTING and lost_times(item, template) - dict(template.cues).keys():
        return Fault("other-question", "keep the time, as nothing else tells which sound is meant")
    return None


def _new_times(item: Item, template: TemplateQuestion) -> set[float]:
    return set(times_in(item.question)) - set(times_in(template.question))


def _measure_fault(item: Item, template: TemplateQuestion, facts: ClipFacts) -> Fault | None:
    if template.number is not None:
        # A count holds for its range alone.
        if set(times_in(item.question)) != set(times_in(template.question)):
            return Fault("other-question", "keep the question's range of time, and add none")
        if answer_gist(item, item.answer) != answer_gist(item, template.answer):
            return Fault(
                "count-not-measured", f"the answer must start with the count, {template.number}"
            )
    if template.gist == LENGTH and set(times_in(item.answer)) != set(template.times):
        detail = f"the answer must give about {template.times[0]:g} s, in digits, and no other time"
        return Fault("time-not-measured", detail)
    if template.times:
        tolerance = facts.settings.time_tolerance
        near = [
            [abs(said - measured) <= tolerance for measured in template.times]
            for said in times_in(item.answer)
        ]
        if not (any(row[0] for row in near) and all(map(any, near))):
            detail = f"the answer must give {template.times[0]:.1f} s, in digits, and no other time"
            return Fault("time-not-measured", detail)
    if template.qualities and set(times_in(item.answer)) - set(times_in(template.question)):
        return Fault("time-not-measured", "no time is asked for, so the answer must give none")
    for quality in template.qualities:
        if named(item.answer, quality) != {quality}:
            code = "side-not-measured" if template.task == SPATIAL else "quality-not-measured"
            return Fault(code, f'the answer must say "{quality}", and none of its opposites')
    return None


def _side_fault(item: Item, template: TemplateQuestion, facts: ClipFacts) -> Fault | None:
    """In any task, a side that is asked or told must be one that was measured."""
    text = f"{item.question} {item.answer}"
    if not (template.task == SPATIAL or gives_direction(text)):
        return None
    sides = named(item.answer, LEFT) or named(item.question, LEFT)
    measured = facts.sides_in((template.span[0] - _SLACK, template.span[1] + _SLACK))
    if sides - {MIDDLE} - measured or (gives_direction(text) and not facts.stereo):
        return Fault("side-not-measured", "the channels do not show that, so name no side")
    return None
