"""`--references`: proposes strong models' replies that are valid, yet worded differently."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from firsthand.construct.drafter import together
from firsthand.construct.recipe import Recipe
from firsthand.construct.scheduler import Phase, RecipeRun
from firsthand.evaluate.runs import is_run, load_run
from firsthand.models import Model
from firsthand.recipes.assist.episode_plans import RECIPE, as_reference
from firsthand.recipes.assist.steps import validity_step
from firsthand.schemas import EpisodeTurn, FirsthandError, Item
from firsthand.schemas.item import SILENCE
from firsthand.sources.predictions import Prediction, read_predictions
from firsthand.text.words import asserts, overlap
from firsthand.workspace import Role

_ALIKE = 0.6
_LONGEST = 480


@dataclass(frozen=True)
class FurtherReferences(Recipe):
    """Proposes models' replies as further references of episodes, for reviewers to confirm.

    Args:
        paths: Prediction files with `id, turn, reply`, or runs that `evaluate` saved.
    """

    paths: Sequence[Path | str]
    name: ClassVar[str] = RECIPE
    trial_inputs = None
    roles: ClassVar[tuple[Role, ...]] = ("judge",)

    async def method(self, run: RecipeRun) -> None:
        if run.limit is not None:
            raise FirsthandError("--limit does not go with --references. Use --budget.")
        candidates = _CandidateReplies(run)
        for path in self.paths:
            candidates.add(Path(path))
        run.total, run.estimated_items = len(candidates.episodes), 0  # it adds no episode

        def keep(before: Sequence[Item], after: list[Item]) -> None:
            changed = [new for old, new in zip(before, after, strict=True) if new != old]
            run.keep(changed, replace=True)
            run.total = len(candidates.episodes)
            for item in changed:
                count = sum(len(turn.proposed) for turn in item.turns)
                run.notes.append(f"{item.id} needs a new review. Proposed references: {count}.")

        await run.in_waves(Phase(candidates.answered(), candidates.with_proposals, keep))


class _CandidateReplies:
    """The replies that are worth showing to the judge, by episode."""

    def __init__(self, run: RecipeRun) -> None:
        self._run, self._drafter, items = run, run.drafter, run.workspace.items
        withdrawn = items.withdrawn()
        self.episodes = {i.id: i for i in items.all("episode") if i.id not in withdrawn}
        self._judge = Model.for_role(run.drafter.settings, "judge").can
        self._most = run.drafter.settings.assist.proposals
        self._replies: defaultdict[str, dict[tuple[int, str], None]] = defaultdict(dict)

    def add(self, path: Path) -> None:
        """Take in a file's replies, and count those that are left out."""
        replies = list(self._read(path))
        if not any(reply.id in self.episodes for reply in replies):
            raise FirsthandError(
                f"{path}: has no reply to an episode of this workspace. Give rows of id, turn "
                "and reply, with the ids that `firsthand show` lists."
            )
        self._run.skipped.update(filter(None, map(self._offer, replies)))

    def answered(self) -> list[Item]:
        """The episodes that have candidates."""
        return [self.episodes[id_] for id_ in self._replies]

    def _read(self, path: Path) -> Iterator[Prediction]:
        if path.is_file() and is_run(path):
            for mark in load_run(path).marks:
                for number, turn in enumerate(mark.turns, 1):
                    finish = "truncated" if turn.outcome == "truncated" else "complete"
                    yield Prediction(mark.id, turn.reply, turn=number, finish=finish)
            return
        found = read_predictions(path)
        self._run.skipped["malformed-row"] += len(found.malformed)
        for fault in found.malformed:
            self._run.advise(f"{path}: {fault}")
        yield from found.predictions

    def _offer(self, reply: Prediction) -> str | None:
        """Queue a reply for the judge, or say why it is not worth a call."""
        if not (item := self.episodes.get(reply.id)):
            return "unknown-id"
        number = reply.turn or int(len(item.turns) == 1)
        if not 1 <= number <= len(item.turns):
            return "unknown-turn"
        if item.source in self._drafter.barred:
            return "local-only"
        turn, text = item.turns[number - 1], as_reference(" ".join(reply.reply.split()))
        if not text or reply.finish != "complete" or len(text) > _LONGEST:
            return "empty-or-long"
        if SILENCE in (text, *map(as_reference, turn.answers)):
            return "silence"
        if reason := self._needless(turn, text):
            return reason
        self._replies[item.id][number - 1, text] = None
        return None

    def _needless(self, turn: EpisodeTurn, text: str) -> str | None:
        if any(overlap(text, known) >= _ALIKE for known in (*turn.answers, *turn.proposed)):
            return "worded-alike"
        return "enough-proposed" if len(turn.proposed) >= self._most else None

    async def with_proposals(self, item: Item) -> Item:
        """The episode with the candidates that the judge finds valid as proposed references."""
        replies = self._replies[item.id]
        verdicts = await together(
            self._drafter.draft(validity_step(item, *reply)) for reply in replies
        )
        if self._drafter.caller.stopped and None in verdicts:
            return item  # a part now and the rest later would call for two reviews
        turns, origin = list(item.turns), item.origin
        for (number, text), verdict in zip(replies, verdicts, strict=True):
            turn = turns[number]
            # A small judge says yes too easily, so the key points must be there in words too.
            trusted = self._judge.judge or all(asserts(text, point) for point in turn.key_points)
            if not (verdict and verdict[0] and trusted):
                self._run.skipped["not-valid" if verdict else "not-judged"] += 1
            elif reason := self._needless(turn, text):
                self._run.skipped[reason] += 1
            else:
                turns[number] = turn.model_copy(update={"proposed": (*turn.proposed, text)})
                judged = origin.then(verdict[1])
                origin = origin.model_copy(update=judged.model_dump(include={"models", "prompts"}))
        return item.model_copy(update={"turns": tuple(turns), "origin": origin})
