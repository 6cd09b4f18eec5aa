"""`verify`: the verdicts, how far the annotators agree, and what to look at again."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import compress
from statistics import median

import numpy as np

from firsthand.schemas import RIGHT, VIDEO_FAULTS, Estimate
from firsthand.schemas.scenarios import in_order
from firsthand.stats import Agreement, PairAgreement, agreement, pairwise_cohen
from firsthand.stats.codes import Mask, encode
from firsthand.verify.first_votes import first_round
from firsthand.verify.item_verdicts import Judged, count_answers, judge, weigh
from firsthand.verify.verdicts import UNFIT, VERDICTS, verdict_rules
from firsthand.workspace import Settings, Workspace


@dataclass(frozen=True)
class GroupAgreement:
    """The verdicts and agreement of one group of items, such as a kind, a scenario or a round.

    `answer` is the agreement on the labels that the items' kind gives to votes, such as the option
    picked or whether a reference is right. `fit` is the agreement on whether the item fits.
    """

    items: int
    verdicts: dict[str, int]
    answer: Agreement
    fit: Agreement


@dataclass(frozen=True)
class Times:
    """The marks on the items that have two or more. `alpha` is Krippendorff's, at the interval
    level, and `spread` the median seconds from an item's first mark to its last."""

    items: int
    marks: int
    alpha: Estimate
    spread: float


@dataclass(frozen=True)
class Suspect:
    """An item that goes into a release, with the model's probability that its answer is wrong."""

    item: str
    votes: str
    doubt: float
    rival: str | None


@dataclass(frozen=True)
class Measured:
    """The agreement on one set of votes: in all, by group, by pair of annotators and on times."""

    overall: GroupAgreement
    kinds: dict[str, GroupAgreement]
    scenarios: dict[str, GroupAgreement]
    sources: dict[str, GroupAgreement]
    rounds: dict[str, GroupAgreement]
    pairs: list[PairAgreement]
    times: Times | None


def _nothing_measured() -> Measured:
    none = agreement([], [])
    overall = GroupAgreement(0, dict.fromkeys(VERDICTS, 0), none, none)
    return Measured(overall, {}, {}, {}, {}, [], None)


@dataclass(frozen=True)
class Verified:
    """`first_round` is the agreement to report. It is on the votes as they were first cast, and
    includes items that were later rewritten, edited or withdrawn. `released` is on the accepted
    and corrected items alone. `overall` and its like are on every item's present revision.

    `cast_by` counts votes by who or what cast them, and `seen_before` those whose annotator
    had already met the question. With `first_two`, agreement is on each item's first two votes.
    An item belongs to the round in which it was first voted on. `tags` counts the votes that name
    each fault of a video."""

    overall: GroupAgreement
    kinds: dict[str, GroupAgreement]
    scenarios: dict[str, GroupAgreement]
    sources: dict[str, GroupAgreement]
    rounds: dict[str, GroupAgreement]
    pairs: list[PairAgreement]
    first_two: bool
    decided_by: dict[str, int]
    cast_by: dict[str, int]
    seen_before: int
    disputed: list[str]
    suspects: list[Suspect]
    times: Times | None
    tags: dict[str, int]
    first_round: Measured = field(default_factory=_nothing_measured)
    released: Measured = field(default_factory=_nothing_measured)


def verify(workspace: Workspace, *, method: str | None = None, suspects: int = 20) -> Verified:
    """Give each item its verdict, and measure how far the annotators agree.

    Verdicts follow from the stored votes, so this changes nothing and is never out of date.

    Args:
        workspace: The workspace whose votes are read.
        method: `majority`, or `model` to weigh votes by each annotator's skill. The default is
            the setting `annotate.method`.
        suspects: How many of the answers that are most likely to be wrong to list.
    """
    judged = judge(workspace, method)
    return summarise(judged, workspace.settings, suspects, first=first_round(workspace, judged))


def summarise(
    judged: Sequence[Judged],
    settings: Settings,
    suspects: int = 0,
    *,
    first: Sequence[Judged] | None = None,
    released: Collection[str] | None = None,
    pairs: bool = True,
) -> Verified:
    """The figures of `verify`, for items that are already judged.

    Args:
        judged: The items to measure, as `judge` gives them.
        settings: The workspace's settings, for the seed and the rule on third votes.
        suspects: How many of the answers that are most likely to be wrong to list.
        first: The items as `first_round` gives them. The default is `judged`, which is right only
            if no item was rewritten, edited or withdrawn.
        released: The ids of the released items. The default is the accepted and corrected ones.
        pairs: Whether to measure each pair of annotators, which takes about half of the time.
    """
    kept = [bool(e.verdict.answer) if released is None else e.item.id in released for e in judged]
    table = _VoteTable(judged, settings)
    present = at_first = table.measure(table.every_item, pairs)
    if first is not None and list(first) != list(judged):
        first_table = _VoteTable(first, settings)
        at_first = first_table.measure(first_table.every_item, pairs)

    votes = [vote for entry in judged for vote in entry.votes]
    tags = Counter(tag for vote in votes for tag in vote.tags)
    decided = (e.verdict.by for e in judged if e.verdict.name not in ("pending", "disputed"))
    return Verified(
        **vars(present),
        first_two=settings.annotate.early,
        decided_by=dict(sorted(Counter(decided).items())),
        cast_by=dict(sorted(Counter(vote.cast_by for vote in votes).items())),
        seen_before=sum(vote.seen_before for vote in votes),
        disputed=[entry.item.id for entry in judged if entry.verdict.name == "disputed"],
        suspects=_suspects(judged)[:suspects] if suspects > 0 else [],
        tags={tag: tags[tag] for tag in VIDEO_FAULTS if tags[tag]},
        first_round=at_first,
        released=present if all(kept) else table.measure(np.array(kept), pairs),
    )


