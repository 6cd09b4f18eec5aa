"""A run of the decision recipe. `prepare` and `advance` are the method, in order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from firsthand.construct.drafter import Drafter, together
from firsthand.construct.work import Planned, Work, top_up_notes
from firsthand.models import Footage
from firsthand.recipes.decision.balance import Balance
from firsthand.recipes.decision.cases import Case, slots
from firsthand.recipes.decision.estimate import estimate
from firsthand.recipes.decision.pairs import Pairs
from firsthand.recipes.decision.points import point_of
from firsthand.recipes.decision.proposing import propose
from firsthand.recipes.decision.review import discard, is_ours
from firsthand.recipes.decision.seeds import MAX_SEEDS, Seed, read_seeds, store_seeds
from firsthand.recipes.decision.supply import Supply
from firsthand.recipes.decision.talk import write_item
from firsthand.recipes.decision.watching import watch, watch_steps
from firsthand.schemas import FirsthandError, Progress
from firsthand.verify import current_items
from firsthand.workspace import Role

_UNMATCHED = (
    "These items are unmatched, as no video has another that could share its dialogue. A set needs "
    "one clip in which help is due, and one in which it is not."
)


@dataclass(frozen=True)
class Decision:
    """`seeds` is a table of them, and `propose` the number of seeds that a model should have
    written. Footage with no script is used if there are no seeds, or with `own_footage`.
    `matched` defaults to the setting `construct.matched`."""

    seeds: Path | str | None = None
    propose: int = 0
    own_footage: bool = False
    matched: bool | None = None
    name: ClassVar[str] = "decision"
    roles: ClassVar[tuple[Role, ...]] = ("writer", "watcher")

    def start(self, drafter: Drafter, limit: int | None, progress: Progress) -> Work:
        if not 0 <= self.propose <= MAX_SEEDS:
            raise FirsthandError(f"--propose must be from 0 to {MAX_SEEDS:,}.")
        given = [] if self.seeds is None else read_seeds(Path(self.seeds))
        matched = drafter.matches(self.matched)
        supply = Supply(drafter, given, self.propose, self.own_footage, matched, progress)
        return (_MatchedRun if matched else _Run)(drafter, limit, supply)


class _Run(Work):
    def __init__(self, drafter: Drafter, limit: int | None, supply: Supply) -> None:
        super().__init__(drafter, limit)
        self._supply, self._takes, self.skipped = supply, supply.takes, supply.skipped
        items = self.workspace.items
        good = [i for i in items.all("decision") if is_ours(i) and i.id not in supply.discarded]
        self.total, self._balance, self._known = len(good), Balance(good), set(items.ids())

    async def prepare(self) -> None:
        """Take in the seeds, discard what review found faulty, and fetch what is paid for."""
        supply = self._supply
        if supply.seeds or supply.dealt:
            self._takes.connect()
        store_seeds(self.workspace, supply.seeds)
        for video in supply.newly_faulty:
            discard(self.workspace, video)
        supply.line_up(await propose(self.drafter, supply.seeds, supply.dealt))
        await together(map(self._takes.generate, self._takes.rendering))

    async def advance(self) -> bool:
        """Write dialogues for the videos at hand. When those are used up, get more videos."""
        if due := self._balance.take(self.room):
            small = self.drafter.writer.small
            written = await together(
                write_item(self.drafter, slot, point_of(slot, small=small)) for slot in due
            )
            items = [item for item in written if item]
            self._balance.count(items)
            self.keep(items)
        elif batch := self._supply.take(self.room, self.wave):
            self._offer(await self._cases(batch))
        else:
            return False
        return True

    async def _cases(self, batch: Sequence[Seed | Footage]) -> list[Case]:
        cases = await together(
            watch(self.drafter, one) if isinstance(one, Footage) else self._takes.case(one)
            for one in batch
        )
        return [case for case in cases if case]

    def _offer(self, cases: Iterable[Case]) -> None:
        possible = (slot for case in cases for slot in slots(case, small=self.drafter.writer.small))
        self._balance.offer(slot for slot in possible if slot.id not in self._known)

    async def finish(self) -> None:
        await self._takes.close()
        self.notes += self._supply.notes()
        self.waiting = self._takes.waiting()

    def plan(self) -> Planned:
        return estimate(self.drafter, self._supply, self._balance, self._known, self.room)


class _MatchedRun(_Run):
    """Where no two videos can be paired at all, it goes on as an unmatched run, and says so."""

    def __init__(self, drafter: Drafter, limit: int | None, supply: Supply) -> None:
        super().__init__(drafter, limit, supply)
        stored = [item for item in self.workspace.items.all("decision") if is_ours(item)]
        standing = {item.id for item in current_items(self.workspace)} if stored else set()
        live = [item for item in stored if item.id in standing - supply.discarded]
        self._pairs, self._unmatched = Pairs(drafter, stored, live), False
        self._any_set = any(item.set for item in stored)
        self.total -= sum(bool(i.set) for i in stored if i.id not in standing | supply.discarded)

    async def prepare(self) -> None:
        """Also top up the sets that lost a sibling, from videos that cost nothing more."""
        await super().prepare()
        if broken := self._pairs.broken():
            supply, drafter = self._supply, self.drafter
            seen = [
                window
                for window in supply.windows
                if self.workspace.replies.get(drafter.request(watch_steps(drafter, window)[-1]).key)
            ]
            filmed = [seed for seed in supply.seeds if self._takes.has_footage(seed)]
            self._pairs.offer(await self._cases([*filmed, *seen]))
            self.keep_new(items := [item for item in map(self._pairs.top_up, broken) if item])
            self.notes += top_up_notes(len(items), len(broken) - len(items))

    async def advance(self) -> bool:
        if self._unmatched:
            return await super().advance()
        pairs = self._pairs
        if not (due := pairs.take(self.room)):
            if batch := self._supply.take(self.room, self.wave, pairs.waiting):
                pairs.offer(await self._cases(batch))
                return True
            due = pairs.take(self.room, last=True)
        if due:
            written = await together(pair.write(self.drafter) for pair in due)
            # If two clips each came to need help after the same talk, the first set stands.
            for items in (items for items in written if items and items[0].id not in self._known):
                self._known.update(item.id for item in items)
                self.keep_new(items)
            self._any_set = True
        elif pairs.waiting and not (self._any_set or self._takes.waiting()):
            self._unmatched = True
            self._offer(pairs.cases.values())
            self.notes.append(_UNMATCHED)
        else:
            self.skipped["no-sibling"] = pairs.waiting
        return bool(due) or self._unmatched

    def plan(self) -> Planned:
        return estimate(self.drafter, self._supply, self._pairs, self._known, self.room)
