"""Turns a dropped draft into items, in any recipe.

Only a recipe knows how a draft becomes items. So the run that dropped it is replayed from the
cache, on a scratch copy of the store, with that one check overruled. No call is paid for but those
that follow from the draft, and nothing is kept but its items.
"""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel

from firsthand.construct.call_log import calls_in
from firsthand.construct.drafter import MISSHAPEN, Drafter, Step, checked
from firsthand.construct.overruling import RunStart, waiving
from firsthand.construct.recipe import Recipe
from firsthand.construct.registry import make_recipe
from firsthand.construct.replays import roll_back
from firsthand.construct.scheduler import Phase, RecipeRun
from firsthand.models import Caller, CallFailed, Request
from firsthand.models.request import Material
from firsthand.models.structured_replies import parse_reply
from firsthand.schemas import Fault, FirsthandError, Item, quiet
from firsthand.verify.outdated_items import written_together
from firsthand.workspace import Drop, Reply, Spending, Workspace
from firsthand.workspace.calls import SentCall

S = TypeVar("S", bound=BaseModel)
T = TypeVar("T")

# A replay that has left the course of its run would go through all the material, in vain.
_WAVES_ASTRAY = 6
_NOT_MET = (
    "Its run cannot be repeated as far as this draft, as the prompts, models, settings or material "
    "have changed since. Put them back, or `construct` anew."
)


class Overruled(NamedTuple):
    """A drop's reason, the reply to use in spite of it, and whether the builder corrected that."""

    reason: str
    reply: str
    corrected: bool


class OtherDrop(NamedTuple):
    """Another draft that the same item needs, and that was dropped too."""

    key: str
    drop: Drop
    calls: list[SentCall]
    may_be_rescued: bool


class RescuedWork(NamedTuple):
    """What came of a replay. With no `items`, `obstacle` says why, unless `others` do.

    `calls` are by the item's id, and `files` by their paths within the workspace.
    """

    items: list[Item]
    calls: dict[str, list[SentCall]]
    files: dict[Path, str]
    obstacle: str | None
    others: list[OtherDrop]
    spent: Spending


@dataclass
class _Part:
    """One part of a wave, with the keys of the drafts that it has dropped."""

    has_the_draft: bool = False
    drops: list[str] = field(default_factory=list)


_part: ContextVar[_Part | None] = ContextVar("part", default=None)


def replay_with_draft(
    workspace: Workspace, run_start: str, overruled: Mapping[str, Overruled], budget: float | None
) -> RescuedWork:
    """The items that a run would have made if the drops with these keys had passed.

    None is stored. The drops must all be parts of one item or set.
    """
    start = RunStart.model_validate_json(run_start)
    try:
        recipe = make_recipe(start.recipe, **start.options)
    except TypeError as error:
        raise FirsthandError(f"The recipe {start.recipe} has other options now: {error}.") from None
    caller = _ReplayCaller(workspace, budget)
    with workspace.scratch() as scratch:
        drafter = _RescueDrafter(scratch, caller, recipe, overruled)
        drafter.choice = start.choice
        roll_back(scratch, start)
        run = _RescueRun(recipe, drafter, start)
        run.execute()
        items = scratch.items.some(run.rescued)
        written = (path for path in scratch.root.rglob("*.*") if path.stem in run.rescued)
        return RescuedWork(
            items,
            {item.id: scratch.calls.behind([item.id]) for item in items},
            {path.relative_to(scratch.root): path.read_text("utf-8") for path in written},
            drafter.obstacle(),
            drafter.other_drops(),
            caller.spent,
        )


class _ReplayCaller(Caller):
    """Serves cached replies, and pays only for calls that follow from the rescued draft.

    `marks` are the keys of the draft's calls, and the id of the item that a check was about.
    """

    def __init__(self, workspace: Workspace, budget: float | None) -> None:
        super().__init__(workspace, budget)
        self.marks: set[str] = set()
        self.unpaid = 0

    def is_marked(self, item: Material) -> bool:
        return isinstance(item, Item) and not self.marks.isdisjoint(
            [item.id, *calls_in(item.origin)]
        )

    def follows(self, about: Sequence[Material] | None) -> bool:
        part = _part.get()
        return bool(part and part.has_the_draft) or any(map(self.is_marked, about or ()))

    async def _fetch(self, request: Request) -> Reply:
        if not self.follows(request.about):
            raise self._not_paid()
        return await super()._fetch(request)

    async def buy(self, key: str, *_: Any, **__: Any) -> Reply:
        if known := self._workspace.replies.get(key):
            return known
        raise self._not_paid()

    def _not_paid(self) -> CallFailed:
        self.unpaid += 1
        return CallFailed("it is no part of the rescue", "skip")


