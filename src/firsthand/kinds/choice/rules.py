"""The rules of a multiple-choice item, and those of the five scenarios of its dialogue."""

from collections.abc import Iterator

from firsthand.schemas import Fault, Item, scenarios
from firsthand.schemas.item_rules import names_option, option_and_context
from firsthand.schemas.kind_rules import Evidence, KindRules
from firsthand.text.words import asserts, stems


class ChoiceRules(KindRules):
    """`answer` and `lure` are option ids. The lure is the wrong option that a dialogue claims."""

    has_options = True
    order = 1

    def faults(self, item: Item) -> Iterator[Fault]:
        ids = [option.id for option in item.options]
        if item.answer not in ids:
            yield Fault("answer-not-an-option", "the answer must be one of the options")
        if item.lure is not None and item.lure not in ids:
            yield Fault("lure-not-an-option", "the lure must be one of the options")
        if item.lure == item.answer:
            yield Fault("lure-is-answer", "the lure must be a wrong option")
        yield from super().faults(item)

    def scenario_faults(self, item: Item) -> Iterator[Fault]:
        if item.scenario in scenarios.SCENARIOS:
            yield from _dialogue_faults(item)

    def group(self, item: Item) -> str:
        return item.scenario or "none"

    def is_source_question(self, item: Item) -> bool:
        return item.scenario is None and not item.dialogue

    def evidence_needed(self, item: Item) -> tuple[Evidence, ...]:
        if item.scenario == scenarios.MULTIMODAL:
            return "video", "dialogue"
        return ("dialogue",) if item.scenario == scenarios.TEXT_GROUNDED else ("video",)

    def right_guesses(self, item: Item) -> frozenset[int | str]:
        return frozenset([item.position(item.answer)])

    def answer_position(self, item: Item) -> int:
        return item.position(item.answer)

    def describe(self, item: Item) -> Iterator[tuple[str, list[str]]]:
        marks = {item.lure: "  <- lure", item.answer: "  <- draft answer"}
        lines = [f"{item.letter(o.id)}. {o.text}{marks.get(o.id, '')}" for o in item.options]
        yield item.question, lines


def _dialogue_faults(item: Item) -> Iterator[Fault]:
    said = "\n".join(turn.text for turn in item.dialogue)
    if offers_two_cases(item):
        said = ""
    # In a text-grounded item the last line is the evidence, so "thank you" may mean Thank.
    history = "\n".join(turn.text for turn in item.dialogue[:-1])
    checked = history if item.scenario == scenarios.TEXT_GROUNDED else said
    if names_option(checked, item, item.answer):
        yield Fault("answer-given-away", "the dialogue names the answer")

    match item.scenario:
        case scenarios.MULTIMODAL if not 4 <= len(item.dialogue) <= 5:
            yield Fault("wrong-length", "the dialogue must have 4 or 5 turns")
        case scenarios.CONTRADICTORY if item.lure is None:
            yield Fault("no-lure", "the wrong option that the dialogue claims is not recorded")
        case scenarios.CONTRADICTORY if item.lure:
            lure, context = option_and_context(item, item.lure)
            if not any(asserts(turn.text, lure, context) for turn in item.dialogue):
                yield Fault("lure-not-asserted", "no line states the claim plainly as a fact")
            if _hinted(item, said):
                yield Fault("second-lure", "the dialogue also names another option")
        case scenarios.MULTIMODAL | scenarios.ON_TOPIC | scenarios.OFF_TOPIC if _hinted(item, said):
            yield Fault("option-named", "the dialogue names one of the options")
        case scenarios.OFF_TOPIC if len(stems(said) & stems(item.question)) > 1:
            yield Fault("not-off-topic", "the dialogue touches on the question's subject")
        case scenarios.TEXT_GROUNDED if len(item.dialogue) < 2:
            yield Fault("wrong-length", "the last line needs a history before it")


def offers_two_cases(item: Item) -> bool:
    """Such a dialogue names an option for each case on purpose, and the video decides."""
    if item.scenario != scenarios.MULTIMODAL:
        return False
    if item.set:
        return item.task == "rule"
    need = str(item.extra.get("constraint", ""))
    named = any(names_option(need, item, option.id) for option in item.options)
    return named and item.extra.get("pattern") == "rule"


def _hinted(item: Item, said: str) -> bool:
    """Whether the dialogue names an option that is neither the answer nor the lure."""
    wrong = (option.id for option in item.options if option.id not in (item.answer, item.lure))
    return any(names_option(said, item, option_id) for option_id in wrong)


RULES = ChoiceRules()
