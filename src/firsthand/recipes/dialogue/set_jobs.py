"""Which sets the dialogue recipe writes for next, and which of its sets need a new dialogue."""

from collections import Counter, defaultdict, deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from firsthand.construct.matched.matcher import OPTIONS
from firsthand.construct.matched.set_builder import SetBuilder
from firsthand.construct.matched.top_up import lacking, main_sets
from firsthand.recipes.dialogue import intent_sets, set_dialogues
from firsthand.recipes.dialogue.scenario_items import TWINNED, DialogueContext, Unit
from firsthand.recipes.dialogue.variants import need_of, variant_name
from firsthand.schemas import Item, sets_of
from firsthand.schemas.scenarios import CONTRADICTORY, OFF_TOPIC, ON_TOPIC, TEXT_GROUNDED
from firsthand.workspace.edits import REDRAFT

Write = Callable[[DialogueContext], Awaitable[list[Item]]]

_LURED, _DISTRACTED, _TEXT = (CONTRADICTORY,), (ON_TOPIC, OFF_TOPIC), (TEXT_GROUNDED,)
SIZES: dict[Unit, int] = {
    TWINNED: OPTIONS,
    _LURED: OPTIONS - 1,
    _DISTRACTED: 2 * OPTIONS,
    _TEXT: OPTIONS,
}
_WRITERS = {
    TWINNED: set_dialogues.multimodal,
    _LURED: set_dialogues.contradictory,
    _DISTRACTED: set_dialogues.distractors,
    _TEXT: intent_sets.text_grounded,
}
_MOST_TOP_UPS = 2


class SetJob(NamedTuple):
    """The scenarios to write, and the siblings to write them for."""

    unit: Unit
    siblings: Sequence[Item]

    def write(self, context: DialogueContext) -> Awaitable[list[Item]]:
        return _WRITERS[self.unit](context, self.siblings)


class SourceSets:
    """The whole question sets, and which units each is still open to. `stale` are jobs whose source
    has been edited since they were written."""

    def __init__(
        self, builder: SetBuilder, units: Sequence[Unit], usable: Callable[[Item], bool]
    ) -> None:
        self._builder, self.stale = builder, list[SetJob]()
        self._open: dict[Unit, deque[list[Item]]] = {u: deque() for u in units if u != TWINNED}
        self._built: defaultdict[str, set[Unit]] = defaultdict(set)
        self._withdrawn = builder.drafter.workspace.items.withdrawn()
        self._names = {item.set for item in builder.stored.values()}
        # Otherwise a lure would be the withheld answer of the clip that its set leaves out.
        self._lures_apart = bool(builder.drafter.settings.release.withhold)
        self.unused: deque[list[Item]] = deque()
        suits = builder.drafter.settings.suits_dialogue
        sources = (i for i in builder.stored.values() if i.is_source_question and suits(i.task))
        for members in sets_of(sources).values():
            live, missing = lacking(members, builder)
            if live and not missing and len(live[0].options) == OPTIONS and all(map(usable, live)):
                self.offer(list({item.answer: item for item in reversed(live)}.values()), members)

    def offer(self, siblings: list[Item], members: Sequence[Item] = ()) -> None:
        siblings = sorted(siblings, key=lambda item: item.id)
        built = self._built[siblings[0].id]
        for unit in (_LURED, _DISTRACTED, _TEXT):
            ids = (variant_name(item.id, unit[0]) for item in members or siblings)
            made = [self._builder.stored[id_] for id_ in ids if id_ in self._builder.stored]
            if made or (unit == _TEXT and intent_sets.set_name(siblings[0]) in self._names):
                built.add(unit)
                if unit in self._open and unit != _TEXT and self._outdated(siblings, unit):
                    self.stale.append(SetJob(unit, siblings))
        for queue in self._open.values():
            queue.append(siblings)
        if not built:
            self.unused.append(siblings)

    def _outdated(self, siblings: Sequence[Item], unit: Unit) -> bool:
        """What a person has edited is left as it is, and so is what has been withdrawn."""
        stored, stands = self._builder.stored, self._builder.drafter.workspace.edits.stands
        pairs = [
            (q, stored[id_])
            for q in siblings
            for s in unit
            if (id_ := variant_name(q.id, s)) in stored
        ]
        if any(stands(made.id) or not (made.set and made.origin.recipe) for _, made in pairs):
            return False
        return any(_differs(made, q) for q, made in pairs if made.id not in self._withdrawn)

    @property
    def any_open(self) -> bool:
        return any(self._open.values())

    def short_of(self, wave: Sequence[Unit]) -> int:
        """How many more sets the `wave` needs, if each set serves every unit that it may."""
        wanted = Counter(unit for unit in wave if unit != TWINNED)
        free = {
            unit: {own[0].id for own in self._open[unit] if self._is_open(own, unit)}
            for unit in wanted
        }
        short = [count - len(free[unit]) for unit, count in wanted.items()]
        if self._lures_apart:
            either = free.get(_LURED, set()) | free.get(_DISTRACTED, set())
            short.append(wanted[_LURED] + wanted[_DISTRACTED] - len(either))
        return max(short, default=0)

    def _is_open(self, siblings: Sequence[Item], unit: Unit) -> bool:
        built = self._built[siblings[0].id]
        clash = self._lures_apart and {_LURED, _DISTRACTED} <= built | {unit} and unit != _TEXT
        return not (unit in built or clash)

    def take(self, unit: Unit, *, used: bool) -> SetJob | None:
        """A set that no unit has taken, or with `used` any that is open to this one."""
        queue = self._open[unit] if used else self.unused
        while queue:
            siblings = queue.popleft()
            built = self._built[siblings[0].id]
            if self._is_open(siblings, unit) and (used or not built):
                built.add(unit)
                return SetJob(unit, siblings)
        return None


