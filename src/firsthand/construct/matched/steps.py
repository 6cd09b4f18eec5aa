"""What large models add to a matched set: its wording, once, and a look at each cut clip."""

from pydantic import BaseModel, Field

from firsthand.construct.drafter import Drafter, Step
from firsthand.construct.matched.matcher import Match
from firsthand.construct.matched.moments import NEXT_ACTION
from firsthand.construct.matched.set_items import items_of, option_texts
from firsthand.construct.matched.things import names_in
from firsthand.construct.wording_checks import alike_in_form
from firsthand.schemas import LETTERS, Fault, Item, form_faults
from firsthand.schemas.synonyms import meaning_key


class Worded(BaseModel):
    question: str
    options: list[str] = Field(min_length=4, max_length=4)


class ClipCheck(BaseModel):
    seen: str
    best: str = Field(description="An option's letter, or none")
    also_right: list[str]


def wording_step(drafter: Drafter, match: Match) -> Step[Worded, list[Item]] | None:
    """Only for captions, which are wordier than narration, and only by a large writer."""
    barred = any(drafter.barred & moment.timeline.sources for moment in match)
    if drafter.writer.small or barred or not match[0].timeline.raw:
        return None
    answers = [answer for moment in match for answer in moment.answers]
    plain = items_of(match, drafter.settings.seed)

    def accept(reply: Worded) -> list[Item] | Fault:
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
        return next(form_faults(items[0]), None) or items

    notes = [answer.action.line.text for answer in answers]
    values = {
        "question": match[0].question,
        "options": list(zip(option_texts(match), notes, strict=True)),
    }
    return Step(
        "set_wording",
        "writer",
        str(plain[0].set),
        Worded,
        values,
        accept,
        about=[source for moment in match for source in moment.timeline.sources],
    )


def check_step(drafter: Drafter, item: Item) -> Step[ClipCheck, ClipCheck] | None:
    """None unless there is footage, and a large watcher that may see it and the item."""
    if not drafter.settings.construction.screen or item.source in drafter.barred:
        return None
    footage = drafter.screen.footage(item)
    if not footage or footage.recording.source in drafter.barred:
        return None
    values = {
        "said": [turn.text for turn in item.dialogue],
        "question": item.question,
        "options": [(item.letter(option.id), option.text) for option in item.options],
        "ahead": item.task == NEXT_ACTION,
    }
    return Step(
        "clip_check",
        "watcher",
        item.id,
        ClipCheck,
        values,
        lambda check: check,
        footage,
        about=[item],
    )


def clip_fault(item: Item, check: ClipCheck) -> Fault | None:
    """The watcher was not told the answer. It must find that one, and no other."""

    def letter(text: str) -> str:
        return text.strip(" ()").partition(".")[0].upper()

    answer, offered = item.letter(item.answer), set(LETTERS[: len(item.options)])
    if letter(check.best) != answer:
        return Fault("not-seen-in-clip", f"the watcher answers otherwise: {check.seen}")
    if offered.intersection(map(letter, check.also_right)) - {answer}:
        return Fault("second-answer", f"the watcher finds another option right: {check.seen}")
    return None
