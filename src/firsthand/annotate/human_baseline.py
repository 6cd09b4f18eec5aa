"""`annotate baseline`: ask for blind human answers to a sample of the verified open items."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from firsthand.annotate.api_client import connect
from firsthand.annotate.assignments import RoundPlan, spread
from firsthand.annotate.clips import prepare_clips
from firsthand.annotate.form import BaselineForm, installed_forms, items_on_hold
from firsthand.annotate.project_sync import ProjectSync, Queue
from firsthand.annotate.pull_votes import read_projects
from firsthand.annotate.vote_recorder import Pulled
from firsthand.schemas import FirsthandError, Item, Progress, quiet
from firsthand.verify import Judged, judge
from firsthand.verify.item_verdicts import kinds_left_out
from firsthand.verify.verdicts import verdict_rules
from firsthand.workspace import Workspace

SAMPLE = 350


@dataclass(frozen=True)
class Baseline:
    """`sample` counts the items that have been given out, by task, earlier runs included.
    `unanswerable` items were left out because everyone who could be asked has reviewed them."""

    sample: dict[str, int]
    tasks: int
    unanswerable: int
    queues: list[Queue]
    held_back: dict[str, str]
    pulled: Pulled


def baseline(
    workspace: Workspace,
    names: Sequence[str] = (),
    *,
    size: int = SAMPLE,
    each: int = 1,
    progress: Progress = quiet,
) -> Baseline:
    """Ask people to answer a sample of the verified items blind. Safe to repeat.

    Only those who have had no part in an item are asked, and they then never review it.

    Args:
        workspace: The workspace whose items are sampled.
        names: The only people to ask. By default, anyone who is active.
        size: The most items in the sample, which is balanced by task.
        each: How many people answer each item.
        progress: Receives a line for each step.
    """
    if size < 1 or each < 1:
        raise FirsthandError("--size and --each must be 1 or more.")
    ballots = workspace.ballots
    named = [ballots.find_annotator(name) for name in names]
    if idle := [person for person in named if person.state != "active"]:
        raise FirsthandError(f"{idle[0].name} is not active. `annotate admit` them first.")
    kinds = workspace.items.count_kinds().keys() - set(kinds_left_out(workspace))
    if not (any(verdict_rules(kind).has_baseline for kind in kinds) and ballots.assigned_items()):
        raise _nothing_verified()
    with workspace.exclusive("annotate"), connect(workspace, progress) as studio:
        pulled, queued = read_projects(workspace, studio, progress, queues=True)
        on_hold = items_on_hold(workspace)
        judged = [entry for entry in judge(workspace) if entry.item.id not in on_hold]
        plan = RoundPlan.of(workspace, judged)
        among = {person.name for person in named or ballots.annotators().values()}
        sample, unanswerable = draw(plan, judged, among, size, workspace.settings.seed)
        held_back = prepare_clips(workspace, sample, progress)
        sample = [item for item in sample if item.id not in held_back]
        for item in plan.ask_for_answers(sample, among, each):
            held_back[item.id] = f"fewer than {each} people can answer it blind; invite another"
        sender = ProjectSync(
            workspace, studio, {entry.item.id: entry for entry in judged}, progress
        )
        forms = [form for form in installed_forms() if isinstance(form, BaselineForm)]
        queues = sender.send(plan, queued, forms)
    counts = dict(sorted(Counter(item.group for item in sample).items()))
    return Baseline(counts, sum(q.added for q in queues), unanswerable, queues, held_back, pulled)


def draw(
    plan: RoundPlan, judged: Sequence[Judged], among: set[str], size: int, seed: int
) -> tuple[list[Item], int]:
    """The sample, which keeps what was given out before, and how many items no one can take."""
    accepted = (entry.item for entry in judged if entry.verdict.name == "accepted")
    verified = [item for item in accepted if verdict_rules(item.kind).has_baseline]
    if not verified:
        raise _nothing_verified()
    given = [item for item in verified if plan.answering(item)]
    free = [i for i in verified if not plan.answering(i) and plan.may_answer(i, among)]
    if not (given or free):
        raise FirsthandError(
            "No one can answer blind: everyone who could be asked has reviewed the verified open "
            "items. Run `firsthand annotate invite NAME` for someone new, then this again."
        )
    sample = given + spread(free, size - len(given), seed, beside=given)
    return sample, len(verified) - len(given) - len(free)


def _nothing_verified() -> FirsthandError:
    return FirsthandError(
        "A baseline is taken on verified open items, and there are none yet. "
        "`firsthand status` says what is missing."
    )
