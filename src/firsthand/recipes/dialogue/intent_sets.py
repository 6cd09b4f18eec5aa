"""Text-grounded sets: one clip and four intents, each of them the answer after one dialogue."""

from collections.abc import Collection, Sequence

from firsthand.construct.drafter import together
from firsthand.construct.matched.matcher import OPTIONS
from firsthand.construct.translation import reworded
from firsthand.recipes.dialogue import scenario_items, set_steps
from firsthand.recipes.dialogue.scenario_items import DialogueContext
from firsthand.recipes.dialogue.utterances import apart_from_each_other
from firsthand.recipes.dialogue.variants import variant_name
from firsthand.schemas import INTENTS, Item, digest, options_of, seeded
from firsthand.schemas.scenarios import TEXT_GROUNDED

_SPARES = 2


def set_name(question: Item) -> str:
    return variant_name(str(question.set), TEXT_GROUNDED)


def intents_for(question: Item, seed: int, stocked: Collection[str]) -> list[str]:
    """Four and some spares, drawn by lot. Those of which there are imported lines come first."""
    drawn = seeded(seed, "intents", question.set).sample(list(INTENTS), len(INTENTS))
    in_order = sorted(drawn, key=lambda intent: intent not in stocked)
    return apart_from_each_other(in_order)[: OPTIONS + _SPARES]


async def text_grounded(context: DialogueContext, siblings: Sequence[Item]) -> list[Item]:
    """Over the first sibling's clip."""
    question, seed, name = siblings[0], context.drafter.settings.seed, set_name(siblings[0])
    intents = intents_for(question, seed, context.utterances.stocked)
    if set_steps.in_one_call(context, "utterance", "history"):
        step = set_steps.intent_talks(context.drafter, question, name, intents)
        written = scenario_items.each_made(question, await context.drafter.draft(step))
    else:
        written = await _one_by_one(context, question, name, intents)
    if len(written) < OPTIONS:
        return []
    options = options_of(item.text_of(item.answer) for item in written)
    shown = tuple(sorted(options, key=lambda option: digest(seed, name, option.id)))
    like = written[0].model_copy(update={"set": name, "options": shown})
    return sorted((_as_sibling(like, item) for item in written), key=lambda item: item.id)


async def _one_by_one(
    context: DialogueContext, question: Item, name: str, intents: Sequence[str]
) -> list[Item]:
    """An intent whose dialogue is dropped gives way to a spare."""
    written, left = list[Item](), intents
    while 0 < (short := OPTIONS - len(written)) <= len(left):
        due, left = left[:short], left[short:]
        made = await together(
            _with_intent(context, question, f"{name}/{own}", own, intents) for own in due
        )
        written += [item for items in made for item in items]
    return written


async def top_up(context: DialogueContext, like: Item, option: str, attempt: int) -> list[Item]:
    """Another dialogue for an intent that its set has lost."""
    phrases = context.drafter.phrases
    english = {own: text for text, own in phrases.items()}
    labels = {own.id: english.get(own.text, own.text) for own in like.options}
    if (intent := labels[option]) not in INTENTS:
        return []
    bare = like.model_copy(update={"dialogue": (), "options": ()})
    offered = list(labels.values())
    made = await _with_intent(context, bare, f"{like.set}/{intent}/{attempt}", intent, offered)
    return [_as_sibling(like, reworded(item, phrases)) for item in made]


async def _with_intent(
    context: DialogueContext, question: Item, subject: str, intent: str, offered: Sequence[str]
) -> list[Item]:
    asked = question.model_copy(update={"id": subject})
    return await scenario_items.history(context, asked, TEXT_GROUNDED, intent, offered)


def _as_sibling(like: Item, written: Item) -> Item:
    """Its id is a hash of what is said. One of the intent could be opened by trying all twenty."""
    said = digest(like.set, [turn.text for turn in written.dialogue], length=12)
    shared = like.model_dump(include={"set", "question"}) | {"options": like.options}
    origin = written.origin.model_copy(update={"parent": None})
    id_ = variant_name(f"q{said}", TEXT_GROUNDED)
    return written.model_copy(update=shared | {"id": id_, "origin": origin})