def measured_votes(judged: Sequence[Judged], settings: Settings) -> Sequence[Judged]:
    """A third vote that is asked for only on disagreement is left out: it would bias agreement."""
    if not settings.annotate.early:
        return judged
    return [entry._replace(votes=entry.votes[:2]) for entry in judged]


def first_and_released(
    first: Sequence[Judged], judged: Sequence[Judged], released: Collection[str], settings: Settings
) -> tuple[GroupAgreement, GroupAgreement]:
    """The overall agreement in the first round, and on the items with the `released` ids."""
    table = _VoteTable(judged, settings)
    first_table = table if list(first) == list(judged) else _VoteTable(first, settings)
    kept = np.array([entry.item.id in released for entry in judged], bool)
    return first_table.group(first_table.every_item), table.group(kept)


class _VoteTable:
    """The measured votes on some items as columns, from which any group of them is cut.

    A group is given as a mask over the items. `_owners` has the place of the item that each label
    is on, and `_voted` that of each vote.
    """

    def __init__(self, judged: Sequence[Judged], settings: Settings) -> None:
        self._judged, self._seed = judged, settings.seed
        self.every_item: Mask = np.ones(len(judged), bool)
        owners, units, annotators, labels, voted, fits = [], [], [], [], [], []
        for place, (item, votes, _) in enumerate(measured_votes(judged, settings)):
            rules = verdict_rules(item.kind)
            for vote in votes:
                voted.append(place)
                fits.append(vote.fits)
                for unit, label in rules.labels(item, vote).items():
                    owners.append(place)
                    units.append(unit)
                    annotators.append(vote.annotator)
                    labels.append(label)
        self._owners, self._units = np.array(owners, int), encode(units)[1]
        self._annotators, self._labels = np.array(annotators, object), np.array(labels, object)
        self._voted, self._fits = np.array(voted, int), np.array(fits, bool)
        self._verdicts = np.array([VERDICTS.index(entry.verdict.name) for entry in judged], int)
        self._answers = np.array([count_answers(entry.item) for entry in judged], int)

    def group(self, members: Mask) -> GroupAgreement:
        rows, votes, seed = members[self._owners], members[self._voted], self._seed
        verdicts = np.bincount(self._verdicts[members], minlength=len(VERDICTS)).tolist()
        most = int(self._answers[members].max(initial=0))
        return GroupAgreement(
            items=int(members.sum()),
            verdicts=dict(zip(VERDICTS, verdicts, strict=True)),
            answer=agreement(self._units[rows], self._labels[rows], categories=most, seed=seed),
            fit=agreement(self._voted[votes], self._fits[votes], categories=2, seed=seed),
        )

    def measure(self, members: Mask, pairs: bool) -> Measured:
        entries, overall = list(compress(self._judged, members)), self.group(members)

        def by(name_of: Callable[[Judged], str | None]) -> dict[str, GroupAgreement]:
            names = [name_of(entry) for entry in entries]
            column = np.full(len(members), None, object)
            column[members] = names
            sizes = Counter(filter(None, names))
            return {
                name: overall if sizes[name] == len(entries) else self.group(column == name)
                for name in in_order(sizes)
            }

        rows = members[self._owners]
        columns = self._units[rows], self._annotators[rows], self._labels[rows]
        return Measured(
            overall=overall,
            kinds=by(lambda entry: entry.item.kind),
            scenarios=by(lambda entry: entry.item.group),
            sources=by(lambda entry: entry.item.source),
            rounds=by(lambda entry: str(entry.votes[0].round) if entry.votes else None),
            pairs=pairwise_cohen(*columns, seed=self._seed) if pairs else [],
            times=_times(entries, self._seed),
        )


def _times(judged: Sequence[Judged], seed: int) -> Times | None:
    marked = ([vote.time for vote in entry.votes if vote.time is not None] for entry in judged)
    if not (paired := [marks for marks in marked if len(marks) > 1]):
        return None
    items = [number for number, marks in enumerate(paired) for _ in marks]
    found = agreement(items, [t for marks in paired for t in marks], level="interval", seed=seed)
    spread = median(max(marks) - min(marks) for marks in paired)
    return Times(len(paired), len(items), found.alpha, round(spread, 3))


def _suspects(judged: Sequence[Judged]) -> list[Suspect]:
    posterior, found = weigh(judged).posterior, []
    for item, votes, verdict in judged:
        rules = verdict_rules(item.kind)
        if not verdict.answer or verdict.by not in ("majority", "model") or rules.by_parts:
            continue
        kept, odds = verdict.answer if rules.blind else RIGHT, dict(posterior[item.id])
        doubt = 1 - odds.pop(kept, 0)
        rival = max(odds, key=odds.__getitem__, default=None)
        if rival:
            rival = "does not fit" if rival == UNFIT else rules.answer_in_words(item, rival)
        agreeing = sum(vote.fits and vote.answer == kept for vote in votes)
        found.append(Suspect(item.id, f"{agreeing} to {len(votes) - agreeing}", doubt, rival))
    return sorted(found, key=lambda suspect: (-suspect.doubt, suspect.item))
