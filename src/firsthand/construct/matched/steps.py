"""The model calls of matched sets: a moment's answer, a set's wording, and each item's check."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field

from firsthand.construct.clip_checks import NotesCheck, notes_check_step, seen_in
from firsthand.construct.drafter import Drafter, Step
from firsthand.construct.matched.moments import Moment
from firsthand.construct.matched.nouns import names_in
from firsthand.construct.matched.set_items import items_of, option_texts
from firsthand.construct.matched.siblings import Match
from firsthand.construct.wording_checks import alike_in_form
from firsthand.models import Footage
from firsthand.schemas import Fault, Item, form_faults
from firsthand.schemas.sets import OWN_TYPE_PROMPT
from firsthand.schemas.synonyms import meaning_key
from firsthand.text.words import plain, words

CONTEXT_SECONDS, _CONTEXT_LINES = 30.0, 10
_MOST_WORDS = 12
_DECLINING = ("none", "null", "n/a", "unknown", "decline", "declined")


class MomentAnswer(BaseModel):
    reason: str
    answer: str = Field(description="A few words, or empty to decline")
    also_right: list[str]


class Worded(BaseModel):
    question: str
    options: list[str] = Field(min_length=4, max_length=4)
    unusable: list[int] = []


class WordedSet(NamedTuple):
    """A set's items, or else the moments whose answers no wording can save."""

    items: list[Item]
    unusable: Sequence[Moment] = ()


def answer_step(
    drafter: Drafter, moment: Moment, values: Mapping[str, object], footage: Footage | None
) -> Step[MomentAnswer, MomentAnswer]:
    """For a workspace's own type of question. Its prompt is filled in with `values`, and then put
    inside ours. The watcher answers if there is `footage`, and otherwise the writer."""

    def accept(reply: MomentAnswer) -> MomentAnswer | Fault:
        answer = " ".join(reply.answer.split())
        if not words(answer) or plain(answer) in _DECLINING:
            answer = ""
        elif len(answer.split()) > _MOST_WORDS or len(answer) > 10 * _MOST_WORDS:
            return Fault("answer-too-long", f"the answer must have at most {_MOST_WORDS} words")
        return reply.model_copy(update={"answer": answer})

    own = drafter.prompts.render(moment.task, **values).messages
    return Step(
        OWN_TYPE_PROMPT,
        "watcher" if footage else "writer",
        moment.place,
        MomentAnswer,
        {**values, "instructions": "\n\n".join(message.text for message in own)},
        accept,
        footage,
        in_english=True,  # the matcher reads it
        about=list(moment.timeline.sources),
        stand_in=lambda text: MomentAnswer(reason=text, answer=text.split()[0], also_right=[]),
    )


def narration_around(moment: Moment) -> dict[str, list[str]]:
    """The lines before the clip, during it and after it."""
    start, end = moment.start, moment.end
    near = moment.timeline.during(start - CONTEXT_SECONDS, end + CONTEXT_SECONDS)
    return {
        "before": [a.line.text for a in near if a.end <= start][-_CONTEXT_LINES:],
        "during": [a.line.text for a in near if a.end > start and a.start < end],
        "after": [a.line.text for a in near if a.start >= end][:_CONTEXT_LINES],
    }


def wording_step(drafter: Drafter, match: Match) -> Step[Worded, WordedSet] | None:
    """Only for captions, which are wordier than narration, and only by a large writer. The
    question and the answers of a workspace's own type stay as they were written."""
    barred = any(drafter.barred & moment.timeline.sources for moment in match)
    from_template = match[0].timeline.raw and not match[0].origin
    if barred or not (from_template and drafter.writer.can.write_questions):
        return None
    answers = [answer for moment in match for answer in moment.answers]
    unworded = items_of(match, drafter.settings.seed)

    def accept(reply: Worded) -> WordedSet | Fault:
        owners = enumerate((moment for moment in match for _ in moment.answers), 1)
        if unusable := [moment for number, moment in owners if number in reply.unusable]:
            return WordedSet([], unusable)
        question, texts = reply.question.strip(), alike_in_form(reply.options)
        if not question.endswith("?"):
            return Fault("not-a-question", "the question must end with a question mark")
        for text, own in zip(texts, answers, strict=True):
            named = [answer for answer in answers if answer.names & names_in(text)]
            if own not in named or len(set(map(meaning_key, texts))) < len(texts):
                return Fault("other-option", "keep the order, and the name of each option's thing")
        said = names_in(question) - names_in(match[0].question)
        if any(answer.names & said for answer in answers):
            return Fault("option-named", "the question names one of the options")
        # A dialogue is written to go with a multimodal question, so that stays as it is.
        items = items_of(match, drafter.settings.seed, None if match[0].cues else question, texts)
        return next(form_faults(items[0]), None) or WordedSet(items)

    notes = [answer.action.line.text for answer in answers]
    values = {
        "question": match[0].question,
        "options": list(zip(option_texts(match), notes, strict=True)),
    }
    return Step(
        "set_wording",
        "writer",
        str(unworded[0].set),
        Worded,
        values,
        accept,
        in_english=True,  # the set is translated once it has passed its checks
        about=[source for moment in match for source in moment.timeline.sources],
        stand_in=lambda _: WordedSet(unworded),
        may_decline=False,  # `unusable` does that, and says which clips to leave out
    )


def narration_check_step(
    drafter: Drafter, item: Item, moment: Moment
) -> Step[NotesCheck, NotesCheck] | None:
    """Takes the place of the clip check where a model wrote the answers from the narration."""
    own = drafter.settings.question_type.get(moment.task)
    screens = drafter.settings.construction.screen and drafter.writer.can.take_trials
    if not (own and own.sees == "narration" and screens):
        return None
    return notes_check_step(item, narration_around(moment))


def recheck_step(
    drafter: Drafter, item: Item, moment: Moment
) -> Step[NotesCheck, NotesCheck] | None:
    """For a clip whose answer the watcher found when it was in another set. Only the other options
    are new, and what the watcher saw then is enough to rule those out."""
    seen = seen_in(drafter.workspace, item.clip)
    if not (seen and drafter.writer.can.take_trials) or drafter.settings.looks_ahead(item.task):
        return None
    during = [seen, *narration_around(moment)["during"]]
    return notes_check_step(item, {"before": [], "during": during, "after": []})
