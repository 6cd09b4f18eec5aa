"""What a pull reports: what it stored, how much of that counts, and what went wrong."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from firsthand.annotate.rewrites import edited_since
from firsthand.schemas import Ruling, Vote
from firsthand.verify import judge
from firsthand.workspace import Workspace, counts


@dataclass(frozen=True)
class Problem:
    """An annotation, project or file whose votes could not be counted, and why."""

    annotator: str
    item: str | None
    code: str
    detail: str


@dataclass
class Pulled:
    """What was new and counts, and the `total` of votes that now count, as `status` gives it.

    `checks` include practice, and `answers` are those of the baseline. `uncounted` says how many
    more answers were stored, by the reason why they do not count. `notes` tell of items that a
    changed ruling has moved to another revision.
    """

    votes: int = 0
    answers: int = 0
    edits: int = 0
    skips: int = 0
    rulings: int = 0
    rewrites: int = 0
    total: int = 0
    problems: list[Problem] = field(default_factory=list)
    checks: int = 0
    uncounted: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def count_stored(
    workspace: Workspace, result: Pulled, acts: Iterable[Vote | Ruling], edits: Collection[str]
) -> None:
    """Fill in `result` once all is stored, as only then is it known which answers count.

    Args:
        workspace: The workspace that was pulled into.
        result: What is to be filled in.
        acts: The answers that were stored, each as it now stands.
        edits: The annotations among them that replace an answer of an earlier pull.
    """
    acts, ballots, withdrawn = list(acts), workspace.ballots, workspace.items.withdrawn()
    excluded = {name for name, p in ballots.annotators().items() if p.state == "excluded"}
    voted = {act.item for act in acts if act.purpose in ("vote", "adjudicate")}
    judged = {entry.item.id: entry for entry in judge(workspace, only=voted)} if voted else {}
    rulings = ballots.rulings()

    def why_not(act: Vote | Ruling) -> str | None:
        if act.annotator in excluded:
            return "from someone who is excluded"
        if act.purpose in ("check", "practice"):
            return None
        if act.item in withdrawn:
            return "on a withdrawn item"
        if act.purpose == "baseline":
            return None
        item, votes, verdict = judged[act.item]
        if isinstance(act, Vote):
            if item.revision != act.revision:
                return "on another revision of the item"
            return None if act in votes else "on an item that had its three votes"
        if edited_since(workspace, act.item, act.revision):
            return "on another revision of the item"
        decides = act.action == "rewrite" or verdict.by in ("adjudicator", "builder")
        first = rulings[act.item, act.revision].annotation == act.annotation
        return None if decides and first else "on a dispute that was settled"

    uncounted = Counter[str]()
    for act in acts:
        if reason := why_not(act):
            uncounted[reason] += 1
        elif act.annotation in edits:
            result.edits += 1
        elif isinstance(act, Ruling):
            result.rewrites += act.action == "rewrite"
            result.rulings += act.action != "rewrite"
        else:
            result.votes += act.purpose == "vote"
            result.answers += act.purpose == "baseline"
            result.checks += act.purpose in ("check", "practice")
    result.uncounted = dict(uncounted)
    result.total = counts.counted_votes(counts.tallies(workspace.db, withdrawn, excluded, ()))
