"""`annotate quality`: how well each person works."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import permutations
from operator import truediv
from statistics import median

from firsthand.schemas import Annotator, Estimate, Item, Verdict, Vote
from firsthand.schemas.item import seconds_shown
from firsthand.stats import proportion
from firsthand.verify.item_verdicts import Judged, kinds_left_out, weigh
from firsthand.verify.verdicts import verdict_rules
from firsthand.workspace import Workspace
from firsthand.workspace.ballots import current_acts

# A flag needs a gap that matters, and a 99.9% interval clear of it, since a team makes many tests.
_Z, _GAP = 3.29, 0.1


@dataclass(frozen=True)
class Quality:
    """One person's figures. `skill` is the model's probability that a vote of theirs is right.

    `agreement` is with each other voter on the same items. `time_ratio` is the median of time
    taken over clip length, and `rushed` the share of answers given before the clip could end.
    `position` (from 1) is the place they pick most; `lure` is their share on items that have one.
    `mark_offset` is the median of how many seconds later than each other voter they mark a time.
    """

    annotator: str
    state: str
    votes: int
    skill: float | None
    checks: int
    check_accuracy: Estimate
    practice: int
    practice_accuracy: Estimate
    agreement: Estimate
    median_seconds: float | None
    time_ratio: float | None
    rushed: Estimate
    position: int | None
    position_share: Estimate
    lure: Estimate
    mark_offset: float | None
    missed: list[str]
    flags: list[str]


@dataclass
class _Counts:
    """For each measure, whether each occasion was a hit."""

    hits: defaultdict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    votes: list[tuple[Item, Vote]] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    clip_seconds: list[float] = field(default_factory=list)
    offsets: list[float] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)

    def share(self, measure: str) -> Estimate:
        return proportion(sum(self.hits[measure]), len(self.hits[measure]))


def quality(
    workspace: Workspace, items: Iterable[Item] | None = None, history: Iterable[Vote] | None = None
) -> list[Quality]:
    """Measure every annotator, and list them best first.

    Excluded people are measured too, so that the decision to exclude them can be reviewed.

    Args:
        workspace: The workspace whose votes are read.
        items: Stored items that the caller has read already. Others are read as they are needed.
        history: Every stored vote, if the caller has read them already.
    """
    people = workspace.ballots.annotators()
    current = {(i.id, i.revision): i for i in (workspace.items.all() if items is None else items)}
    earlier = cache(workspace.items.revision)
    expected = workspace.ballots.expected_answers()
    vouched = workspace.ballots.vouched()
    counts, missing = {name: _Counts() for name in people}, kinds_left_out(workspace)
    together: defaultdict[tuple[str, int], list[Vote]] = defaultdict(list)
    history = workspace.ballots.history() if history is None else history
    for vote in (v for v in current_acts(history) if v.purpose != "baseline"):
        key, own = (vote.item, vote.revision), counts[vote.annotator]
        item = current.get(key) or earlier(*key)
        if item.kind in missing:
            continue
        own.votes.append((item, vote))
        if vote.purpose == "vote":
            together[key].append(vote)
        if known := vouched.get(key) or expected.get(vote.task):
            own.hits["practice" if vote.purpose == "practice" else "check"].append(
                vote.answer == known
            )
            if vote.answer != known:
                own.missed.append(item.id)
        if item.lure:
            own.hits["lure"].append(vote.answer == item.lure)
            rest = (o.id for o in item.options if o.id not in (item.answer, item.lure))
            own.hits["stray"] += [vote.answer == other for other in rest]
        if vote.seconds is not None:
            own.seconds.append(vote.seconds)
            own.clip_seconds.append(length := seconds_shown(item))
            own.hits["rushed"].append(vote.seconds < length)
    for key, votes in together.items():
        item = current.get(key) or earlier(*key)
        said = {vote.annotator: verdict_rules(item.kind).labels(item, vote) for vote in votes}
        for vote, other in permutations(votes, 2):
            if people[other.annotator].state != "excluded":
                own, theirs = counts[vote.annotator], said[other.annotator]
                own.hits["agreement"] += [
                    theirs.get(u) == x for u, x in said[vote.annotator].items()
                ]
                if vote.time is not None and other.time is not None:
                    own.offsets.append(vote.time - other.time)

    # Earlier revisions too: the items that were rewritten are those on which people differed.
    pending = Verdict(name="pending")
    skill = weigh(
        [Judged(current.get(k) or earlier(*k), v, pending) for k, v in together.items()],
        by_revision=True,
    ).skill
    rows = [_row(person, counts, skill.get(name)) for name, person in people.items()]
    return sorted(rows, key=lambda row: (row.skill is None, -(row.skill or 0), row.annotator))


def _row(person: Annotator, counts: Mapping[str, _Counts], skill: float | None) -> Quality:
    own = counts[person.name]
    placed = [(item, vote.position) for item, vote in own.votes if vote.position is not None]
    favourite = next((p for p, _ in Counter(p for _, p in placed).most_common(1)), None)
    own.hits["position"] = [position == favourite for _, position in placed]
    chance = sum(1 / len(item.options) for item, _ in placed) / max(1, len(placed))
    others = [other for name, other in counts.items() if name != person.name]
    return Quality(
        annotator=person.name,
        state=person.state,
        votes=sum(vote.purpose == "vote" for _, vote in own.votes),
        skill=skill,
        checks=len(own.hits["check"]),
        check_accuracy=own.share("check"),
        practice=len(own.hits["practice"]),
        practice_accuracy=own.share("practice"),
        agreement=own.share("agreement"),
        median_seconds=median(own.seconds) if own.seconds else None,
        time_ratio=median(map(truediv, own.seconds, own.clip_seconds)) if own.seconds else None,
        rushed=own.share("rushed"),
        position=None if favourite is None else favourite + 1,
        position_share=own.share("position"),
        lure=own.share("lure"),
        mark_offset=round(median(own.offsets), 3) if own.offsets else None,
        missed=own.missed,
        flags=_flags(own, others, chance),
    )


def _flags(own: _Counts, others: Sequence[_Counts], chance: float) -> list[str]:
    def usual(measure: str) -> float | None:
        shares = [share for other in others if (share := other.share(measure).value) is not None]
        return median(shares) if shares else None

    def past(measure: str, norm: float | None, side: int) -> bool:
        found = proportion(sum(own.hits[measure]), len(own.hits[measure]), _Z)
        if norm is None or found.value is None or found.low is None or found.high is None:
            return False
        return side * (found.value - norm) > _GAP and not found.low <= norm <= found.high

    # Someone who guesses picks the lure too, but no more than any other wrong option.
    lure = max(usual("lure") or 0, own.share("stray").value or 0)
    tests = {
        "misses checks": past("check", usual("check"), -1),
        "disagrees": past("agreement", usual("agreement"), -1),
        "rushes": past("rushed", usual("rushed"), +1),
        "favours a position": past("position", chance, +1),
        "follows the lure": past("lure", lure, +1),
    }
    return [flag for flag, raised in tests.items() if raised]
