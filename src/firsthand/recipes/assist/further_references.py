"""`--references`: proposes strong models' replies that are valid, yet worded differently."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from firsthand.construct.drafter import Drafter, together
from firsthand.construct.recipe import Recipe
from firsthand.construct.work import Planned, Work
from firsthand.evaluate.runs import is_run, load_run
from firsthand.models import Model
from firsthand.recipes.assist.episode_plans import as_reference
from firsthand.recipes.assist.steps import validity_step
from firsthand.schemas import EpisodeTurn, FirsthandError, Item, Progress
from firsthand.schemas.item import SILENCE
from firsthand.schemas.text import asserts, overlap
from firsthand.sources.predictions import Prediction, read_predictions
from firsthand.workspace import Role

_ALIKE = 0.6
_LONGEST = 480


@dataclass(frozen=True)
class FurtherReferences(Recipe):
    """`paths` are prediction files with `id, turn, reply`, or runs that `evaluate` saved."""

    paths: Sequence[Path | str]
    name: ClassVar[str] = "assist"
    roles: ClassVar[tuple[Role, ...]] = ("judge",)

    def start(self, drafter: Drafter, limit: int | None, progress: Progress) -> Work:
        if limit is not None:
            raise FirsthandError("--limit does not go with --references. Use --budget.")
        return _ReferencesRun(drafter, [Path(path) for path in self.paths])


class _ReferencesRun(Work):
    def __init__(self, drafter: Drafter, paths: list[Path]) -> None:
        super().__init__(drafter, None)
        withdrawn = self.workspace.items.withdrawn()
        self._items = {
            i.id: i for i in self.workspace.items.all("episode") if i.id not in withdrawn
        }
        self.total = len(self._items)
        self._most = drafter.settings.assist.proposals
        self._replies: defaultdict[str, dict[tuple[int, str], None]] = defaultdict(dict)
        for path in paths:
            replies = list(self._read(path))
            if not any(reply.id in self._items for reply in replies):
                raise FirsthandError(
                    f"{path}: has no reply to an episode of this workspace. Give rows of id, turn "
                    "and reply, with the ids that `firsthand show` lists."
                )
            for reply in replies:
                if reason := self._offer(reply):
                    self.skipped[reason] += 1

    def plan(self) -> Planned:
        steps = [
            validity_step(self._items[id_], *reply)
            for id_, replies in self._replies.items()
            for reply in replies
        ]
        return Planned(0, list(steps))

    async def advance(self) -> bool:
        ids = list(self._replies)[: self.wave]
        revised = await together(self._proposed(self._items[id_]) for id_ in ids)
        changed = [item for item in revised if item != self._items[item.id]]
        self.keep(changed)
        self.total = len(self._items)
        for item in changed:
            count = sum(len(turn.proposed) for turn in item.turns)
            self.notes.append(f"{item.id} needs a new review. Proposed references: {count}.")
        return bool(self._replies)

    def _read(self, path: Path) -> Iterator[Prediction]:
        if path.is_file() and is_run(path):
            for mark in load_run(path).marks:
                for number, turn in enumerate(mark.turns, 1):
                    yield Prediction(mark.id, turn.reply, turn=number)
            return
        found = read_predictions(path)
        self.skipped["malformed-row"] += len(found.malformed)
        self.notes += [f"{path}: {fault}" for fault in found.malformed]
        yield from found.predictions

    def _offer(self, reply: Prediction) -> str | None:
        """Queue a reply for the judge, or say why it is not worth a call."""
        if not (item := self._items.get(reply.id)):
            return "unknown-id"
        number = reply.turn or int(len(item.turns) == 1)
        if not 1 <= number <= len(item.turns):
            return "unknown-turn"
        if item.source in self.drafter.barred:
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

    async def _proposed(self, item: Item) -> Item:
        replies = self._replies.pop(item.id)
        verdicts = await together(
            self.drafter.draft(validity_step(item, *reply)) for reply in replies
        )
        if self.drafter.caller.stopped and None in verdicts:
            return item  # a part now and the rest later would call for two reviews
        turns, origin = list(item.turns), item.origin
        for (number, text), verdict in zip(replies, verdicts, strict=True):
            turn = turns[number]
            # A small judge says yes too easily, so the key points must be there in words too.
            doubted = self._small and not all(asserts(text, point) for point in turn.key_points)
            if not verdict or not verdict[0] or doubted:
                self.skipped["not-valid" if verdict else "not-judged"] += 1
            elif reason := self._needless(turn, text):
                self.skipped[reason] += 1
            else:
                turns[number] = turn.model_copy(update={"proposed": (*turn.proposed, text)})
                judged = origin.then(verdict[1])
                origin = origin.model_copy(update=judged.model_dump(include={"models", "prompts"}))
        return item.model_copy(update={"turns": tuple(turns), "origin": origin})

    @property
    def _small(self) -> bool:
        return Model.for_role(self.drafter.settings, "judge").small
