"""What one crowd worker is dealt: a practice round, and then a share of the pool with checks."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from firsthand.annotate.assignments import RoundPlan
from firsthand.schemas import VOTES_PER_ITEM, Item, digest

Known = Sequence[tuple[Item, str]]


class SharePlan(RoundPlan):
    """A round for one worker. Call `draw_from` first."""

    def draw_from(
        self, pool: Mapping[str, tuple[int, int]], showable: Callable[[Item], bool]
    ) -> None:
        """Find the votes that the pool lacks, and that no one is holding."""
        self._showable, self._rounds = showable, {id_: pair[1] for id_, pair in pool.items()}
        pending = (
            item
            for item, _, verdict in self._judged.values()
            if verdict.name == "pending" and pool.get(item.id, (None,))[0] == item.revision
        )
        self._missing = {i.id: n for i in pending if (n := self.missing_votes(i)) and showable(i)}
        self._wanted = [self._judged[id_].item for id_ in self._missing]
        self._missing_among: Counter[str] = Counter()
        for item in self._wanted:
            for family in self._families(item):
                self._missing_among[family] += self._missing[item.id]

    def _families(self, item: Item) -> set[str]:
        """Its question and its matched set. One member of either gives away part of the next."""
        return {item.question_id, self._sets.get(item.id, item.question_id)}

    def _strangers_needed(self, item: Item) -> int:
        """How many more workers its relatives need, if none of them is to meet two."""
        return max(self._missing_among[family] for family in self._families(item))

    def _relatives_met(self, name: str, item: Item) -> int:
        return max(self._met[name, family] for family in self._families(item))

    def _may_test(self, name: str, item: Item) -> bool:
        return not self._relatives_met(name, item) and self._showable(item)

    def workers_needed(self, share: int) -> int:
        """The fewest who could empty the pool."""
        by_share = math.ceil(sum(self._missing.values()) / share)
        return max([by_share, *self._missing_among.values()])

    def was_dealt_share(self, name: str) -> bool:
        return any(
            a.annotator == name and a.purpose == "vote"
            for own in self._on_item.values()
            for a in own.values()
        )

    def _times_practised(self, item: Item) -> int:
        return sum(a.purpose == "practice" for a in self._on(item))

    def deal_practice(self, name: str, known: Known) -> None:
        """At most half of the known items, and each worker another half. The rest can then serve
        as their checks, and a known item that lacks votes can get them from strangers to it."""
        kinds = {item.kind for item in self._wanted}
        offered = sorted(
            (pair for pair in known if pair[0].kind in kinds),
            key=lambda pair: (
                self._strangers_needed(pair[0]) > 0,
                pair[0].id in self._missing,
                self._times_practised(pair[0]),
            ),
        )
        self.number = max(self._rounds.values(), default=1)
        wanted = min(self._settings.practice_items, len(offered) // 2)
        for item, answer in offered:
            if len(self.open[name]) < wanted and self._may_test(name, item):
                self._give(item, name, "practice", answer)

    def deal_share(self, name: str, size: int, known: Known, *, workers_to_come: int) -> None:
        """The items that need the most people go first, which keeps the last shares full.

        The share is cut short rather than hold two relatives, unless the `workers_to_come` are too
        few to take them. It never holds an item that the worker has had in any way.
        """
        order = sorted(
            (i for i in self._wanted if all(a.annotator != name for a in self._on(i))),
            key=lambda item: (
                not self._times_practised(item),
                -self._strangers_needed(item),
                -self._missing[item.id],
                digest(self._seed, item.id, name),
            ),
        )
        share: dict[str, Item] = {}
        allowed = 0
        while order and len(share) < size:
            for item in order:
                unavoidable = self._strangers_needed(item) > workers_to_come
                if len(share) < size and self._relatives_met(name, item) <= allowed * unavoidable:
                    self._deal_vote(name, item)
                    share[item.id] = item
            left = (item for item in order if item.id not in share)
            order = [item for item in left if self._strangers_needed(item) > workers_to_come]
            allowed += 1
        self.number = max(self._rounds.values(), default=1)
        # Each kind has its own project, in which a lone check would stand out.
        kinds = {item.kind for item in share.values()}
        tasks = len(share) + math.ceil(self._settings.check_share * len(share))
        for item, answer in sorted(known, key=lambda pair: len(self._on(pair[0]))):
            room = len(self.open[name]) < tasks and item.kind in kinds
            if room and self._may_test(name, item):
                self._give(item, name, "check", answer)

    def _deal_vote(self, name: str, item: Item) -> None:
        """Its round is that of the push. A third vote that waited for two others comes after them,
        since agreement is measured on the first two."""
        votes = self._judged[item.id].votes
        self.number = self._rounds[item.id]
        if self._settings.early and len(votes) == VOTES_PER_ITEM - 1:
            self.number = max(vote.round for vote in votes) + 1
        self._give(item, name, "vote")
        for family in self._families(item):
            self._missing_among[family] -= 1

    def take_back_unshowable(self, name: str) -> None:
        """A task whose clip has gone cannot be sent, and would keep the worker from finishing."""
        for a in list(self.open[name].values()):
            if not self._showable(self._judged[a.item].item):
                self._recall(a)
