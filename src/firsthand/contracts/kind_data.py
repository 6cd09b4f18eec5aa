"""The contracts of a kind's rules and columns."""

from collections.abc import Sequence

from firsthand.schemas import Item, form_faults
from firsthand.schemas.kinds import KindRules, rules_of


def _expect(holds: object, item: Item, problem: str) -> None:
    if not holds:
        raise AssertionError(f"Kind {item.kind!r}, item {item.id!r}: {problem}")


def check_rules(name: str, items: Sequence[Item]) -> None:
    """The items pass the kind's rules, and what is said of them holds in any order of options."""
    rules = rules_of(name)
    _expect(isinstance(rules, KindRules), items[0], "RULES must be an instance of KindRules.")
    for item in items:
        faults = "; ".join(map(str, form_faults(item)))
        _expect(not faults, item, f"RULES refuses it: {faults}.")
        unanswered = item.model_copy(update={"answer": ""})
        _expect(any(form_faults(unanswered)), item, "RULES.faults lets an empty answer pass.")
        reordered = item.model_copy(update={"options": item.options[::-1]})
        _expect(
            not any(form_faults(reordered)) and rules.group(reordered) == rules.group(item),
            item,
            "RULES depends on the order of the options, which are shuffled. Go by their ids.",
        )
        _expect(rules.group(item), item, "RULES.group must give a name.")
        _expect(
            set(rules.evidence_needed(item)) <= {"video", "dialogue"},
            item,
            'RULES.evidence_needed may only name "video" and "dialogue".',
        )
        position = rules.answer_position(item)
        _expect(
            position is None or item.answer in [o.id for o in item.options[position:][:1]],
            item,
            "RULES.answer_position must be None, or the place of the option that is the answer.",
        )
        _expect(list(rules.describe(item)), item, "RULES.describe gives `show` nothing to print.")
