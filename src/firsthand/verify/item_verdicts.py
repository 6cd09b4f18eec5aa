"""Every item's verdict, by majority or by the annotator-quality model, and then by ruling."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, get_args

from firsthand.plugins import warn_once
from firsthand.schemas import FirsthandError, Item, Verdict, Vote
from firsthand.verify.verdicts import (
    adjudicated,
    decide,
    settled,
    stance,
    verdict_for,
    verdict_rules,
)
from firsthand.workspace import Method, Workspace, counts
from firsthand.workspace.ballots import RevisionKey

if TYPE_CHECKING:
    from firsthand.stats import Consensus

_COUNTLESS = 10**9  # more answers than this change no figure, and could overflow NumPy's integers


class Judged(NamedTuple):
    """An item's present revision, the votes on it that count, and its verdict."""

    item: Item
    votes: list[Vote]
    verdict: Verdict


def count_answers(item: Item) -> int:
    """The number of different answers that a vote on the item can give."""
    return min(verdict_rules(item.kind).count_answers(item), _COUNTLESS)


def most_answers(judged: Iterable[Judged]) -> int:
    """The largest number of different answers that a vote on one of these items can give."""
    return max((count_answers(entry.item) for entry in judged), default=2)


def weigh(judged: Sequence[Judged], *, by_revision: bool = False) -> "Consensus":
    """Fit the annotator-quality model to the votes. It learns one skill for each person, and no
    confusions between answers, because an answer means nothing from one item to the next.

    With `by_revision`, several revisions of an item may be given, and each is a unit of its own.
    """
    from firsthand.stats import label_model  # `status` has no time to load NumPy

    votes = [vote for entry in judged for vote in entry.votes]
    return label_model(
        [f"{vote.item} {vote.revision}" if by_revision else vote.item for vote in votes],
        [vote.annotator for vote in votes],
        [stance(vote) for vote in votes],
        skill_only=True,
        classes=most_answers(judged) + 1,  # with "does not fit"
    )


def kinds_left_out(workspace: Workspace, *parts: str) -> Collection[str]:
    """The workspace's kinds whose rules, verdict or other `parts` cannot be loaded. A warning says
    what to install."""
    missing = workspace.items.missing_kinds(*parts)
    for remedy in missing.values():
        warn_once(remedy)
    return missing.keys()


def judge(
    workspace: Workspace,
    method: str | None = None,
    questions: Iterable[str] = (),
    *,
    only: Collection[str] | None = None,
    history: Iterable[Vote] | None = None,
) -> list[Judged]:
    """Each item's present revision, with the votes that count and its verdict.

    Withdrawn items are left out. So are those of a kind whose plug-in is missing, with a warning.
    A source question is included once it or a sibling has been pushed.

    Args:
        workspace: The workspace whose items are judged.
        method: `majority`, or `model` to weigh votes by each annotator's skill. The default is
            the setting `annotate.method`.
        questions: The ids of more source questions to include.
        only: The ids of the only items that are wanted. By majority, no others are then read.
        history: Every stored vote, if the caller has read them already.
    """
    if method not in (None, *get_args(Method)):
        raise FirsthandError(f"No method {method!r}. Choose majority or model.")
    method, ballots = method or workspace.settings.annotate.method, workspace.ballots
    if only is not None and method == "majority":
        items, votes = workspace.items.some(only), ballots.counted(ballots.history_of(only))
    else:
        items = workspace.items.all()
        votes = ballots.votes() if history is None else ballots.counted(history)
    missing = kinds_left_out(workspace)
    items = [item for item in items if item.kind not in missing]
    unasked = {item.id for item in items if item.is_source_question}.difference(questions)
    left_out = unasked - counts.begun(workspace.db) if unasked else unasked
    left_out.update(workspace.items.withdrawn())
    judged = _judged(workspace, (i for i in items if i.id not in left_out), votes, method)
    return judged if only is None else [entry for entry in judged if entry.item.id in only]


def current_items(
    workspace: Workspace,
    judged: Sequence[Judged] | None = None,
    *,
    only: Collection[str] | None = None,
) -> list[Item]:
    """Every item that is not rejected or withdrawn, with its verified answer if it has one.

    Source questions are included. Items of a kind whose plug-in is missing are not.

    Args:
        workspace: The workspace whose items are read.
        judged: What `judge` gave, if the caller has it already.
        only: As for `judge`.
    """
    judged = judge(workspace, only=only) if judged is None else judged
    items = [settled(item, verdict) for item, _, verdict in judged if verdict.name != "rejected"]
    done = {entry.item.id for entry in judged}.union(workspace.items.withdrawn())
    ids, missing = workspace.items.ids() if only is None else only, kinds_left_out(workspace)
    rest = workspace.items.some(id_ for id_ in ids if id_ not in done)
    return items + [item for item in rest if item.kind not in missing]


def questions_to_vote_on(workspace: Workspace, asked_for: bool = False) -> list[str]:
    """The source questions that stand as items of their own: all if they are `asked_for`, or if the
    workspace's items of their kind are nothing but imported or matched questions."""
    items = workspace.items.all()
    kinds = {item.kind for item in items if item.is_source_question}
    items = [item for item in items if item.kind in kinds]
    alone = all(i.is_source_question and i.origin.recipe in (None, "questions") for i in items)
    return [item.id for item in items if item.is_source_question and (asked_for or alone)]


def _judged(
    workspace: Workspace,
    items: Iterable[Item],
    votes: Mapping[RevisionKey, list[Vote]],
    method: str,
) -> list[Judged]:
    settings = workspace.settings.annotate
    by_majority = partial(decide, early=settings.early, tolerance=settings.time_tolerance)
    judged = [
        Judged(item, cast := votes.get((item.id, item.revision), []), by_majority(item, cast))
        for item in items
    ]
    if method == "model":
        judged = _by_model(judged, settings.model_confidence)
    rulings = workspace.ballots.rulings_on(entry.item.id for entry in judged)
    for place, (item, cast, verdict) in enumerate(judged):
        ruling = rulings.get((item.id, item.revision))
        # It stands under either method, unless its votes have since been set aside or overturned.
        # A rewrite is no verdict: the next pull applies it.
        stands = "disputed" in (verdict.name, by_majority(item, cast).name) if ruling else False
        if ruling and stands and ruling.action != "rewrite":
            judged[place] = Judged(item, cast, adjudicated(item, ruling, cast))
    return judged


def _by_model(judged: list[Judged], least: float) -> list[Judged]:
    """The model weighs answers alone, so a kind that needs more stays with the majority."""
    found = weigh(judged)
    sure = {
        item: label
        for item, label, confidence in zip(found.items, found.labels, found.confidence, strict=True)
        if confidence >= least
    }
    return [
        entry
        if entry.verdict.name == "pending" or not verdict_rules(entry.item.kind).answer_only
        else entry._replace(verdict=verdict_for(entry.item, sure.get(entry.item.id), "model"))
        for entry in judged
    ]
