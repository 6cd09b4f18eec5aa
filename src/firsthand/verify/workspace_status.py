"""`status`: where a workspace stands."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from firsthand.schemas import BUILDER, RIGHT, VOTES_PER_ITEM, Ruling
from firsthand.schemas.kind_rules import in_kind_order
from firsthand.schemas.scenarios import in_order
from firsthand.schemas.vote import WORKING_STATES
from firsthand.verify.item_verdicts import Judged, judge, kinds_left_out
from firsthand.verify.outdated_items import OutOfDate, out_of_date
from firsthand.verify.verdicts import UNFIT, VERDICTS, VerdictRules, verdict_rules, votes_needed
from firsthand.workspace import Settings, Spending, Workspace, counts
from firsthand.workspace.edits import DROPPED, KEPT, UNREVIEWED
from firsthand.workspace.items import NOT_HERE
from firsthand.workspace.replies import ReplyStore

NO_FOOTAGE = "without footage"

Asked = Mapping[tuple[str, str], int]
"""The number of open tasks, by item and purpose."""


@dataclass(frozen=True)
class Workload:
    """`seconds` is the person's median time on a task, and `hours_left` follows from it."""

    state: str
    done: int
    open: int
    skipped: int
    seconds: float | None
    hours_left: float | None


@dataclass(frozen=True)
class Status:
    """`scenarios` counts the items of each by verdict. `unassigned` votes and rulings await a
    push. `hours_left` is the team's work on open and unassigned tasks, at its pace so far.
    `kinds` counts the `items` of each kind. Those of a kind whose plug-in is missing are counted,
    but have no verdict. `baseline` counts the blind human answers, and is
    None until there is a verified item to take them on. `narrated` counts the videos that
    have narration, with or without footage. `declined` counts the steps that a model answered
    with "not here", which are not in `dropped`. `review` counts the `items` that are unreviewed
    and kept, and the withdrawn ones as dropped. `unsent_questions` counts the items of
    `construct questions` that no push has sent, and so are not in `items`: those that are
    unreviewed, kept, and without footage. `questions` counts every source question, and
    `spare_questions` those that are not withdrawn, and in neither `items` nor the unsent.
    `unsent_items` counts the unreviewed and the kept `items` that await their first push."""

    name: str
    models: dict[str, str]
    videos: int
    seconds: float
    utterances: int
    questions: int
    items: int
    kinds: dict[str, int]
    malformed: int
    withdrawn: int
    unassigned: int
    votes: int
    votes_saved: int
    baseline: int | None
    hours_left: float | None
    rounds: int
    sources: list[str]
    scenarios: dict[str, dict[str, int]]
    annotators: dict[str, Workload]
    dropped: dict[str, int]
    spent: Spending
    releases: list[str]
    narrated: int = 0
    declined: int = 0
    out_of_date: list[OutOfDate] = field(default_factory=list)
    review: dict[str, int] = field(default_factory=dict)
    unsent_questions: dict[str, int] = field(default_factory=dict)
    spare_questions: int = 0
    unsent_items: dict[str, int] = field(default_factory=dict)


