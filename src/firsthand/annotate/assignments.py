"""One round: who is asked to do what next, and which open tasks are taken back."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Self

from firsthand.annotate.form import items_on_hold
from firsthand.schemas import BUILDER, Annotator, Assignment, Item, digest, set_key
from firsthand.schemas.sets import whole_sets
from firsthand.schemas.vote import Purpose
from firsthand.verify import Judged
from firsthand.verify.verdicts import votes_needed
from firsthand.workspace import Settings, Workspace


def assignment(
    item: Item, annotator: str, attempt: int = 0, /, **fields: str | int | None
) -> Assignment:
    """A new assignment. Its key does not depend on its purpose, so a check looks like any task."""
    key = digest(item.id, item.revision, annotator, attempt, length=20)
    own = {"key": key, "item": item.id, "revision": item.revision, "annotator": annotator}
    return Assignment.model_validate(own | fields)


def spread(items: Iterable[Item], count: int, seed: int, beside: Iterable[Item] = ()) -> list[Item]:
    """A sample of `count` items that takes from each scenario or task in turn.

    `beside` are the items that were sampled before. The new sample evens out their groups, and
    always includes their siblings. It is rounded up to whole sets.
    """
    beside = list(beside)
    taken, begun = Counter(item.group for item in beside), set(map(set_key, beside)) - {None}
    units = whole_sets(sorted(items, key=lambda item: digest(seed, "pilot", item.id)))
    places = []
    for unit in units:
        places.append(-1 if set_key(unit[0]) in begun else taken[unit[0].group])
        taken[unit[0].group] += len(unit)
    sample: list[Item] = []
    for place, unit in sorted(zip(places, units, strict=True), key=lambda pair: pair[0]):
        if place < 0 or len(sample) < count:
            sample += unit
    return sample


class RoundPlan:
    """Works out one round's assignments in memory. It touches neither the store nor the server.

    `changed` gathers the assignments that are new or were recalled, for the caller to store.
    """

    def __init__(
        self,
        settings: Settings,
        people: Mapping[str, Annotator],
        judged: Sequence[Judged],
        earlier: Sequence[Assignment],
        waiting: Sequence[Assignment],
    ) -> None:
        self._settings, self._seed, self._people = settings.annotate, settings.seed, people
        self._judged = {entry.item.id: entry for entry in judged}
        self._active = [name for name, p in people.items() if p.state == "active" and not p.crowd]
        self.number = max((a.round for a in earlier), default=0) + 1
        self.changed: dict[str, Assignment] = {}
        self.repeats = 0
        self._on_item: defaultdict[str, dict[str, Assignment]] = defaultdict(dict)
        self._met: Counter[tuple[str, str]] = Counter()
        self._sets = {id_: key for id_, e in self._judged.items() if (key := set_key(e.item))}
        self._blind: set[tuple[str, str]] = set()
        self._sighted: set[tuple[str, str]] = set()
        self._given: Counter[tuple[str, str]] = Counter()
        for a in earlier:
            self._record(a, a.closed != "recalled")
        self._newcomers = [name for name in self._active if not self._given[name, "vote"]]
        self.open: defaultdict[str, dict[str, Assignment]] = defaultdict(dict)
        for a in waiting:
            self.open[a.annotator][a.key] = a
            if not self._still_wanted(a):
                self._recall(a)

    @classmethod
    def of(cls, workspace: Workspace, judged: Sequence[Judged]) -> Self:
        ballots, on_hold = workspace.ballots, items_on_hold(workspace)
        waiting = [a for a in ballots.open_assignments() if a.item not in on_hold]
        return cls(workspace.settings, ballots.annotators(), judged, ballots.assignments(), waiting)

    def _record(self, a: Assignment, step: int) -> None:
        self._on_item[a.item][a.key] = a
        self._given[a.annotator, a.purpose] += step
        if a.item in self._judged:
            question = a.annotator, self._judged[a.item].item.question_id
            self._met[question] += step
            if a.item in self._sets:
                self._met[a.annotator, self._sets[a.item]] += step
            # Even a task that was recalled may have been opened.
            (self._blind if a.purpose == "baseline" else self._sighted).add(question)

    def _still_wanted(self, a: Assignment) -> bool:
        entry = self._judged.get(a.item)
        if not entry or entry.item.revision != a.revision:
            return False
        wanted = {"adjudicate": "disputed", "baseline": "accepted"}.get(a.purpose)
        if wanted not in (None, entry.verdict.name):
            return False
        state = self._people[a.annotator].state if a.annotator in self._people else "active"
        return state == ("practising" if a.purpose == "practice" else "active")

    def _recall(self, a: Assignment) -> None:
        del self.open[a.annotator][a.key]
        self.changed[a.key] = a.model_copy(update={"closed": "recalled"})
        self._record(self.changed[a.key], -1)

    def _give(self, item: Item, name: str, purpose: Purpose, expected: str | None = None) -> None:
        attempt = sum(a.annotator == name for a in self._on(item))
        a = assignment(item, name, attempt, purpose=purpose, round=self.number, expected=expected)
        self.repeats += purpose == "vote" and self._met[name, item.question_id] > 0
        self.changed[a.key] = self.open[name][a.key] = a
        self._record(a, +1)

    def _on(self, item: Item) -> list[Assignment]:
        return [a for a in self._on_item[item.id].values() if a.revision == item.revision]

    def _waiting_on(self, item: Item, purpose: Purpose) -> list[Assignment]:
        asked = (a for a in self._on(item) if a.purpose == purpose)
        return [a for a in asked if a.key in self.open[a.annotator]]

    def _reviewers(self, item: Item) -> list[str]:
        """Whoever is asked for a blind answer to a question is never shown its reference."""
        return [name for name in self._active if (name, item.question_id) not in self._blind]

    def _may_vote(self, item: Item, later: Sequence[Item] = ()) -> list[str]:
        """The people who have not been asked about the item yet, best first.

        One variant of a question gives away the answer to the next, and one sibling rules out an
        option for the next. So those who have met the fewest come first, and then those with the
        least to do. `later` are the siblings that are still to be assigned.
        """
        had = {vote.annotator for vote in self._judged[item.id].votes}
        asked = (a for a in self._on(item) if a.purpose in ("vote", "adjudicate"))
        had.update(a.annotator for a in asked if a.closed in (None, "skipped"))
        ruled = {a.annotator for a in self._on_item[item.id].values() if a.purpose == "adjudicate"}
        free = [name for name in self._reviewers(item) if name not in had]
        return sorted(free, key=lambda name: (name in ruled, *self._rank(item, name, later)))

    def _rank(self, item: Item, name: str, later: Sequence[Item] = ()) -> tuple[int | str, ...]:
        met = self._met[name, item.question_id], self._met_sibling(item, name)
        # Whoever could take none of the later siblings is best used on this one.
        barred = sum(self._met[name, sibling.question_id] > 0 for sibling in later)
        return *met, -barred, len(self.open[name]), digest(self._seed, item.id, name)

    def _met_sibling(self, item: Item, name: str) -> int:
        return self._met[name, self._sets[item.id]] if item.id in self._sets else 0

    def missing_votes(self, item: Item) -> int:
        votes = self._judged[item.id].votes
        needed = votes_needed(item, votes, early=self._settings.early)
        return max(0, needed - len(votes) - len(self._waiting_on(item, "vote")))

    def take_back_needless(self, started: Collection[str]) -> None:
        """Recall the open tasks that an item can do without, the newest first.

        That happens when someone takes up a task again that had gone to another. Tasks that are
        `started`, by their key, stay for as long as the item needs any answer at all.
        """
        asked: defaultdict[tuple[str, Purpose], list[Assignment]] = defaultdict(list)
        for a in (a for own in self.open.values() for a in own.values()):
            if a.purpose in ("vote", "adjudicate") and not a.spare:
                asked[a.item, a.purpose].append(a)
        for (id_, purpose), tasks in asked.items():
            item, votes, _ = self._judged[id_]
            needed = votes_needed(item, votes, early=self._settings.early) - len(votes)
            wanted = max(0, needed) if purpose == "vote" else 1
            tasks.sort(key=lambda a: (a.key not in started, a.round))
            for a in tasks[wanted:]:
                if not (wanted and a.key in started):
                    self._recall(a)

    def ask_for_votes(self, items: Iterable[Item]) -> list[Item]:
        """Fill each item up to its votes. Gives those for which too few people are left."""
        stuck = []
        order = sorted(items, key=lambda item: (digest(self._seed, item.question_id), item.id))
        for siblings in whole_sets(order):
            for number, item in enumerate(siblings, 1):
                if missing := self.missing_votes(item):
                    free = self._may_vote(item, siblings[number:])
                    if len(free) < missing:
                        stuck.append(item)
                    for name in free[:missing]:
                        self._give(item, name, "vote")
        return stuck

    def ask_for_rulings(self, items: Iterable[Item], started: Collection[str] = ()) -> list[Item]:
        """Give each dispute to someone who has had no part in the item, or else to the builder.

        One that waits for the builder moves as soon as there is such a person, unless its key is
        among the `started`. Gives those that even the builder has skipped.
        """
        stuck = []
        for item in items:
            waiting = self._waiting_on(item, "adjudicate")
            if any(a.annotator != BUILDER or a.key in started for a in waiting):
                continue
            involved = {
                a.annotator
                for a in self._on_item[item.id].values()
                if (a.purpose != "adjudicate" and a.closed != "recalled")
                or (a.revision == item.revision and a.closed == "skipped")
            }
            involved.update(vote.annotator for vote in self._judged[item.id].votes)
            free = [name for name in self._reviewers(item) if name not in involved]
            name = min(free, key=lambda name: self._rank(item, name), default=BUILDER)
            if waiting and not free:
                continue
            if name in involved:
                stuck.append(item)
            else:
                for a in waiting:
                    self._recall(a)
                self._give(item, name, "adjudicate")
        return stuck

    def answering(self, item: Item) -> list[str]:
        """Those who have given a blind answer to this revision, or are to."""
        asked = (a for a in self._on(item) if a.purpose == "baseline" and not a.closed)
        return [a.annotator for a in asked if self._people[a.annotator].state != "excluded"]

    def may_answer(self, item: Item, among: Collection[str]) -> list[str]:
        """Those who have not been asked, and can never have seen the reference. Best first."""
        had = {a.annotator for a in self._on(item) if a.closed in (None, "skipped")}
        free = [
            name
            for name in self._active
            if name in among and name not in had and (name, item.question_id) not in self._sighted
        ]
        return sorted(
            free, key=lambda name: (self._given[name, "baseline"], self._rank(item, name))
        )

    def ask_for_answers(
        self, items: Iterable[Item], among: Collection[str], each: int
    ) -> list[Item]:
        """Fill each item up to its blind answers. Gives those for which too few people qualify."""
        stuck = []
        for item in items:
            missing, free = max(0, each - len(self.answering(item))), self.may_answer(item, among)
            if len(free) < missing:
                stuck.append(item)
            for name in free[:missing]:
                self._give(item, name, "baseline")
        return stuck

    def share_out(self, started: Collection[str], *, everyone: bool) -> None:
        """Move open votes from the longest queues to newcomers, or to `everyone` with a short one.
        Tasks that are `started`, by their key, stay."""
        even = sum(len(self.open[name]) for name in self._active) / max(1, len(self._active))
        for taker in self._active if everyone else self._newcomers:
            for repeats_allowed in (False, True):
                offers = {
                    name: [a for a in self.open[name].values() if a.purpose == "vote"]
                    for name in self._active
                    if len(self.open[name]) > even
                }
                while offers and len(self.open[taker]) < math.ceil(even):
                    giver = max(offers, key=lambda name: len(self.open[name]))
                    if not offers[giver] or len(self.open[giver]) <= len(self.open[taker]) + 1:
                        del offers[giver]
                        continue
                    a = offers[giver].pop()
                    item = self._judged[a.item].item
                    fresh = repeats_allowed or not (
                        self._met[taker, item.question_id] or self._met_sibling(item, taker)
                    )
                    if fresh and a.key not in started and taker in self._may_vote(item):
                        self._recall(a)
                        self._give(item, taker, "vote")

    def mix_in_known(self, known: Sequence[tuple[Item, str]]) -> None:
        """Give practice to those who are practising, and checks to those with votes to hide them
        among. `known` items come with their answers, the most trusted first."""
        for name, person in self._people.items():
            if person.crowd:
                continue
            purpose: Purpose = "practice" if person.state == "practising" else "check"
            wanted, offered = self._settings.practice_items - self._given[name, "practice"], known
            if purpose == "check":
                share, open_ = self._settings.check_share, self.open[name].values()
                waiting = Counter(a.purpose for a in open_)
                due = int(share * self._given[name, "vote"]) - self._given[name, "check"]
                wanted = min(due, math.ceil(2 * share * waiting["vote"]) - waiting["check"])
                # Each kind has its own project, in which a lone check would stand out.
                kinds = {self._judged[a.item].item.kind for a in open_ if a.purpose == "vote"}
                offered = [pair for pair in known if pair[0].kind in kinds]
            for item, answer in offered:
                if wanted <= 0:
                    break
                question = name, item.question_id
                met = self._met[question] or (purpose == "check" and self._met_sibling(item, name))
                if not met and question not in self._blind:
                    self._give(item, name, purpose, answer)
                    wanted -= 1
