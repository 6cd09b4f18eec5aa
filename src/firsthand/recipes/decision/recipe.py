"""The decision recipe's options and method (EgoArgus, appendix B)."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from firsthand.construct.dialogue_lines import SPEAKER_SENSES
from firsthand.construct.drafter import Drafter, Step, together
from firsthand.construct.meaning_checks import MeaningCheck
from firsthand.construct.recipe import Recipe, TrialInputs
from firsthand.construct.scheduler import Phase, RecipeRun, items_in, top_up_notes
from firsthand.recipes.decision import redraft_checks
from firsthand.recipes.decision.described_videos import RECIPE, DescribedVideo, ItemSpec, specs_for
from firsthand.recipes.decision.faulty_videos import FaultyVideos
from firsthand.recipes.decision.matched_pairs import PairFinder
from firsthand.recipes.decision.seeds import MAX_SEEDS, read_seeds, store_seeds
from firsthand.recipes.decision.steps.dialogues import write_item
from firsthand.recipes.decision.steps.key_lines import key_line_of
from firsthand.recipes.decision.steps.seed_proposals import propose
from firsthand.recipes.decision.style_balance import StyleBalance
from firsthand.recipes.decision.video_producer import VideoProducer
from firsthand.recipes.decision.video_queue import VideoQueue
from firsthand.schemas import Fault, FirsthandError, Item
from firsthand.schemas.item import DECISION_QUESTION
from firsthand.workspace import Role

_UNMATCHED = (
    "These items are unmatched, as no video has another that could share its dialogue. A set needs "
    "one clip in which help is due, and one in which it is not."
)


@dataclass(frozen=True)
class Decision(Recipe):
    """Items that ask whether an assistant should speak up, and when.

    Args:
        seeds: A table with the columns scene, event and need. Its seeds stay in the workspace.
        propose: Have the writer propose seeds until it has written this many.
        own_footage: Use footage that has no script even if there are seeds.
        matched: Make matched pairs. None means the setting `construct.matched`.
    """

    seeds: Path | str | None = None
    propose: int = 0
    own_footage: bool = False
    matched: bool | None = None
    name: ClassVar[str] = RECIPE
    trial_inputs = TrialInputs(
        notes=("decision-seeds", "decision-scripts"), events=("video-attempt",)
    )
    roles: ClassVar[tuple[Role, ...]] = ("writer", "watcher")
    fixed_phrases: ClassVar[Mapping[str, str]] = {**SPEAKER_SENSES, DECISION_QUESTION: ""}

    async def method(self, run: RecipeRun) -> None:
        if not (run.drafter.language.is_english or run.drafter.watcher.can.notice_problems):
            raise FirsthandError(
                "With a small watcher, decision items come from English patterns. Name a larger "
                "one under [models], or remove construct.language."
            )
        if not 0 <= self.propose <= MAX_SEEDS:
            raise FirsthandError(f"--propose must be from 0 to {MAX_SEEDS:,}.")
        given = [] if self.seeds is None else read_seeds(Path(self.seeds))
        matched = run.drafter.matches(self.matched)
        faulty = FaultyVideos(run.workspace)
        run.total = len(faulty.good_items)

        async with aclosing(VideoProducer(run, faulty)) as producer:
            queue = VideoQueue(run, producer, given, self.propose, self.own_footage, matched)
            if queue.seeds or queue.to_propose:
                producer.connect()

            # 1. Discard the videos that reviewers found faulty. Their scripts will be revised.
            faulty.discard()

            # 2. Seeds: the user's, and those that the writer proposes to even out the scenes.
            store_seeds(run.workspace, queue.seeds)
            queue.fill(await propose(run.drafter, queue.seeds, queue.to_propose))

            # 3. Fetch the videos that are already paid for. The queue makes others as they are
            #    needed: a seed becomes a script, and the script is generated or filmed.
            await together(map(producer.generate, producer.rendering))

            # 4. Write timed dialogues over the videos, each with its oracle.
            if matched:
                await _write_pairs(run, queue, faulty)
            else:
                await _write_singles(run, queue, faulty)

        for note in [*faulty.notes(), *queue.notes()]:
            run.advise(note)
        run.estimate_notes += producer.estimate_notes()
        run.waiting = producer.waiting()

    def redraft_fault(self, drafter: Drafter, before: Item, after: Item) -> Fault | None:
        return redraft_checks.fault(drafter, before, after)

    def redraft_meanings(self, drafter: Drafter, items: Sequence[Item]) -> list[MeaningCheck]:
        return redraft_checks.meaning_checks(drafter, items)


async def _write_pairs(run: RecipeRun, queue: VideoQueue, faulty: FaultyVideos) -> None:
    """One dialogue for each two videos, of which one needs help and the other does not."""
    pairs = PairFinder(run.drafter, faulty.discarded)
    run.total -= pairs.lost

    # Sets that lost a sibling are topped up from the videos that cost nothing more.
    if broken := pairs.broken():
        pairs.offer(await together(map(queue.describe, queue.paid_for())))
        added = items_in(map(pairs.top_up, broken))
        run.keep(added)
        run.notes += top_up_notes(len(added), len(broken) - len(added))

    def keep(_: object, sets: list[list[Item]]) -> None:
        run.count([])  # a trial ends with this wave even if every pair was dropped
        for items in sets:
            # If two clips each came to need help after the same talk, the first set stands.
            if items and not run.workspace.items.get(items[0].id):
                run.keep(items)

    ran_out = await run.in_waves(
        Phase(lambda _: pairs.take(run.room), pairs.write, keep),
        Phase(lambda _: queue.take(pairs.waiting), queue.describe, lambda _, new: pairs.offer(new)),
        Phase(lambda _: pairs.take(run.room, last=True), pairs.write, keep),
    )
    if ran_out and pairs.waiting:
        if pairs.any_paired or queue.producer.waiting():
            run.skipped["no-sibling"] = pairs.waiting
        else:
            run.advise(_UNMATCHED)
            await _write_singles(run, queue, faulty, pairs.videos.values())


async def _write_singles(
    run: RecipeRun, queue: VideoQueue, faulty: FaultyVideos, at_hand: Iterable[DescribedVideo] = ()
) -> None:
    """A dialogue for each item, with every style of talk used for both answers."""
    balance, stored = StyleBalance(faulty.good_items), set(run.workspace.items.ids())
    writer = run.drafter.writer.can

    def offer(videos: Iterable[DescribedVideo | None]) -> None:
        specs = (spec for video in videos if video for spec in specs_for(video, writer))
        balance.offer(spec for spec in specs if spec.id not in stored and not too_late(spec))

    def too_late(spec: ItemSpec) -> bool:
        """A near miss comes in one reply with its trouble. A trouble written without gets none."""
        if spec.style != "trouble" or spec._replace(speak=True).id not in stored:
            return False
        step = key_line_of(spec, run.drafter)
        return not (isinstance(step, Step) and run.drafter.is_paid_for(step))

    async def write(spec: ItemSpec) -> Item | None:
        return await write_item(run.drafter, spec, key_line_of(spec, run.drafter))

    def keep(_: object, written: list[Item | None]) -> None:
        balance.count(run.keep(items_in(written)))

    offer(at_hand)
    await run.in_waves(
        Phase(lambda _: balance.take(run.room), write, keep),
        Phase(lambda _: queue.take(), queue.describe, lambda _, new: offer(new)),
    )
