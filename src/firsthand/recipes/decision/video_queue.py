"""The seeds and the footage that a run has to work with, in the order in which they are used."""

import math
from collections import Counter, deque
from collections.abc import Sequence

from firsthand.construct.drafter import Drafter
from firsthand.models import Footage
from firsthand.recipes.decision.faulty_videos import comments_on, faulty_videos
from firsthand.recipes.decision.seeds import Seed, in_pairs, lopsided, stored_seeds
from firsthand.recipes.decision.steps.footage_descriptions import own_windows
from firsthand.recipes.decision.steps.seed_proposals import assign_scenes
from firsthand.recipes.decision.video_producer import VideoProducer
from firsthand.schemas import FirsthandError, Progress
from firsthand.sources.add_result import some

_ITEMS_PER_VIDEO = 3  # the fewest that one gives, which sets how many are taken under a limit


class VideoQueue:
    """`to_propose` are the scenes and needs of seeds still to be written. `discarded` are the ids
    of the items that do not count: the withdrawn, and those of faulty videos."""

    def __init__(
        self,
        drafter: Drafter,
        given: Sequence[Seed],
        propose: int,
        own_footage: bool,
        matched: bool,
        progress: Progress,
    ) -> None:
        workspace, self._drafter = drafter.workspace, drafter
        self._settings = drafter.settings.decision
        self.skipped: Counter[str] = Counter()
        stored = {seed.id: seed for seed in stored_seeds(workspace)}
        self.seeds = [*stored.values(), *(seed for seed in given if seed.id not in stored)]
        proposed = sum(seed.origin.recipe is not None for seed in self.seeds)
        self.to_propose = assign_scenes(self.seeds, self._settings.scenes, propose - proposed)

        faulty = faulty_videos(workspace)
        self.newly_faulty = [bad for bad in faulty if bad.new]
        self.discarded = {e.item.id for bad in faulty for e in bad.judged}
        self.discarded.update(workspace.items.withdrawn())
        comments = {bad.attempt.seed: comments_on(bad, drafter.barred) for bad in faulty}
        marked = [bad.attempt for bad in self.newly_faulty]
        self.producer = VideoProducer(drafter, marked, comments, self.skipped, progress)

        self.matched, self.windows = matched, list[Footage]()
        if own_footage or not (self.seeds or self.to_propose):
            without = self.producer.recordings.union(self.producer.latest)
            self.windows = own_windows(drafter, without, self.skipped, 2 if matched else 1)
        if not (self.seeds or self.to_propose or self.windows or self.newly_faulty):
            left_out = f" Footage was left out as {some(self.skipped)}." if self.skipped else ""
            raise FirsthandError(
                f"Nothing to build from.{left_out} Run `firsthand add` on footage, or give "
                "--seeds FILE or --propose N."
            )
        self._free: deque[Seed | Footage] = deque()
        self._unmade: deque[Seed | Footage] = deque()

    def fill(self, proposed: Sequence[Seed]) -> None:
        """Footage that exists is used before any more is made."""
        self.seeds += proposed
        for seed in in_pairs(self.seeds):
            (self._free if self.producer.has_footage(seed) else self._unmade).append(seed)
        self._free += self.windows

    def take(self, room: float, wave: int, unpaired: int = 0) -> list[Seed | Footage]:
        """Enough for `room` items. New videos count with those that are still awaited, and come
        a few at a time, so that a tight budget buys their dialogues too. None is made while
        the `unpaired` items, which wait for a sibling, would fill the room twice over."""
        needed = room if math.isinf(room) else math.ceil(room / _ITEMS_PER_VIDEO)
        needed = max(needed, 2 * (self.matched and not unpaired))
        count, source = min(wave, needed), self._free or self._unmade
        if source is self._unmade:
            count *= unpaired <= max(2 * room, _ITEMS_PER_VIDEO)
            count = min(count, needed - len(self.producer.late) - len(self.producer.exported))
            if self._settings.video_model:
                price = self._settings.video_price
                affordable = self._drafter.caller.left / price if price else math.inf
                count = min(count, self._settings.videos_at_once, max(1, affordable))
        return [source.popleft() for _ in range(int(min(count, len(source))))]

    def notes(self) -> list[str]:
        notes = []
        if self.newly_faulty:
            seeds = some(bad.attempt.seed for bad in self.newly_faulty)
            notes.append(f"Reviewers found these videos faulty, so their items go: {seeds}.")
        if scenes := lopsided(self.seeds):
            notes.append(
                f"The scene gives the answer away in: {some(scenes)}. Add seeds with the other "
                "answer there, or let --propose N even them out."
            )
        if self.windows and self._drafter.watcher.small:
            notes.append(
                "A small watcher names what is held and finds no problems, so help is due only "
                "where the talk calls for it or clashes with the video."
            )
        return notes
