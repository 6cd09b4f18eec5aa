"""`verify`: the verdicts, how far the annotators agree, and what to look at again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median

from firsthand.schemas import RIGHT, VIDEO_FAULTS, Estimate
from firsthand.schemas.scenarios import in_order
from firsthand.stats import Agreement, PairAgreement, agreement, pairwise_cohen
from firsthand.verify.first_votes import first_round
from firsthand.verify.item_verdicts import Judged, judge, most_answers, weigh
from firsthand.verify.verdicts import UNFIT, VERDICTS, verdict_rules
from firsthand.workspace import Settings, Workspace

# A unit, an annotator and a label.
_Row = tuple[str, str, int | str]
_Columns = tuple[list[str], list[str], list[int | str]]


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
    return Measured(_group([], _columns([]), 0), {}, {}, {}, {}, [], None)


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
) -> Verified:
    """The figures of `verify`, for items that are already judged.

    Args:
        judged: The items to measure, as `judge` gives them.
        settings: The workspace's settings, for the seed and the rule on third votes.
        suspects: How many of the answers that are most likely to be wrong to list.
        first: The items as `first_round` gives them. The default is `judged`, which is right only
            if no item was rewritten, edited or withdrawn.
        released: The ids of the released items. The default is the accepted and corrected ones.
    """
    kept = [e for e in judged if (e.verdict.answer if released is None else e.item.id in released)]
    present = _measure(judged, settings)

    def measure(entries: Sequence[Judged]) -> Measured:
        return present if list(entries) == list(judged) else _measure(entries, settings)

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
        first_round=measure(judged if first is None else first),
        released=measure(kept),
    )


def measured_votes(judged: Sequence[Judged], settings: Settings) -> Sequence[Judged]:
    """A third vote that is asked for only on disagreement is left out: it would bias agreement."""
    if not settings.annotate.early:
        return judged
    return [entry._replace(votes=entry.votes[:2]) for entry in judged]


def agreement_of(judged: Sequence[Judged], settings: Settings) -> GroupAgreement:
    """The agreement on these items as one group."""
    measured = measured_votes(judged, settings)
    return _group(measured, _columns(map(_rows, measured)), settings.seed)


def _measure(judged: Sequence[Judged], settings: Settings) -> Measured:
    measured = measured_votes(judged, settings)
    tables = {entry.item.id: _rows(entry) for entry in measured}

    def group(members: Sequence[Judged]) -> GroupAgreement:
        return _group(members, _columns(tables[entry.item.id] for entry in members), settings.seed)

    overall = group(measured)

    def by(name: Callable[[Judged], str | None]) -> dict[str, GroupAgreement]:
        groups = defaultdict(list)
        for entry in measured:
            if key := name(entry):
                groups[key].append(entry)
        return {
            key: overall if len(groups[key]) == len(measured) else group(groups[key])
            for key in in_order(groups)
        }

    return Measured(
        overall=overall,
        kinds=by(lambda entry: entry.item.kind),
        scenarios=by(lambda entry: entry.item.group),
        sources=by(lambda entry: entry.item.source),
        rounds=by(lambda entry: str(entry.votes[0].round) if entry.votes else None),
        pairs=pairwise_cohen(*_columns(tables.values()), seed=settings.seed),
        times=_times(judged, settings.seed),
    )


def _rows(entry: Judged) -> list[_Row]:
    return [
        (unit, vote.annotator, label)
        for vote in entry.votes
        for unit, label in verdict_rules(entry.item.kind).labels(entry.item, vote).items()
    ]


def _columns(tables: Iterable[list[_Row]]) -> _Columns:
    rows = [row for table in tables for row in table]
    return [row[0] for row in rows], [row[1] for row in rows], [row[2] for row in rows]


def _group(judged: Sequence[Judged], table: _Columns, seed: int) -> GroupAgreement:
    units, _, answers = table
    votes = [vote for entry in judged for vote in entry.votes]
    verdicts = Counter(entry.verdict.name for entry in judged)
    return GroupAgreement(
        items=len(judged),
        verdicts={name: verdicts[name] for name in VERDICTS},
        answer=agreement(units, answers, categories=most_answers(judged), seed=seed),
        fit=agreement([v.item for v in votes], [v.fits for v in votes], categories=2, seed=seed),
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