def status(workspace: Workspace) -> Status:
    """Count a workspace's footage, items, verdicts, open tasks and spending. It changes nothing.

    Args:
        workspace: The workspace to describe.
    """
    db, withdrawn = workspace.db, workspace.items.withdrawn()
    states: dict[str, str] = {n: p.state for n, p in workspace.ballots.annotators().items()}
    if counts.was_assigned(db, BUILDER):
        states[BUILDER] = "active"
    excluded = [name for name, state in states.items() if state == "excluded"]
    usable = workspace.items.count_kinds().keys() - set(kinds_left_out(workspace))
    reviewed = [kind for kind in usable if not verdict_rules(kind).blind]
    count = partial(counts.tallies, withdrawn=withdrawn, excluded=excluded, reviewed=reviewed)
    tallying = db.meanwhile(partial(count, half=0))

    working = {name for name, state in states.items() if state in WORKING_STATES}
    waiting = [task for task in counts.open_tasks(db, withdrawn) if task[1] in working]
    asked = Counter((item, purpose) for item, _, purpose in waiting)
    loads, usual = _workloads(workspace, states, Counter(name for _, name, _ in waiting))
    videos, seconds = counts.footage(db)
    out_of_play = counts.questions_out_of_play(db, withdrawn)

    # Each half of the items is judged while the next query runs on another core.
    first, tallying = tallying.result(), db.meanwhile(partial(count, half=1))
    judged = _judged_by_example(workspace, first, usable, asked)
    second, spent = tallying.result(), db.meanwhile(lambda other: ReplyStore(other).spending())
    judged += _judged_by_example(workspace, second, usable, asked)
    if workspace.settings.annotate.method != "majority":  # weights depend on all the votes
        judged = [(entry, 1) for entry in judge(workspace)]
    tallies = first + second
    verdicts, kinds = Counter[tuple[str, str]](), Counter[str]()
    for tally in tallies:
        kinds[tally.kind] += len(tally.items)
    unassigned = saved = 0
    for entry, alike in judged:
        verdicts[entry.item.group, entry.verdict.name] += alike
        unassigned += alike * _unassigned(entry, workspace.settings, asked)
        if entry.verdict.name != "pending":
            saved += alike * max(0, VOTES_PER_ITEM - len(entry.votes))
    assigned_hours = sum(load.hours_left or 0 for load in loads.values())
    accepted = {entry.item.kind for entry, _ in judged if entry.verdict.name == "accepted"}
    answerable = any(verdict_rules(kind).has_baseline for kind in accepted)
    dropped = workspace.items.drop_counts()
    declined = dropped.pop(NOT_HERE, 0)
    kept = workspace.edits.reviewed().intersection(chain.from_iterable(t.items for t in tallies))
    unvoted = (item for tally in tallies if not tally.stances for item in tally.items)
    to_send = counts.never_sent(db, unvoted) if unassigned else set()
    unsent = _unsent_questions(workspace)
    return Status(
        name=workspace.settings.name,
        models=workspace.settings.models.model_dump(exclude_none=True),
        videos=videos,
        seconds=seconds,
        utterances=workspace.items.count_utterances(),
        questions=workspace.items.count_source_questions(),
        items=kinds.total(),
        kinds={kind: kinds[kind] for kind in in_kind_order(kinds)},
        malformed=len(workspace.items.malformed()),
        withdrawn=len(withdrawn),
        unassigned=unassigned,
        votes=counts.counted_votes(tallies),
        votes_saved=saved,
        baseline=len(workspace.ballots.baseline()) if answerable else None,
        hours_left=None if usual is None else assigned_hours + unassigned * usual / 3600,
        rounds=counts.rounds(db),
        sources=sorted(workspace.items.sources()),
        scenarios={
            group: {name: verdicts[group, name] for name in VERDICTS}
            for group in in_order({group for group, _ in verdicts})
        },
        annotators=loads,
        dropped=dropped,
        declined=declined,
        spent=spent.result(),
        releases=sorted(p.parent.name for p in workspace.releases.glob("[!.]*/manifest.json")),
        narrated=len(workspace.footage.narrated()),
        out_of_date=out_of_date(workspace),
        review={UNREVIEWED: kinds.total() - len(kept), KEPT: len(kept), DROPPED: len(withdrawn)},
        unsent_questions=unsent,
        unsent_items={UNREVIEWED: len(to_send - kept), KEPT: len(to_send & kept)},
        spare_questions=out_of_play - sum(unsent.values()),
    )


def _unsent_questions(workspace: Workspace) -> dict[str, int]:
    unsent = counts.unsent_questions(workspace.db, workspace.items.withdrawn())
    filmed = {item for item, has_footage in unsent.items() if has_footage}
    kept = len(filmed & workspace.edits.reviewed()) if filmed else 0
    return {UNREVIEWED: len(filmed) - kept, KEPT: kept, NO_FOOTAGE: len(unsent) - len(filmed)}


def _judged_by_example(
    workspace: Workspace, tallies: Sequence[counts.Tally], kinds: Container[str], asked: Asked
) -> list[tuple[Judged, int]]:
    """Verdicts by majority, each with the number of items that it stands for."""
    tallies = [tally for tally in tallies if tally.kind in kinds]
    alike = {items[0]: len(items) for items in _alike(workspace, tallies, asked)}
    return [(entry, alike[entry.item.id]) for entry in judge(workspace, "majority", only=alike)]


