"""A drafting step for an item of any recipe: the writer revises it by the builder's note."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError, create_model

from firsthand import plugins
from firsthand.construct.blind_trials import BlindTrial, from_options
from firsthand.construct.call_log import calls_in, untraced
from firsthand.construct.clip_checks import check_fault, check_step, whole_footage
from firsthand.construct.clip_notes import notes_of_clips
from firsthand.construct.dialogue_lines import turns, with_dialogue
from firsthand.construct.drafter import Drafter, Step, together
from firsthand.construct.item_words import FieldWords, WordField, rewritten, word_fields, words_of
from firsthand.construct.meaning_checks import MeaningCheck
from firsthand.construct.recipe import Recipe
from firsthand.construct.registry import make_recipe
from firsthand.construct.wording_checks import alike_in_form, wording_faults
from firsthand.models import Caller, Footage
from firsthand.schemas import Fault, Item, Origin, digest, explain, form_faults, scenario_faults
from firsthand.schemas.item import DEFAULT_KIND, seconds_shown
from firsthand.schemas.kind_rules import rules_of
from firsthand.schemas.scenarios import MULTIMODAL, TEXT_GROUNDED
from firsthand.schemas.short_answers import short_answer
from firsthand.text.languages import checking_in
from firsthand.text.words import overlap, plain
from firsthand.workspace import Spending, Workspace
from firsthand.workspace.edits import REDRAFT

_STILL_TRUE = {
    "answer-changed": "Each earlier item was true of its clip. Its new version asks about the same "
    "thing and moment, and its marked answer is still right, and the only right one. What is said "
    "still settles the answer if it did before.",
    "new-claim": "The new version adds no claim about what is seen or heard, unless the earlier "
    "version, the notes or the footage bear it out. Small talk is no such claim.",
}


class NewDraft(NamedTuple):
    """What came of a redraft. With no `items`, `obstacle` says why. `calls` are keys."""

    items: list[Item]
    calls: list[str]
    obstacle: str
    spent: Spending


def write_again(
    workspace: Workspace, items: Sequence[Item], note: str, budget: float | None
) -> NewDraft:
    """Have the first of the items redrafted. The rest are its siblings. None is stored."""
    recipe_name = items[0].origin.recipe
    recipe = make_recipe(recipe_name) if recipe_name in plugins.names("recipes") else Recipe()
    drafter = Drafter(workspace, Caller(workspace, budget), recipe_name or REDRAFT)
    redraft = _Redraft(drafter, recipe, items, note)
    try:
        with checking_in(drafter.language, drafter.checks_not_run):
            written, calls = drafter.caller.run(redraft.write())
    finally:
        drafter.calls.write()
    return NewDraft(written, calls, "" if written else _why_none(drafter), drafter.caller.spent)


def _why_none(drafter: Drafter) -> str:
    caller = drafter.caller
    if caller.stopped:
        return str(caller.stopped)
    if caller.failures:
        return f"A call failed. {caller.failures.most_common(1)[0][0]}"
    drops = filter(None, map(drafter.workspace.items.drop_with_key, drafter.drops))
    found = {drop.detail.rstrip("."): drop for drop in drops}
    causes = "; ".join(f"{detail} ({drop.reason}, {drop.id})" for detail, drop in found.items())
    return f"No new draft passed: {causes}."


class _Redraft:
    def __init__(self, drafter: Drafter, recipe: Recipe, items: Sequence[Item], note: str) -> None:
        self._drafter, self._recipe, self._all, self._note = drafter, recipe, items, note
        # A withdrawn sibling follows the shared words, but is neither shown nor checked.
        withdrawn = drafter.workspace.items.withdrawn(among=[item.id for item in items])
        self._items = [item for item in items if item.id not in withdrawn]
        self._fields = word_fields(self._items)
        self._notes = {item.clip: notes_of_clips(drafter, [item])[0] for item in self._items}
        self._footage = self._clip_to_show()
        self._judged = drafter.judges and bool(recipe.redraft_meanings(drafter, self._items))

    async def write(self) -> tuple[list[Item], list[str]]:
        """The items with their new words and origins, or none, and the keys of the calls."""
        if not (drafted := await self._drafter.draft(self._step(), audit=self._trials)):
            return [], []
        written, origin = drafted
        checks = await together(map(self._seen_in_clip, self._items, written))
        if None in checks:
            return [], []
        calls = [key for own in (origin, *checks) if own for key in calls_in(own)]
        by_id = {item.id: item for item in written}
        items = [by_id.get(item.id) or self._follower(item, written) for item in self._all]
        return [_with_origin(item, untraced(origin)) for item in items], calls

    def _clip_to_show(self) -> Footage | None:
        """The words of a matched question must suit several clips, so notes serve for those."""
        item = self._items[0]
        matched = item.set and item.kind == DEFAULT_KIND
        return None if matched else whole_footage(self._drafter, item)

    def _step(self) -> Step[Any, list[Item]]:
        types: dict[str, Any] = {
            name: (str if isinstance(field.words, str) else list[str], ...)
            for name, field in self._fields.items()
        }
        draft = {name: field.words for name, field in self._fields.items()}
        values = {
            "note": self._note,
            "items": [self._shown(item) for item in self._items],
            "draft": json.dumps(draft, ensure_ascii=False),
            "watching": self._footage is not None,
            "rules": self._rules(),
        }
        return Step(
            REDRAFT,
            "watcher" if self._footage else "writer",
            self._items[0].id,
            create_model("Redraft", **types),
            values,
            self._accept,
            self._footage,
            about=self._items,
            meaning=self._meanings,
        )

    def _shown(self, item: Item) -> dict[str, object]:
        return {
            "group": item.group if item.group != "none" else "",
            "text": _in_words(item),
            "seconds": round(seconds_shown(item), 1) if item.oracle and item.clip.end else None,
            "notes": self._notes[item.clip],
            "fields": [name for name, field in self._fields.items() if item.id in field.items],
        }

    def _rules(self) -> list[str]:
        checks = self._recipe.redraft_meanings(self._drafter, self._items)
        return list(dict.fromkeys(rule for check in checks for rule in check.rules.values()))

    def _accept(self, reply: BaseModel) -> list[Item] | Fault:
        new: dict[str, FieldWords] = {}
        for name, value in reply.model_dump().items():
            if isinstance(words := _tidied(self._fields[name], value), Fault):
                return words
            new[name] = words
        written = []
        for before in self._items:
            own = {f.part: new[name] for name, f in self._fields.items() if before.id in f.items}
            try:
                after = rewritten(before, own)
            except ValueError as error:
                cause = explain(error) if isinstance(error, ValidationError) else str(error)
                return Fault("malformed", cause)
            if isinstance(after, Fault):
                return after
            written.append(after)
        if written[0].content() == self._items[0].content():
            return Fault("unchanged", "item 1 is the same as before; follow the note")
        faults = (
            fault
            for pair in zip(self._items, written, strict=True)
            for fault in self._faults(*pair)
        )
        return next(filter(None, faults), None) or _merged(self._fields, new) or written

    def _faults(self, before: Item, after: Item) -> Iterator[Fault | None]:
        if after.content() == before.content():
            return
        yield from form_faults(after)
        yield _moved_answer(before, after, judged=self._drafter.judges)
        if after.kind == DEFAULT_KIND and _asked(after) != _asked(before):
            # In a set no option can stand out, so templates may have faults that do no harm.
            harmless = {own.code for own in wording_faults(before) if own} if after.set else set()
            yield from (own for own in wording_faults(after) if own and own.code not in harmless)
        if self._judged and after.dialogue and after.kind == DEFAULT_KIND:
            spoken = with_dialogue(after, [turn.text for turn in after.dialogue], judged=True)
            yield spoken if isinstance(spoken, Fault) else None
        else:
            yield from scenario_faults(after)
        yield self._recipe.redraft_fault(self._drafter, before, after)

    def _meanings(self, written: list[Item]) -> list[MeaningCheck]:
        versions = [
            f"Item {number}, earlier:\n{_in_words(before)}\n"
            f"Notes on its clip: {' '.join(self._notes[before.clip]) or 'none'}\n"
            f"Item {number}, new:\n{_in_words(after)}"
            for number, (before, after) in enumerate(zip(self._items, written, strict=True), 1)
        ]
        footage = self._footage if len(self._notes) == 1 else None
        still_true = MeaningCheck("\n\n".join(versions), _STILL_TRUE, footage)
        return [still_true, *self._recipe.redraft_meanings(self._drafter, written)]

    def _trials(self, written: list[Item]) -> list[BlindTrial]:
        """A matched set needs none: no reader can tell its siblings apart."""
        item = written[0]
        if item.set or item.kind != DEFAULT_KIND:
            return []
        own = self._recipe.redraft_trials(self._drafter, item)
        return [*from_options(item), *own] if _asked(item) != _asked(self._items[0]) else own

    async def _seen_in_clip(self, before: Item, after: Item) -> Origin | None:
        """The clip check, if what is asked of the video has changed. None if the item fails it."""
        if after.scenario != MULTIMODAL:
            before, after = (own.model_copy(update={"dialogue": ()}) for own in (before, after))
        needed = after.kind == DEFAULT_KIND and after.scenario != TEXT_GROUNDED
        needed = needed and after.content() != before.content()
        if not (needed and (step := check_step(self._drafter, after))):
            return Origin()
        if not (checked := await self._drafter.draft(step)):
            return None
        if fault := check_fault(after, checked[0], step.role):
            key = digest(REDRAFT, after.content(), fault)
            self._drafter.drop(key, REDRAFT, after.id, fault, _in_words(after))
            return None
        return checked[1]

    def _follower(self, item: Item, written: Sequence[Item]) -> Item:
        """A withdrawn sibling, with the new version of each field that it shares."""
        own, new = words_of(item), dict[str, FieldWords]()
        for before, after in zip(self._items, written, strict=True):
            earlier, later = words_of(before), words_of(after)
            new |= {part: later[part] for part in later if earlier[part] == own.get(part)}
        followed = rewritten(item, new)
        return item if isinstance(followed, Fault) else followed


def _tidied(field: WordField, value: Any) -> FieldWords | Fault:
    """Words that are as they were are left alone, so that they fail no check now."""
    words: FieldWords = value.strip() if isinstance(value, str) else tuple(map(str.strip, value))
    if words == field.words:
        return words
    if not words or not all(words):
        return Fault("malformed", f"no part of `{field.part}` may be empty")
    if field.part == "dialogue":
        spoken = turns(words)
        return spoken if isinstance(spoken, Fault) else tuple(turn.text for turn in spoken)
    return tuple(alike_in_form(words)) if field.part == "options" else words


def _merged(fields: Mapping[str, WordField], new: Mapping[str, FieldWords]) -> Fault | None:
    if len({(field.part, new[name]) for name, field in fields.items()}) < len(fields):
        return Fault("repeated-line", "fields that differed must still differ")
    return None


def _moved_answer(before: Item, after: Item, *, judged: bool) -> Fault | None:
    """Whether words alone show that the answer is another one."""
    if not before.options:
        short = short_answer(before, before.answer)
        if short and short != short_answer(before, after.answer):
            return Fault("answer-changed", f"the answer must still be {short!r}")
        return None
    moved = Fault("answer-changed", "each option must keep its place, and an answer its meaning")
    for old, new in zip(before.options, after.options, strict=True):
        others = [option.text for option in before.options if option is not old]
        if plain(new.text) != plain(old.text) and plain(new.text) in map(plain, others):
            return moved
        likeness = partial(overlap, new.text)
        drifted = new.text != old.text and likeness(old.text) <= max(map(likeness, others))
        if drifted and not judged and old.id in (*before.answer.split(" "), before.lure):
            return moved
    return None


def _asked(item: Item) -> object:
    return item.question, item.options


def _in_words(item: Item) -> str:
    lines = [f"Goal: {item.goal}"] if item.goal else []
    for turn in item.dialogue:
        time = "" if turn.time is None else f"[{turn.time:g} s] "
        lines.append(f"{time}{turn.speaker}: {turn.text}")
    for heading, under in rules_of(item.kind).describe(item):
        lines += [heading, *under]
    return "\n".join(lines)


def _with_origin(item: Item, by_writer: Origin) -> Item:
    """It keeps its recipe and its source, and is a machine's work again."""
    made = item.origin.then(by_writer)
    changes = {"models": made.models, "prompts": made.prompts, "edited_by": None}
    return item.model_copy(update={"origin": item.origin.model_copy(update=changes)})