class _RescueDrafter(Drafter):
    caller: _ReplayCaller

    def __init__(
        self, scratch: Workspace, caller: Caller, recipe: Recipe, overruled: Mapping[str, Overruled]
    ) -> None:
        super().__init__(scratch, caller, recipe.name, recipe.roles)
        self._overruled = overruled
        self._misshapen: Overruled | None = None
        self._still_wrong: Fault | None = None
        self._its_part = _Part()
        self._refused: set[str] = set()

    def obstacle(self) -> str | None:
        """Why no item came of it, unless that is for `other_drops` to say."""
        caller = self.caller
        if fault := self._still_wrong:
            return f"No item can be made of it until its words are corrected: {fault}."
        if not caller.marks:
            return _NOT_MET
        if caller.stopped and caller.stopped.reason != "interrupted":
            return str(caller.stopped)
        if caller.failures:
            return f"A later call failed. {caller.failures.most_common(1)[0][0]}"
        return None

    def other_drops(self) -> list[OtherDrop]:
        """Those of the part that has the rescued draft."""
        items, calls = self.workspace.items, self.workspace.calls
        return [
            OtherDrop(own.key, Drop(*own[2:]), calls.behind([own.id]), own.key in self._refused)
            for own in filter(None, map(items.drop_with_key, self._its_part.drops))
        ]

    def refuses(self, key: str, step: str, subject: str, fault: Fault, draft: str) -> bool:
        if key not in self._overruled:
            self._refused.add(key)
            return super().refuses(key, step, subject, fault, draft)
        if fault.code in MISSHAPEN:
            self._misshapen = self._overruled[key]
            return True
        self._go_on([subject, *self.calls.of_step(step, subject)])
        return False

    def drop(self, key: str, step: str, subject: str, fault: Fault, draft: str) -> None:
        super().drop(key, step, subject, fault, draft)
        if (part := _part.get()) and fault.code != "partner-dropped":
            part.drops.append(key)

    async def _try(self, step: Step[S, T], request: Request) -> tuple[T | Fault, str | None]:
        tried = await super()._try(step, request)
        # With a fault and a text, `_failed` is called next.
        return (Fault(own.reason, ""), own.reply) if (own := self._misshapen) else tried

    def _failed(
        self, key: str, step: Step[S, T], request: Request, fault: Fault, draft: str
    ) -> tuple[T, Request] | None:
        overruled, self._misshapen = self._misshapen or self._overruled.get(key), None
        if not overruled:
            return super()._failed(key, step, request, fault, draft)
        reply = parse_reply(Reply(text=overruled.reply), step.schema_for(request.model))
        with waiving(overruled.reason):
            result = reply if isinstance(reply, Fault) else checked(step, reply, request)
        if isinstance(result, Fault):
            self._still_wrong = result
            self.caller.stop("interrupted", "The draft cannot be rescued.")
            return None
        self._go_on([request.key])
        return result, request

    def _go_on(self, marks: Iterable[str]) -> None:
        self.caller.marks.update(marks)
        self._its_part = _part.get() or _Part()
        self._its_part.has_the_draft = True
        _part.set(self._its_part)


class _RescueRun(RecipeRun):
    """It ends once the draft's items are stored. `rescued` are their ids."""

    def __init__(self, recipe: Recipe, drafter: _RescueDrafter, start: RunStart) -> None:
        super().__init__(recipe.method, drafter, start.limit, quiet, recipe.fixed_phrases)
        self.wave, self._caller = start.wave, drafter.caller
        self.rescued: list[str] = []
        self._waves_astray = 0

    async def _work(self, work: Callable[[Any], Awaitable[T]], part: object) -> T:
        _part.set(_Part())
        return await work(part)

    async def _one_wave(self, phases: Sequence[Phase[Any, Any]]) -> bool:
        unpaid = self._caller.unpaid
        had_parts = await super()._one_wave(phases)
        self._waves_astray += self._caller.unpaid > unpaid
        if self._waves_astray >= _WAVES_ASTRAY:
            self._caller.stop("interrupted", "The replay has left the course of its run.")
        return had_parts

    def store(self, items: Iterable[Item], *, replace: bool = False) -> list[Item]:
        items = list(items)
        if not self.rescued and (marked := list(filter(self._caller.is_marked, items))):
            units = set(map(written_together, marked))
            self.rescued = [item.id for item in items if written_together(item) in units]
            self._caller.stop("interrupted", "The draft is rescued.")
        return super().store(items, replace=replace)
