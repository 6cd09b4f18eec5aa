"""A scenario's item as a variant of its source question, and the ids that variants get."""

from firsthand.schemas import Item, scenarios

_SUFFIXES = {
    scenarios.MULTIMODAL: "multimodal",
    scenarios.CONTRADICTORY: "contradictory",
    scenarios.ON_TOPIC: "on-topic",
    scenarios.OFF_TOPIC: "off-topic",
    scenarios.TEXT_GROUNDED: "text",
}


def variant_name(name: str, scenario: str) -> str:
    """The name in `scenario` of an item or a set."""
    return f"{name}.{_SUFFIXES[scenario]}"


def variant(question: Item, scenario: str, /, **changes: object) -> Item:
    """The question as an item of `scenario`, with a lure, twin or set only from `changes`."""
    fields: dict[str, object] = {"id": variant_name(question.id, scenario), "scenario": scenario}
    fields |= dict.fromkeys(("lure", "twin", "set"))
    return question.model_copy(update=fields | changes)


def need_of(item: Item) -> str:
    """What the people in a multimodal item's dialogue need, which settles its answer."""
    return str(item.extra["constraint"])
