"""The seeds and the footage that a run has to work with, in the order in which they are used."""

import math
from collections import deque
from collections.abc import Sequence

from firsthand.construct.scheduler import RecipeRun
from firsthand.models import Footage
from firsthand.recipes.decision.described_videos import DescribedVideo
from firsthand.recipes.decision.seeds import Seed, in_pairs, lopsided, stored_seeds
from firsthand.recipes.decision.steps.footage_descriptions import own_windows, was_watched, watch
from firsthand.recipes.decision.steps.seed_proposals import assign_scenes
from firsthand.recipes.decision.video_producer import VideoProducer
from firsthand.schemas import FirsthandError
from firsthand.sources.add_result import some

_ITEMS_PER_VIDEO = 3  # the fewest that one gives, which sets how many are taken under a limit


class VideoQueue:
    """Hands out seeds and windows of footage, those that need no new video first.

    Args:
        run: The run, whose limit and budget decide how many are handed out.
        producer: Gets a seed its video.
        given: Seeds to use beside the stored ones.
        propose: How many seeds the writer should have proposed in all.
        own_footage: Use footage with no script even if there are seeds.
        matched: Whether videos are wanted in pairs.

    Attributes:
        seeds: All that are known so far.
        to_propose: The scenes and needs of the seeds that are still to be written.
    """

    def __init__(
        self,
        run: RecipeRun,
        producer: VideoProducer,
        given: Sequence[Seed],
        propose: int,
        own_footage: bool,
        matched: bool,
    ) -> None:
        self._run, self._drafter, self.producer = run, run.drafter, producer
        self._settings, self._matched = run.drafter.settings.decision, matched
        stored = {seed.id: seed for seed in stored_seeds(run.workspace)}
        self.seeds = [*stored.values(), *(seed for seed in given if seed.id not in stored)]
        proposed = sum(seed.origin.recipe is not None for seed in self.seeds)
        self.to_propose = assign_scenes(self.seeds, self._settings.scenes, propose - proposed)
        if not run.drafter.choice.is_everything:
            if given or propose:
                raise FirsthandError(
                    "--video, --from and --to choose among your own footage. Leave out --seeds "
                    "and --propose."
                )
            self.seeds = []
        if run.drafter.in_trial:
            filmed = [seed for seed in self.seeds if producer.has_footage(seed)]
            if self.to_propose or filmed != self.seeds:
                run.advise("A trial makes no video, so seeds that have none yet are left out.")
            self.seeds, self.to_propose = filmed, []

        self._windows: list[Footage] = []
        if own_footage or not (self.seeds or self.to_propose):
            without = producer.recordings.union(producer.latest)
            self._windows = own_windows(run.drafter, without, run.skipped, 2 if matched else 1)
        if not (self.seeds or self.to_propose or self._windows or producer.faulty.new):
            left_out = f" Footage was left out as {some(run.skipped)}." if run.skipped else ""
            remedy = "Run `firsthand add` on footage, or give --seeds FILE or --propose N."
            if run.drafter.in_trial:
                remedy = "A trial makes no video. Add footage, or make some with no --trial."
            raise FirsthandError(f"Nothing to build from.{left_out} {remedy}")
        self._filmed: deque[Seed | Footage] = deque()
        self._unmade: deque[Seed | Footage] = deque()

    def fill(self, proposed: Sequence[Seed]) -> None:
        """Queue everything, now that the `proposed` seeds are written."""
        self.seeds += proposed
        for seed in in_pairs(self.seeds):
            (self._filmed if self.producer.has_footage(seed) else self._unmade).append(seed)
        self._filmed += self._windows

    def take(self, unpaired: int = 0) -> list[Seed | Footage]:
        """Enough for the run's room. `unpaired` is how many items are waiting for a sibling."""
        room = self._run.room
        needed = room if math.isinf(room) else math.ceil(room / _ITEMS_PER_VIDEO)
        if self._matched and not unpaired:
            needed = max(needed, 2)
        source = self._filmed or self._unmade
        if source is self._unmade:
            needed = self._to_make(needed, unpaired)
        taken: list[Seed | Footage] = []
        while source and len(taken) + 1 <= min(self._run.wave, needed):
            if self._is_worth_describing(next_up := source.popleft()):
                taken.append(next_up)
        return taken

    def _is_worth_describing(self, source: Seed | Footage) -> bool:
        if not isinstance(source, Footage) or was_watched(self._drafter, source):
            return True
        return self._drafter.window_screen.passes(source, self._run.skipped)

    def _to_make(self, needed: float, unpaired: int) -> float:
        """How many new videos to start, of those `needed`."""
        if unpaired > max(2 * self._run.room, _ITEMS_PER_VIDEO):
            return 0  # the items that wait for a sibling would fill the room twice over
        count = needed - len(self.producer.late) - len(self.producer.exported)
        if not self._settings.video_model:
            return count
        # A few at a time, so that a tight budget buys their dialogues too.
        price = self._settings.video_price
        affordable = self._drafter.caller.left / price if price else math.inf
        return min(count, self._settings.videos_at_once, max(1, affordable))

    def paid_for(self) -> list[Seed | Footage]:
        """The seeds and windows that can be described at no further cost."""
        filmed = [seed for seed in self.seeds if self.producer.has_footage(seed)]
        return [*filmed, *(own for own in self._windows if was_watched(self._drafter, own))]

    async def describe(self, source: Seed | Footage) -> DescribedVideo | None:
        """A seed's video with what its script says, or a window with what the watcher says."""
        if isinstance(source, Footage):
            return await watch(self._drafter, source)
        return await self.producer.video_for(source)

    def notes(self) -> list[str]:
        """What to tell the user about weaknesses of the material."""
        notes = []
        if scenes := lopsided(self.seeds):
            notes.append(
                f"The scene gives the answer away in: {some(scenes)}. Add seeds with the other "
                "answer there, or let --propose N even them out."
            )
        if self._windows and not self._drafter.watcher.can.notice_problems:
            notes.append(
                "A small watcher names what is held and finds no problems, so help is due only "
                "where the talk calls for it or clashes with the video."
            )
        return notes
