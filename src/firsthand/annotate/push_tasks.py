"""`annotate push`: read what was done, plan a round, and bring each project up to date."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from firsthand.annotate.api_client import connect
from firsthand.annotate.assignments import RoundPlan, spread
from firsthand.annotate.clips import delete_outdated_clips, prepare_clips
from firsthand.annotate.crowd_desk import CrowdDesk, crowd_warnings
from firsthand.annotate.crowd_records import CrowdStore
from firsthand.annotate.form import installed_forms, items_on_hold
from firsthand.annotate.form_wording import FormWording
from firsthand.annotate.kept_items import awaiting_review
from firsthand.annotate.project_sync import ProjectSync, Queue
from firsthand.annotate.pull_votes import read_projects
from firsthand.annotate.team import end_practice, known_answers
from firsthand.annotate.vote_recorder import Pulled
from firsthand.schemas import VOTES_PER_ITEM, FirsthandError, Item, Progress, quiet
from firsthand.schemas.vote import WORKING_STATES
from firsthand.verify import Judged, judge, out_of_date
from firsthand.verify.item_verdicts import questions_to_vote_on
from firsthand.workspace import Workspace


@dataclass(frozen=True)
class Pushed:
    """`items` had votes asked for in this round, and `assigned` counts its tasks by purpose.

    `tasks` were sent, which includes any that an interrupted push left unsent. `repeats` went to
    someone who has met the question before. `held_back` says why an item got no one.
    `for_crowd` counts the votes that wait for crowd workers, and is None with no open crowd.
    A push of `reviewed` items leaves out those that are `unreviewed`, and the kept ones that are
    `waiting_for_siblings`.
    """

    round: int
    items: int
    tasks: int
    assigned: dict[str, int]
    recalled: int
    repeats: int
    queues: list[Queue]
    held_back: dict[str, str]
    notes: list[str]
    pulled: Pulled
    for_crowd: int | None = None
    unreviewed: int = 0
    waiting_for_siblings: int = 0


def push(
    workspace: Workspace,
    *,
    limit: int | None = None,
    questions: bool = False,
    rebalance: bool = False,
    reviewed: bool = False,
    progress: Progress = quiet,
) -> Pushed:
    """Store new answers, then ask for the votes and rulings that are missing. Safe to repeat.

    Args:
        workspace: The workspace whose items are sent.
        limit: The most items to have in annotation, earlier pushes included. It is rounded up to
            whole sets.
        questions: Also send source questions as they are. They go anyway if the workspace holds
            nothing else.
        rebalance: Move open tasks from long queues to short ones.
        reviewed: Begin only on items that the builder has kept. A matched set waits until each of
            its items is kept or dropped.
        progress: Receives a line for each step.
    """
    if limit is not None and limit < 1:
        raise FirsthandError("--limit must be 1 or more.")
    _check_ready(workspace, questions)
    crowd = CrowdStore(workspace)
    with workspace.exclusive("annotate"), connect(workspace, progress) as studio:
        CrowdDesk(workspace, studio).end_overdue()
        pulled, queued = read_projects(workspace, studio, progress, queues=True)
        notes = end_practice(workspace) + FormWording.of(workspace).notes
        notes += delete_outdated_clips(workspace)
        progress("Planning the round")
        on_hold = items_on_hold(workspace)
        wanted = [*questions_to_vote_on(workspace, questions), *crowd.pool()]
        entries = judge(workspace, questions=wanted)
        judged = {entry.item.id: entry for entry in entries if entry.item.id not in on_hold}
        started = {task.key for tasks in queued.values() for task in tasks if task.started}
        stale = [own for own in out_of_date(workspace) if own.item in judged]
        notes += [str(own) for own in stale if not own.wrong]
        wrong = {own.item: f"{own.cause}. {own.remedy}" for own in stale if own.wrong}
        unreviewed, waiting = awaiting_review(workspace, judged) if reviewed else (set(), set())
        later = unreviewed | waiting
        plan, held_back = _plan(
            workspace, judged, wrong, later, limit, started, rebalance, progress
        )
        queues = ProjectSync(workspace, studio, judged, progress).send(
            plan, queued, installed_forms()
        )
    people, for_crowd = workspace.ballots.annotators(), None
    queues = [q for q in queues if not (q.annotator in people and people[q.annotator].crowd)]
    if crowd.is_open():
        sent = judged.keys() - held_back.keys() - later
        pooled = (judged[id_] for id_ in crowd.pool().keys() & sent)
        for_crowd = sum(plan.missing_votes(e.item) for e in pooled if e.verdict.name == "pending")
        notes += crowd_warnings(workspace, for_crowd, len(known_answers(workspace, entries)))
    if crowded := sorted({queue.annotator for queue in queues if queue.siblings_in_a_row}):
        notes.append(
            f"Too few other tasks to keep siblings apart for {', '.join(crowded)}. Push more items "
            "at a time, or invite more people."
        )
    new = [a for a in plan.changed.values() if not a.closed]
    for name, person in people.items():
        if person.state == "practising" and not (
            person.crowd or plan.open[name] or workspace.ballots.history(annotator=name)
        ):
            notes.append(f"{name} has nothing to practise on. `annotate vouch` some items first.")
    return Pushed(
        round=plan.number - (not new),
        items=len({a.item for a in new if a.purpose == "vote"}),
        tasks=sum(queue.added for queue in queues),
        assigned=dict(Counter(a.purpose for a in new)),
        recalled=len(plan.changed) - len(new),
        repeats=plan.repeats,
        queues=queues,
        held_back=held_back,
        notes=notes,
        pulled=pulled,
        for_crowd=for_crowd,
        unreviewed=len(unreviewed),
        waiting_for_siblings=len(waiting),
    )


def _check_ready(workspace: Workspace, questions: bool) -> None:
    if workspace.ballots.assigned_items():
        return
    if not judge(workspace, questions=questions_to_vote_on(workspace, questions)):
        raise FirsthandError(
            "There are no items to annotate. Run `firsthand construct RECIPE`, "
            "or `firsthand add` on a file of your own items."
        )
    team = [p for p in workspace.ballots.annotators().values() if p.state in WORKING_STATES]
    if len(team) < VOTES_PER_ITEM and not CrowdStore(workspace).is_open():
        raise FirsthandError(
            f"Each item needs {VOTES_PER_ITEM} annotators, and there are {len(team)}. "
            "Run `firsthand annotate invite NAME...`, or `annotate invite --crowd`."
        )


def _plan(
    workspace: Workspace,
    judged: Mapping[str, Judged],
    wrong: Mapping[str, str],
    later: set[str],
    limit: int | None,
    started: set[str],
    rebalance: bool,
    progress: Progress,
) -> tuple[RoundPlan, dict[str, str]]:
    settings, ballots, entries = workspace.settings, workspace.ballots, list(judged.values())
    people, earlier = ballots.annotators(), ballots.assignments()
    plan = RoundPlan.of(workspace, entries)
    crowd = CrowdStore(workspace)
    live = {a.item for a in earlier if a.purpose == "vote"}.union(crowd.pool()) & set(judged)
    fresh = [
        item
        for item, _, _ in entries
        if item.id not in live
        and item.id not in wrong
        and item.id not in later
        and item.group not in settings.release.unverified
    ]
    # A team that starts with practice gets its real items once enough people have passed it.
    active = sum(p.state == "active" for p in people.values())
    if not (live or crowd.is_open()) and active < VOTES_PER_ITEM:
        fresh = []
    if limit is not None:
        linked = (item for item in fresh if item.clip.recording)
        begun = (judged[id_].item for id_ in live if judged[id_].item.set)
        fresh = spread(linked, limit - len(live), settings.seed, beside=begun)
    going_on = (entry for entry in entries if entry.item.id in live and entry.item.id not in later)
    pending = fresh + [entry.item for entry in going_on if entry.verdict.name == "pending"]
    disputed = [entry.item for entry in entries if entry.verdict.name == "disputed"]
    known = known_answers(workspace, entries)
    blind = (a for own in plan.open.values() for a in own.values() if a.purpose == "baseline")
    needed = [*pending, *disputed, *(item for item, _ in known)]
    needed += [judged[a.item].item for a in blind]
    held_back = prepare_clips(workspace, needed, progress) | dict(wrong)

    def showable(items: Sequence[Item]) -> list[Item]:
        return [item for item in items if item.id not in held_back]

    plan.take_back_needless(started)
    short = []
    if crowd.is_open():  # invited people are kept free to adjudicate
        crowd.add_to_pool(showable(pending), plan.number)
    else:
        short = plan.ask_for_votes(showable(pending))
    unruled = plan.ask_for_rulings(showable(disputed), started)
    plan.share_out(started, everyone=rebalance)
    plan.mix_in_known([(item, answer) for item, answer in known if item.id not in held_back])
    for item in short:
        held_back[item.id] = "no one is left to vote on it; invite another person, or withdraw it"
    for item in unruled:
        held_back[item.id] = "no one is left to adjudicate it; edit or withdraw it"
    return plan, held_back