def majority_verdicts(workspace: Workspace, item_ids: Sequence[str]) -> dict[str, str]:
    """The names of these items' verdicts by majority. Few of the items are read.

    Args:
        workspace: The workspace that holds them.
        item_ids: The items. Those that `judge` leaves out get no verdict.
    """
    people = workspace.ballots.annotators()
    excluded = (name for name in people if people[name].state == "excluded")
    usable = workspace.items.count_kinds().keys() - set(kinds_left_out(workspace))
    reviewed = (kind for kind in usable if not verdict_rules(kind).blind)
    withdrawn = workspace.items.withdrawn(among=item_ids)
    tallies = counts.tallies(workspace.db, withdrawn, excluded, reviewed, item_ids)
    found = _alike(workspace, [tally for tally in tallies if tally.kind in usable], Counter())
    alike = {items[0]: items for items in found}
    judged = judge(workspace, "majority", only=alike)
    return {id_: verdict.name for item, _, verdict in judged for id_ in alike[item.id]}


def _alike(workspace: Workspace, tallies: Sequence[counts.Tally], asked: Asked) -> list[list[str]]:
    """The items, in lists that must have one verdict by majority and the same tasks open.

    Only the first of each list then has to be read.
    """
    made = workspace.ballots.rulings_on(item for tally in tallies for item in _doubted(tally))
    revisions = dict(workspace.items.column("revision", (item for item, _ in made)))
    rulings = {item: made[item, revision] for item, revision in made if revision == revisions[item]}
    answers = dict(workspace.items.column("answer", rulings))
    special = rulings.keys() | {item for item, _ in asked}
    alike: defaultdict[object, list[str]] = defaultdict(list)
    for tally in tallies:
        if (sort := _sort(tally)) is None:
            alike.update({item: [item] for item in tally.items})
            continue
        if usual := [item for item in tally.items if item not in special]:
            alike[sort] += usual
        for item in special.intersection(tally.items):
            tasks = asked.get((item, "vote")), asked.get((item, "adjudicate"))
            ruled = item in rulings and _ruling_sort(rulings[item], tally.kind, answers[item])
            alike[sort, tasks, ruled].append(item)
    return list(alike.values())


def _doubted(tally: counts.Tally) -> list[str]:
    """Its items, if they can be disputed. No ruling counts against a majority for the draft."""
    return [] if 2 * tally.stances.count(True) > len(tally.stances) else tally.items


def _sort(tally: counts.Tally) -> object:
    """What the verdict of these items follows from, or None if each has to be read.

    Where only the answers count, their counts settle it. But if another answer than the draft's
    has a majority, the item's own words say whether it may be corrected.
    """
    votes, backing = len(tally.stances), tally.stances.count(True)
    others = [said for said in tally.stances if said not in (True, None, UNFIT)]
    if votes > VOTES_PER_ITEM or len(set(others)) < len(others):
        return None
    if votes and not verdict_rules(tally.kind).answer_only:
        return None
    return tally.kind, tally.group, votes, backing, len(others)


def _ruling_sort(ruling: Ruling, kind: str, answer: str) -> object:
    """Rulings that keep the draft's `answer` end alike, unless the kind has a say in that. Any
    other is a sort of its own."""
    rules = verdict_rules(kind)
    keeps = ruling.action == "pick" and ruling.answer == (answer if rules.blind else RIGHT)
    return True if keeps and type(rules).adjudicate is VerdictRules.adjudicate else ruling.item


def _workloads(
    workspace: Workspace, states: Mapping[str, str], open_: Counter[str]
) -> tuple[dict[str, Workload], float | None]:
    """Each person's, and the team's median seconds on a task."""
    db = workspace.db
    usual, skipped = counts.pace(db).seconds, counts.skips(db)
    loads = {}
    for name, state in states.items():
        done, seconds = counts.pace(db, name)
        left = None if usual is None else open_[name] * (seconds or usual) / 3600
        loads[name] = Workload(state, done, open_[name], skipped[name], seconds, left)
    return loads, usual


def _unassigned(entry: Judged, settings: Settings, asked: Asked) -> int:
    item, votes, verdict = entry
    if verdict.name == "disputed":
        return not asked[item.id, "adjudicate"]
    if verdict.name != "pending" or item.group in settings.release.unverified:
        return 0
    needed = votes_needed(item, votes, early=settings.annotate.early)
    return max(0, needed - len(votes) - asked[item.id, "vote"])