def _differs(made: Item, question: Item) -> bool:
    """A redraft may have words of its own, for as long as its source question is the same."""
    if REDRAFT in made.origin.prompts:
        return made.origin.parent != question.content()
    return _asked(made) != _asked(question)


def _asked(item: Item) -> object:
    return item.clip, item.question, item.options, item.answer


def rewrites(builder: SetBuilder, units: Sequence[Unit]) -> Iterator[Write]:
    """The top-ups that take a new dialogue.

    A text-grounded set gets one for the intent that it lost. In a multimodal set the need is said
    anew over both clips, as a dialogue that stood over one alone could be guessed.
    """
    own = (i for i in builder.stored.values() if i.origin.recipe and (i.scenario,) in units)
    for members in main_sets(i for i in own if (i.scenario,) in (TWINNED, _TEXT)):
        live, missing = lacking(members, builder)
        drafts = Counter(item.answer for item in members)
        if any(builder.drafter.barred & {item.source} for item in members):
            continue
        if not builder.drafter.choice.has_any(members, builder.drafter.workspace):
            continue
        if members[0].scenario == TEXT_GROUNDED:
            for option in (option for option in missing if drafts[option] <= _MOST_TOP_UPS):
                yield partial(
                    intent_sets.top_up, like=live[0], option=option, attempt=drafts[option]
                )
        elif live and all("constraint" in item.extra for item in members):
            yield from _said_anew(builder, members)


def _said_anew(builder: SetBuilder, members: Sequence[Item]) -> Iterator[Write]:
    rows = set_dialogues.rows_of(members)
    # Where all the items over a clip are gone, the clip itself may be the reason.
    in_use = {item.clip for item in members if item.id in builder.live}
    if len(rows) != 2 or any(item.clip not in in_use for item in members):
        return
    for row, other in (rows, rows[::-1]):
        standing = {builder.live[i.id].answer for i in row if i.id in builder.live}
        chosen = builder.drafter.choice.has_any(row, builder.drafter.workspace)
        if chosen and len(row) == 2 and standing != {item.answer for item in row}:
            yield partial(_say_again, row, need_of(other[0]))


async def _say_again(row: Sequence[Item], other: str, context: DialogueContext) -> list[Item]:
    return await set_dialogues.spoken(context.drafter, row, other, attempt=1)
