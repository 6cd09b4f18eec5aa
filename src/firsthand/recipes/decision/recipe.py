"""The decision recipe's options and method (EgoArgus, appendix B)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from firsthand.construct.drafter import Drafter, together
from firsthand.construct.recipe import Recipe
from firsthand.construct.work import Planned, Work, top_up_notes
from firsthand.models import Footage
from firsthand.recipes.decision.described_videos import DescribedVideo, specs_for
from firsthand.recipes.decision.estimate import estimate
from firsthand.recipes.decision.faulty_videos import discard, is_ours
from firsthand.recipes.decision.matched_pairs import PairFinder
from firsthand.recipes.decision.seeds import MAX_SEEDS, Seed, read_seeds, store_seeds
from firsthand.recipes.decision.steps.dialogues import write_item
from firsthand.recipes.decision.steps.footage_descriptions import watch, watch_steps
from firsthand.recipes.decision.steps.key_lines import key_line_of
from firsthand.recipes.decision.steps.seed_proposals import propose
from firsthand.recipes.decision.style_balance import StyleBalance
from firsthand.recipes.decision.video_queue import VideoQueue
from firsthand.schemas import FirsthandError, Progress
from firsthand.verify import current_items
from firsthand.workspace import Role

_UNMATCHED = (
    "These items are unmatched, as no video has another that could share its dialogue. A set needs "
    "one clip in which help is due, and one in which it is not."
)


@dataclass(frozen=True)
class Decision(Recipe):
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
        queue = VideoQueue(drafter, given, self.propose, self.own_footage, matched, progress)
        return (_MatchedDecisionRun if matched else _DecisionRun)(drafter, limit, queue)


class _DecisionRun(Work):
    def __init__(self, drafter: Drafter, limit: int | None, queue: VideoQueue) -> None:
        super().__init__(drafter, limit)
        self._queue, self._producer, self.skipped = queue, queue.producer, queue.skipped
        items = self.workspace.items
        good = [i for i in items.all("decision") if is_ours(i) and i.id not in queue.discarded]
        self.total, self._balance, self._known = len(good), StyleBalance(good), set(items.ids())

    async def prepare(self) -> None:
        """Take in the seeds, discard what review found faulty, and fetch what is paid for."""
        queue = self._queue
        if queue.seeds or queue.to_propose:
            self._producer.connect()
        store_seeds(self.workspace, queue.seeds)
        for faulty in queue.newly_faulty:
            discard(self.workspace, faulty)
        queue.fill(await propose(self.drafter, queue.seeds, queue.to_propose))
        await together(map(self._producer.generate, self._producer.rendering))

    async def advance(self) -> bool:
        """Write dialogues for the videos at hand. When those are used up, get more videos."""
        if due := self._balance.take(self.room):
            small = self.drafter.writer.small
            written = await together(
                write_item(self.drafter, spec, key_line_of(spec, small=small)) for spec in due
            )
            items = [item for item in written if item]
            self._balance.count(items)
            self.keep(items)
        elif batch := self._queue.take(self.room, self.wave):
            self._offer(await self._videos(batch))
        else:
            return False
        return True

    async def _videos(self, batch: Sequence[Seed | Footage]) -> list[DescribedVideo]:
        videos = await together(
            watch(self.drafter, one) if isinstance(one, Footage) else self._producer.video_for(one)
            for one in batch
        )
        return [video for video in videos if video]

    def _offer(self, videos: Iterable[DescribedVideo]) -> None:
        possible = (
            spec for video in videos for spec in specs_for(video, small=self.drafter.writer.small)
        )
        self._balance.offer(spec for spec in possible if spec.id not in self._known)

    async def finish(self) -> None:
        await self._producer.close()
        self.notes += self._queue.notes()
        self.waiting = self._producer.waiting()

    def plan(self) -> Planned:
        return estimate(self.drafter, self._queue, self._balance, self._known, self.room)


class _MatchedDecisionRun(_DecisionRun):
    """Where no two videos can be paired at all, it goes on as an unmatched run, and says so."""

    def __init__(self, drafter: Drafter, limit: int | None, queue: VideoQueue) -> None:
        super().__init__(drafter, limit, queue)
        stored = [item for item in self.workspace.items.all("decision") if is_ours(item)]
        standing = {item.id for item in current_items(self.workspace)} if stored else set()
        live = [item for item in stored if item.id in standing - queue.discarded]
        self._pairs, self._unmatched = PairFinder(drafter, stored, live), False
        self._any_set = any(item.set for item in stored)
        self.total -= sum(bool(i.set) for i in stored if i.id not in standing | queue.discarded)

    async def prepare(self) -> None:
        """Also top up the sets that lost a sibling, from videos that cost nothing more."""
        await super().prepare()
        if broken := self._pairs.broken():
            queue, drafter = self._queue, self.drafter
            seen = [
                window
                for window in queue.windows
                if self.workspace.replies.get(drafter.request(watch_steps(drafter, window)[-1]).key)
            ]
            filmed = [seed for seed in queue.seeds if self._producer.has_footage(seed)]
            self._pairs.offer(await self._videos([*filmed, *seen]))
            self.keep_new(items := [item for item in map(self._pairs.top_up, broken) if item])
            self.notes += top_up_notes(len(items), len(broken) - len(items))

    async def advance(self) -> bool:
        if self._unmatched:
            return await super().advance()
        pairs = self._pairs
        if not (due := pairs.take(self.room)):
            if batch := self._queue.take(self.room, self.wave, pairs.waiting):
                pairs.offer(await self._videos(batch))
                return True
            due = pairs.take(self.room, last=True)
        if due:
            written = await together(pair.write(self.drafter) for pair in due)
            # If two clips each came to need help after the same talk, the first set stands.
            for items in (items for items in written if items and items[0].id not in self._known):
                self._known.update(item.id for item in items)
                self.keep_new(items)
            self._any_set = True
        elif pairs.waiting and not (self._any_set or self._producer.waiting()):
            self._unmatched = True
            self._offer(pairs.videos.values())
            self.notes.append(_UNMATCHED)
        else:
            self.skipped["no-sibling"] = pairs.waiting
        return bool(due) or self._unmatched

    def plan(self) -> Planned:
        return estimate(self.drafter, self._queue, self._pairs, self._known, self.room)
