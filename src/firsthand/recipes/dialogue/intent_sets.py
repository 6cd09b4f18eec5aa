"""Text-grounded sets: one clip and four intents, each of them the answer after one dialogue."""

from collections.abc import Collection, Sequence

from firsthand.construct.drafter import together
from firsthand.construct.matched.matcher import OPTIONS
from firsthand.recipes.dialogue import scenario_items
from firsthand.recipes.dialogue.scenario_items import DialogueContext
from firsthand.recipes.dialogue.variants import variant_name
from firsthand.schemas import INTENTS, Item, digest, options_of, seeded
from firsthand.schemas.scenarios import TEXT_GROUNDED

_SPARES = 2
_EASILY_CONFUSED = [
    {"Complain", "Criticize", "Oppose"},
    {"Care", "Comfort"},
    {"Oppose", "Prevent", "Advise"},
    {"Joke", "Taunt", "Criticize"},
    {"Advise", "Arrange"},
    {"Inform", "Introduce", "Flaunt"},
    {"Praise", "Thank", "Agree"},
    {"Greet", "Introduce"},
]
"""One line can have two intents of a group, so no set offers both."""


def set_name(question: Item) -> str:
    return variant_name(str(question.set), TEXT_GROUNDED)


def intents_for(question: Item, seed: int, stocked: Collection[str]) -> list[str]:
    """Four and some spares, drawn by lot. Those of which there are imported lines come first."""
    drawn = seeded(seed, "intents", question.set).sample(list(INTENTS), len(INTENTS))
    chosen: list[str] = []
    for intent in sorted(drawn, key=lambda intent: intent not in stocked):
        if not any({intent, other} <= group for other in chosen for group in _EASILY_CONFUSED):
            chosen.append(intent)
    return chosen[: OPTIONS + _SPARES]


async def text_grounded(context: DialogueContext, siblings: Sequence[Item]) -> list[Item]:
    """Over the first sibling's clip. An intent whose dialogue is dropped gives way to a spare."""
    question, seed, name = siblings[0], context.drafter.settings.seed, set_name(siblings[0])
    intents, written = intents_for(question, seed, context.utterances.stocked), list[Item]()
    while 0 < (short := OPTIONS - len(written)) <= len(intents):
        due, intents = intents[:short], intents[short:]
        made = await together(_with_intent(context, question, f"{name}/{own}", own) for own in due)
        written += [item for items in made for item in items]
    if len(written) < OPTIONS:
        return []
    options = options_of(item.text_of(item.answer) for item in written)
    shown = tuple(sorted(options, key=lambda option: digest(seed, name, option.id)))
    like = written[0].model_copy(update={"set": name, "options": shown})
    return sorted((_as_sibling(like, item) for item in written), key=lambda item: item.id)


async def top_up(context: DialogueContext, like: Item, option: str, attempt: int) -> list[Item]:
    """Another dialogue for an intent that its set has lost."""
    if (intent := like.text_of(option)) not in INTENTS:
        return []
    bare = like.model_copy(update={"dialogue": (), "options": ()})
    made = await _with_intent(context, bare, f"{like.set}/{intent}/{attempt}", intent)
    return [_as_sibling(like, item) for item in made]


async def _with_intent(
    context: DialogueContext, question: Item, subject: str, intent: str
) -> list[Item]:
    asked = question.model_copy(update={"id": subject})
    return await scenario_items.history(context, asked, TEXT_GROUNDED, intent)


def _as_sibling(like: Item, written: Item) -> Item:
    """Its id is a hash of what is said. One of the intent could be opened by trying all twenty."""
    said = digest(like.set, [turn.text for turn in written.dialogue], length=12)
    shared = like.model_dump(include={"set", "question"}) | {"options": like.options}
    origin = written.origin.model_copy(update={"parent": None})
    id_ = variant_name(f"q{said}", TEXT_GROUNDED)
    return written.model_copy(update=shared | {"id": id_, "origin": origin})
